"""Networks of people, as graphs and as tables."""

"""The log-linear mention ranker of Durrett and Klein (2013), with their FINAL features."""

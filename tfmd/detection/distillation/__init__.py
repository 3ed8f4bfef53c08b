"""Teaching a small detector a larger one's probabilities, as the bundled one was made."""

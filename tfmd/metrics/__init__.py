"""Scores for predicted mentions."""

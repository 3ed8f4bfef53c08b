"""Puts names and noun phrases in the place of English pronouns."""

"""`tfmd reproduce`: the rows of both papers' tables."""

"""Finds the named entities that several documents share."""

"""Reads a PDF, which holds only letters and their places on each page."""

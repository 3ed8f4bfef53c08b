"""The formats of annotation tools, which point into a text by character."""

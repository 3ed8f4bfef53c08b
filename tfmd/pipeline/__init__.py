"""`Detector`, which runs a list of stages, and `load`, which puts them together."""

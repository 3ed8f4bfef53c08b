"""Typed settings, `experiments.conf`, and the table of tasks."""

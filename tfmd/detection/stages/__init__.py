"""What the stages after a detector share, and where their mentions come from."""

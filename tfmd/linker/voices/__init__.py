"""What the text shows of who speaks: tags, calls, and the scene around each turn."""

"""What the linker's network for links reads and learns, and from its links to entities."""

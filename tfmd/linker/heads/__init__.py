"""What the linker's network for heads and kinds reads and learns."""

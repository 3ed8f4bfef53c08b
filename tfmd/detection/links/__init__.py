"""Links as targets: for a linker, and for an encoder that learns what links need."""

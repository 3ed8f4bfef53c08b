"""`tfmd adapt`: a detector, a linker and a singleton model from a user's documents."""

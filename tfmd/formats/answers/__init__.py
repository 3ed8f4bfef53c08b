"""What is written of documents in their place: networks, and texts without their pronouns."""

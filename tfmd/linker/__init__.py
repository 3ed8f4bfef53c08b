"""The bundled linker: heads, kinds and chains from a detector's token vectors."""

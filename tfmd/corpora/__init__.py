"""Getting, checking and splitting corpora and embeddings."""

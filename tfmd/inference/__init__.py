"""Documents in, documents with mentions out."""

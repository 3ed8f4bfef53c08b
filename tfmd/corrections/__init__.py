"""A file of corrections to a document's entities and speakers, and how it is applied."""

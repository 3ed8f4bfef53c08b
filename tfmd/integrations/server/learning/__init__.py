"""`tfmd serve --learn`: adapting a model to the corrections that the tools send."""

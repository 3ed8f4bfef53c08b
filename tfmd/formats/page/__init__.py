"""The HTML page that shows a document's mentions and entities."""

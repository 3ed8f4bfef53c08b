"""Books and reports as people have them: EPUB, Word, PDF and Markdown."""

"""Bounds far above real use, so that a runaway input is refused before it fills the memory."""

MAX_FILE_BYTES = 1_000_000_000  # of a file that is read whole, after unpacking
MAX_TEXT_CHARACTERS = 100_000_000  # of one document; a long novel has 3 million
MAX_RECORD_CHARACTERS = 250_000_000  # that one document takes in its file, annotations included
MAX_RECORD_LINES = 10_000_000
MAX_REPEATED_CHARACTERS = 32_767  # of a value that a table repeats for each mention, as in Excel
MAX_PACKAGE_FILES = 20_000  # in an EPUB or a Word document
MAX_PACKAGE_MARKUP_BYTES = 100_000_000  # of their XML and HTML, whose tree takes ten times as much
MAX_PDF_PAGES = 20_000
MAX_PDF_CHARACTERS = 30_000_000
MAX_MARKDOWN_NESTING = 100  # a list in a list counts as two
MAX_NESTING = 500  # mentions on one token, or XML elements in one another
MAX_NAMED_TOGETHER = 50  # in one sentence; a network has an edge for each pair

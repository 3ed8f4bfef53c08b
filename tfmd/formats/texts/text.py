"""Plain text: a file is one document."""

import re
import sys
from collections.abc import Iterator

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError
from tfmd.formats.source import Choices, Source
from tfmd.formats.texts import gutenberg
from tfmd.formats.texts.chapters import chapters
from tfmd.languages.segmentation import segment
from tfmd.limits import MAX_TEXT_CHARACTERS
from tfmd.settings.language_codes import ENGLISH

LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def read(source: Source) -> Iterator[Document]:
    text = gutenberg.blanked(source.text, source)
    document = as_chosen(text, source.default_key(0), source.choices)
    document.sections = chapters(text)
    yield document


def as_chosen(text: str, doc_key: str, choices: Choices) -> Document:
    return from_text(text, doc_key, choices.lines, choices.language)


def from_text(
    text: str, doc_key: str = "text", lines: bool = False, language: str = ENGLISH
) -> Document:
    """Split text into sentences of tokens that know their place in it.

    With `lines`, each line is one sentence.
    """
    require_fit(text, doc_key)
    document = Document(doc_key, [], text=text)
    for spans in segment(text, lines, language):
        # Interned, since a long text is mostly the same few words.
        document.sentences.append([sys.intern(text[start:end]) for start, end in spans])
        document.token_starts += [start for start, _ in spans]
    return document


def require_fit(text: str, name: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise LimitError(
            f"'{name}' is over the limit of {MAX_TEXT_CHARACTERS:,} characters for one "
            "document; split it"
        )
    require_unicode(text, name)


def require_unicode(text: str, name: str) -> None:
    if broken := LONE_SURROGATE.search(text):
        raise TfmdError(
            f"{name}: character {broken.start()} is a lone surrogate, which is no Unicode; "
            "decode the text with its right encoding"
        )

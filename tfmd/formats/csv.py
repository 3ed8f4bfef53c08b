"""A row per mention, for spreadsheets."""

import codecs
import csv
import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import tee

from tfmd.document import SINGLETON_PROBABILITY, Document
from tfmd.formats.entities import entity_numbers
from tfmd.formats.sink import Sink

_HEADER = "doc_key sentence start end start_char end_char text label score entity before after"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")
_CONTEXT_TOKENS = 8


def write(documents: Iterable[Document], sink: Sink) -> None:
    sink.stream.write(codecs.BOM_UTF8)  # without it, Excel takes the file for Windows-1252
    rows = csv.writer(codecs.getwriter("utf-8")(sink.stream))
    ahead, documents = tee(documents)
    first = next((mention for document in ahead for mention in document.mentions), None)
    del ahead  # or it would keep every document
    singletons = first is not None and first.singleton_probability is not None
    rows.writerow(_HEADER.split() + [SINGLETON_PROBABILITY] * singletons)
    for document in documents:
        tokens, starts = document.tokens, document.sentence_starts
        entities = entity_numbers(document, sink)
        sink.lost["documents without mentions"] += not document.mentions
        for m in document.mentions:
            before = " ".join(tokens[max(0, m.start - _CONTEXT_TOKENS) : m.start])
            after = " ".join(tokens[m.end + 1 : m.end + 1 + _CONTEXT_TOKENS])
            place = bisect_right(starts, m.start) - 1, *m.span, m.start_char, m.end_char
            row = (
                document.doc_key,
                *place,
                m.text,
                m.label,
                m.score,
                entities[m.span],
                before,
                after,
            )
            probability = m.singleton_probability
            sink.lost["singleton probabilities"] += probability is not None and not singletons
            rows.writerow([*map(_inert, row), *[probability] * singletons])


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; after an apostrophe it does not."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

"""Writes CSV and TSV: a row per mention or entity, for spreadsheets."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import Any

from tfmd.document import Document
from tfmd.document.mention import SINGLETON_PROBABILITY
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import MENTION_TABLE, Table

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?")
_WORDS = ("text", "before", "after", "head_text")


def write(
    documents: Iterable[Document], sink: Sink, separator: str = ",", table: Table = MENTION_TABLE
) -> None:
    """The first row fixes the columns, so that each can be written when it is known."""
    sink.stream.write(codecs.BOM_UTF8)  # without it, Excel takes the file for Windows-1252
    out = csv.writer(codecs.getwriter("utf-8")(sink.stream), delimiter=separator)
    names: list[str] = []
    for row in (row for document in documents for row in table.rows(document, sink)):
        if not names:
            names = list(row)
            out.writerow([_cell("text", name) for name in names])
        out.writerow([_cell(name, row.pop(name, None)) for name in names])
        if row.pop(SINGLETON_PROBABILITY, None) is not None:
            sink.lost["singleton probabilities"] += 1
        if row:
            sink.lost["values of columns that the first row lacks"] += len(row)
    if not names:
        out.writerow(table.columns)


def _cell(name: str, value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; after an apostrophe it does not."""
    if isinstance(value, list | dict):
        return to_json(value)
    if not isinstance(value, str) or not _FORMULA.match(value):
        return value
    return value if name not in _WORDS and _NUMBER.fullmatch(value) else f"'{value}"

"""Writes CSV and TSV: a row per mention or entity, for spreadsheets."""

import codecs
import csv
import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from tfmd.document import Document
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import MENTION_TABLE, Summary, Table
from tfmd.io.spool import Spool

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?")
_WORDS = ("text", "before", "after", "head_text")


def write(
    documents: Iterable[Document],
    sink: Sink,
    separator: str = ",",
    table: Table | Summary = MENTION_TABLE,
) -> None:
    """The rows wait on the disk until all columns are known. In a pipe, the first fixes them."""
    sink.stream.write(codecs.BOM_UTF8)  # without it, Excel takes the file for Windows-1252
    out = csv.writer(codecs.getwriter("utf-8")(sink.stream), delimiter=separator)
    rows = table.of(documents, sink)
    names = dict.fromkeys(table.columns)
    with Spool() as waiting:
        for row in islice(rows, 1 if sink.is_pipe else None):
            names |= dict.fromkeys(row)
            waiting.append(row)
        out.writerow([_cell("text", name) for name in names])
        for row in chain(waiting, rows):
            out.writerow([_cell(name, row.pop(name, None)) for name in names])
            sink.lost.update(
                f"values of '{name}', which the pipe's first row lacks" for name in row
            )


def _cell(name: str, value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; after an apostrophe it does not."""
    if isinstance(value, list | dict):
        return to_json(value)
    if not isinstance(value, str) or not _FORMULA.match(value):
        return value
    return value if name not in _WORDS and _NUMBER.fullmatch(value) else f"'{value}"

"""A row of a table, or a flat JSON record, as a document."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from tfmd.document import Document
from tfmd.document.document import TableRow
from tfmd.errors import TfmdError, suggest
from tfmd.formats.fields import OF_A_RECORD, set_aside
from tfmd.formats.json_values import to_json
from tfmd.formats.source import OPENING_LINES, Source
from tfmd.formats.tables.mention_table import COLUMNS
from tfmd.formats.texts.text import as_chosen

_IDS = ("doc_key", "id")
_LETTER = re.compile(r"[^\W\d_]")
_WORDS = re.compile(r"[^\W\d_]\W{0,3}\s\W{0,3}[^\W\d_]|[\u0e00-\u0eff\u3040-\u9fff]{8}")

Row = tuple[int, Mapping[str, Any]]
"""With its line."""


def find_column(wanted: str, names: Collection[str]) -> str | None:
    """Capitals and outer spaces count only where they tell two columns apart."""
    if wanted in names:
        return wanted
    return next((n for n in names if n.strip().casefold() == wanted.strip().casefold()), None)


def named_column(wanted: str, names: Collection[str], flag: str) -> str:
    if (name := find_column(wanted, names)) is None:
        raise TfmdError(f"there is no column '{wanted}' for {flag}; {suggest(wanted, names)}")
    return name


def sampled(source: Source, rows: Iterator[Row]) -> tuple[list[Mapping[str, Any]], Iterator[Row]]:
    """Return the first rows, and all of them again. A pipe is awaited until one holds a text."""
    first = []
    for line, row in islice(rows, OPENING_LINES):
        first.append((line, row))
        is_named = find_column(source.choices.text_column or "text", row)
        if is_named or (source.is_pipe and any(map(has_words, row.values()))):
            break
    return [row for _, row in first], chain(first, rows)


def text_column(source: Source, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    """The one that the user named, else `text`, else the only one that holds words in `rows`."""
    if wanted := source.choices.text_column:
        return named_column(wanted, names, "--text-column")
    if list(names[: len(COLUMNS)]) == list(COLUMNS):
        raise TfmdError(
            "this is tfmd's table of mentions, which lacks their documents; "
            "keep a .jsonlines file to read them again"
        )
    if name := find_column("text", names):
        return name
    cells = {n: [r[n] for r in rows if isinstance(r.get(n), str)] for n in _free(source, names)}
    found = [name for name in cells if any(map(_WORDS.search, cells[name]))]
    found = found or [name for name in cells if any(map(_LETTER.search, cells[name]))]
    if len(found) == 1 or len(names) == 1:
        return (found or names)[0]
    cause = "several columns hold text" if found else "no column seems to hold text"
    listed = ", ".join(f"'{name[:40]}'" for name in (found or names)[:30])
    raise TfmdError(f"{cause}; name one of {listed} with --text-column")


def _free(source: Source, names: Collection[str]) -> list[str]:
    taken = id_column(source, names), find_column(source.choices.speaker_column or "\0", names)
    return [name for name in names if name not in taken]


def has_words(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_WORDS.search(cell))


def id_column(source: Source, names: Collection[str]) -> str | None:
    if wanted := source.choices.id_column:
        return named_column(wanted, names, "--id-column")
    return next(filter(None, (find_column(name, names) for name in _IDS)), None)


def row_key(source: Source, value: Any, position: int) -> str:
    if isinstance(value, float) and value.is_integer():  # pandas' ids, if one of them is missing
        value = int(value)
    return source.default_key(position) if value in (None, "") or value != value else str(value)


def row_document(
    source: Source, row: Mapping[str, Any], text_name: str, position: int, cells: Any = None
) -> Document:
    """An empty cell is an empty document, so that each row has one. `cells` are Arrow's."""
    id_name, text = id_column(source, row), row.get(text_name)
    if isinstance(text, list | dict | bytes):
        raise TfmdError(f"'{text_name}' is {to_json(text)[:40]}; name a text with --text-column")
    if not find_column(source.choices.text_column or "text", [text_name]):
        for rival in (n for n in _free(source, row) if n != text_name and has_words(row[n])):
            raise TfmdError(
                f"both '{text_name}' and '{rival}' hold text; name one with --text-column"
            )
    key = row_key(source, row.get(id_name) if id_name else None, position)
    document = as_chosen("" if text is None else str(text), key, source.choices)
    others = [n for n in row if n not in (text_name, "doc_key" if id_name == "doc_key" else None)]
    document.extra = set_aside({name: row[name] for name in others}, OF_A_RECORD)
    document.row = TableRow(tuple(row), text_name, dict(zip(others, document.extra, strict=True)))
    document.cells = dict(zip(document.extra, map(cells.get, others), strict=True)) if cells else {}
    return document

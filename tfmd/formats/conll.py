"""CoNLL-2012 columns and their shorter relatives. The last column holds the brackets."""

import re
from collections.abc import Iterator

from tfmd.document import Document
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.source import Source, split_columns

BEGIN = re.compile(r"#\s*begin document\s*(?P<name>.*?);?\s*(?:part\s+(?P<part>\d{1,9}))?\s*$")
END = re.compile(r"#\s*end document")
_BRACKET = re.compile(r"\((?P<opens>[^()|]+)(?P<closed>\))?|(?P<closes>[^()|]+)\)")
_NOTHING = ("-", "_", "*")
_FULL_WIDTH = 12
_SPEAKER_COLUMN = 9

_Lines = list[tuple[int, list[str]]]


def read(source: Source) -> Iterator[Document]:
    parts = list(_split_documents(source))
    last = len(source.lines) - (not source.lines[-1][1])
    first = 1  # what stands between two documents goes with the second
    for position, (key, lines, stop) in enumerate(parts):
        stop = last + 1 if position == len(parts) - 1 else stop
        yield _read_document(source, key or source.default_key(position), lines, range(first, stop))
        first = stop


def _split_documents(source: Source) -> Iterator[tuple[str, _Lines, int]]:
    """Yield each document's key, its lines, and the number of the line after it."""
    key, begun_at = "", 0
    lines: _Lines = []
    for number, line in source.lines:
        line = line.lstrip(" ")
        begin = BEGIN.match(line)
        if begin or END.match(line):
            if begun_at or any(cells for _, cells in lines):
                yield key, lines, number + (not begin)
            key, begun_at, lines = (_doc_key(begin), number, []) if begin else ("", 0, [])
        elif not line.startswith("#"):
            lines.append((number, split_columns(line)))
    if begun_at:
        raise source.error(
            begun_at, "this document never ends; add '#end document' if the file is not cut off"
        )
    if any(cells for _, cells in lines):
        yield key, lines, len(source.lines) + 1


def _doc_key(begin: re.Match[str]) -> str:
    name = begin["name"].removeprefix("(").removesuffix(")")
    return f"{name}_{int(begin['part'])}" if name and begin["part"] else name


def _read_document(source: Source, key: str, lines: _Lines, extent: range) -> Document:
    builder = DocumentBuilder(source, key)
    rows = [cells for _, cells in lines if cells]
    if key and rows and all(len(row) == 2 and _is_named(key, row[0]) for row in rows):
        return _read_without_words(builder, lines)
    word_column = _word_column(rows)
    for number, cells in lines:
        if not cells:
            builder.end_sentence()
            continue
        if len(cells) <= word_column or not cells[word_column - 1].isdigit():
            raise source.error(
                number,
                f"expected a token's number in column {word_column} and its word in the next; "
                "mend the line, or name the right format with --from",
            )
        speaker = cells[_SPEAKER_COLUMN] if len(cells) >= _FULL_WIDTH else "-"
        builder.add_token(cells[word_column], "-" if speaker in _NOTHING else speaker, number)
        if len(cells) > word_column + 1 and cells[-1] not in _NOTHING:
            _read_brackets(builder, cells[-1], number)
    has_more = any(
        cell not in _NOTHING and (column, len(cells) >= _FULL_WIDTH) != (_SPEAKER_COLUMN, True)
        for _, cells in lines
        for column, cell in enumerate(cells[word_column + 1 : -1], word_column + 1)
    )
    return builder.finish_with_lines("conll", extent, has_more, word_column=word_column)


def _is_named(key: str, cell: str) -> bool:
    return not cell.isdigit() and cell in (key, key.rpartition("_")[0])


def _read_without_words(builder: DocumentBuilder, lines: _Lines) -> Document:
    """The official scorer needs only the document's name and the brackets."""
    for number, cells in lines:
        if not cells:
            builder.end_sentence()
            continue
        builder.add_token("_")
        if cells[-1] not in _NOTHING:
            _read_brackets(builder, cells[-1], number)
    return builder.finish()


def _word_column(rows: list[list[str]]) -> int:
    """The word follows the token's number, which may follow a document's name and part."""
    width = max(map(len, rows), default=0)
    if width < 4:
        return 1
    numbered = [sum(len(row) > n and row[n].isdigit() for row in rows) for n in range(3)]
    return max((3, 2, 1), key=lambda column: numbered[column - 1])


def _read_brackets(builder: DocumentBuilder, cell: str, line: int) -> None:
    if _BRACKET.sub("", cell).strip("|"):
        raise builder.source.error(
            line, f"'{cell}' in the last column is no coreference mark; write '(1', '1)' or '-'"
        )
    for bracket in _BRACKET.finditer(cell):
        if bracket["opens"]:
            builder.open_bracket(bracket["opens"], builder.token_count - 1, line)
        if bracket["closed"] or bracket["closes"]:
            builder.close_bracket(bracket["opens"] or bracket["closes"], line)

"""CoNLL-2012 columns and their shorter relatives. The last column holds the brackets."""

import re
from collections.abc import Iterator

from tfmd.document import Document
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.source import Source, split_columns

BEGIN = re.compile(r"#\s*begin document\s*(?P<name>.*?);?\s*(?:part\s+(?P<part>\d+))?\s*$")
_END = re.compile(r"#\s*end document")
_BRACKET = re.compile(r"\((?P<opens>[^()|]+)(?P<closed>\))?|(?P<closes>[^()|]+)\)")
_NOTHING = ("-", "_", "*")
_FULL_WIDTH = 12
_SPEAKER_COLUMN = 9

_Lines = list[tuple[int, list[str]]]


def read(source: Source) -> Iterator[Document]:
    for position, (key, lines) in enumerate(_split_documents(source)):
        yield _read_document(source, key or source.default_key(position), lines)


def _split_documents(source: Source) -> Iterator[tuple[str, _Lines]]:
    key, begun_at = "", 0
    lines: _Lines = []
    for number, line in source.lines:
        line = line.lstrip(" ")
        begin = BEGIN.match(line)
        if begin or _END.match(line):
            if begun_at or any(cells for _, cells in lines):
                yield key, lines
            key, begun_at, lines = (_doc_key(begin), number, []) if begin else ("", 0, [])
        elif not line.startswith("#"):
            lines.append((number, split_columns(line)))
    if begun_at:
        raise source.error(
            begun_at, "this document never ends; add '#end document' if the file is not cut off"
        )
    if any(cells for _, cells in lines):
        yield key, lines


def _doc_key(begin: re.Match[str]) -> str:
    name = begin["name"].removeprefix("(").removesuffix(")")
    return f"{name}_{int(begin['part'])}" if name and begin["part"] else name


def _read_document(source: Source, key: str, lines: _Lines) -> Document:
    builder = DocumentBuilder(source, key)
    word_column = _word_column([cells for _, cells in lines if cells])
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
        builder.add_token(cells[word_column], "-" if speaker in _NOTHING else speaker)
        if len(cells) > word_column + 1 and cells[-1] not in _NOTHING:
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

"""CoNLL-2012 columns and their shorter relatives. The last column holds the brackets."""

import re
from collections.abc import Iterator

from tfmd.document import Document
from tfmd.formats.corpora.builder import DocumentBuilder
from tfmd.formats.source import Source, aligned_columns, split_columns

BEGIN = re.compile(r"#\s*+begin document(?P<title>.*)")
_PART = re.compile(r"part\s++(?P<part>\d{1,9})$")
END = re.compile(r"#\s*end document")
_BRACKET = re.compile(r"\((?P<opens>[^()|]+)(?P<closed>\))?|(?<![^()|])(?P<closes>[^()|]++)\)")
_NOTHING = ("-", "_", "*")
_FULL_WIDTH = 12
_SPEAKER_COLUMN = 9

_Lines = list[tuple[int, list[str]]]


def read(source: Source) -> Iterator[Document]:
    for position, (key, rows, lines) in enumerate(_split_documents(source)):
        yield _read_document(source, key or source.default_key(position), rows, lines)


def row_cells(line: str) -> list[str]:
    """Several tabs may line the columns up, but a word or a later cell may also be empty."""
    cells = split_columns(line)
    is_aligned = "" in cells[: 3 if len(cells) >= _FULL_WIDTH else -2]
    return aligned_columns(line) if is_aligned else cells


def _split_documents(source: Source) -> Iterator[tuple[str, _Lines, list[tuple[int, str]]]]:
    """Yield each document's key, rows and lines. What stands between two goes with the second."""
    key, begun_at, has_marks = "", 0, False
    rows: _Lines = []
    lines: list[tuple[int, str]] = []
    ended: tuple[str, _Lines, list[tuple[int, str]]] | None = None  # may get the file's last lines
    for number, line in source.each_line():
        bare = line.lstrip(" ")
        begin, end = BEGIN.match(bare), END.match(bare)
        if not begin:
            lines.append((number, line))
        if begin or end:
            has_marks = True
            yield from [ended] if ended else []
            ended = None
            if begun_at or _are_tokens(source, rows):
                ended, lines = (key, rows, lines), []
            if ended and (begin or source.is_pipe):
                yield ended
                ended = None
            key, begun_at, rows = (_doc_key(begin), number, []) if begin else ("", 0, [])
            lines += [(number, line)] * bool(begin)
        elif not bare.startswith("#"):
            rows.append((number, row_cells(bare)))
    if begun_at:
        raise source.error(
            begun_at, "this document never ends; add '#end document' if the file is not cut off"
        )
    has_tokens = _are_tokens(source, rows) if has_marks else any(cells for _, cells in rows)
    if ended:
        yield ended[0], ended[1], ended[2] + ([] if has_tokens else lines)
    if has_tokens:
        yield "", rows, lines


def _are_tokens(source: Source, rows: _Lines) -> bool:
    """Of rows outside any `#begin document`: whether they are a document, and not stray lines."""
    filled = [(number, cells) for number, cells in rows if cells]
    for _, cells in filled:
        is_marked = cells[-1] in _NOTHING or cells[-1][0] == "(" or cells[-1][-1] == ")"
        if is_marked and any(map(str.isdigit, cells[:-2][:3])):
            return True
    for number, _ in filled:
        source.flaw(number, "this line is outside any document", "remove it, or start it with #")
    return False


def _doc_key(begin: re.Match[str]) -> str:
    title = begin["title"].strip()
    part = _PART.search(title)
    name = title[: part.start() if part else None].rstrip().removesuffix(";").rstrip()
    name = name.removeprefix("(").removesuffix(")")
    return f"{name}_{int(part['part'])}" if name and part else name


def _read_document(
    source: Source, key: str, lines: _Lines, extent: list[tuple[int, str]]
) -> Document:
    builder = DocumentBuilder(source, key)
    rows = [cells for _, cells in lines if cells]
    # The official scorer needs only the document's name and the brackets.
    is_wordless = key and rows and all(len(row) == 2 and _is_named(key, row[0]) for row in rows)
    word_column = 0 if is_wordless else _word_column(rows)
    for number, cells in lines:
        if not cells:
            builder.end_sentence()
            continue
        if word_column and (len(cells) <= word_column or not cells[word_column - 1].isdigit()):
            raise source.error(
                number,
                f"expected a token's number in column {word_column} and its word in the next; "
                "mend the line, or name the right format with --from",
            )
        speaker = cells[_SPEAKER_COLUMN] if len(cells) >= _FULL_WIDTH else "-"
        word = "_" if is_wordless else cells[word_column]
        builder.add_token(word, "-" if speaker in _NOTHING else speaker, number)
        if len(cells) > word_column + 1 and cells[-1] not in _NOTHING:
            _read_brackets(builder, cells[-1], number)
    if is_wordless:
        return builder.finish()
    has_more = any(
        cell not in _NOTHING and (column, len(cells) >= _FULL_WIDTH) != (_SPEAKER_COLUMN, True)
        for _, cells in lines
        for column, cell in enumerate(cells[word_column + 1 : -1], word_column + 1)
    )
    return builder.finish_with_lines("conll", extent, has_more, word_column=word_column)


def _is_named(key: str, cell: str) -> bool:
    return not cell.isdigit() and cell in (key, key.rpartition("_")[0])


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
            line,
            f"'{cell[:40]}' in the last column is no coreference mark; write '(1', '1)' or '-'",
        )
    for bracket in _BRACKET.finditer(cell):
        if bracket["opens"]:
            builder.open_bracket(bracket["opens"], builder.token_count - 1, line)
        if bracket["closed"] or bracket["closes"]:
            builder.close_bracket(bracket["opens"] or bracket["closes"], line)

"""Reads CSV and TSV, as programs and spreadsheets save them: a document for each row."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import NamedTuple

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.sink import UniqueNames
from tfmd.formats.source import Source
from tfmd.formats.tables import table
from tfmd.limits import MAX_RECORD_CHARACTERS

_ONE_COLUMN = "\0"  # no text holds it
_DECLARED = re.compile(r'(?i)"?sep=(?P<separator>[^"\r\n])"?\s*')
_KIND = re.compile(r"(?P<word>[^\W\d]+([-./#][^\W\d]+)*+)|(?P<number>[\W\d]+)|(?P<code>\S*\d\w*)")
_USUAL_NAME = re.compile(r"(?i)(\w+_)?(text|id|name|title|body|abstract|review|comment|content)")
_MARKDOWN = re.compile(r"\s*(```+\w*|[-: ]*+\|(?=.*---)[-:| ]*+)\s*")
_SPACED_QUOTE = re.compile(r' +"[^"]+')
_MOST_TITLES = 20
_UNENDED = "a quoted cell never ends; close its quote, if the file is not cut off"
_UNDOUBLED = 'a quote inside a quoted cell must be doubled; write "Ada said ""no""."'


class _Layout(NamedTuple):
    separator: str
    is_spaced: bool
    titles: int
    """How many rows stand above the first of full width."""
    rows: list[list[str]]
    """A sample, from that one on."""
    has_header: bool | None
    """What the file itself shows."""

    @property
    def width(self) -> int:
        return max(map(_extent, self.rows[: 1 if self.has_header else None]), default=0)

    @property
    def agreement(self) -> float:
        width = self.width
        return sum(_extent(row) <= width <= len(row) for row in self.rows) / (len(self.rows) or 1)


def read(source: Source, usual: str = ",") -> Iterator[Document]:
    """`usual` is the separator that wins a tie."""
    if not (opening := source.opening(2)):
        return
    layout = _layout(source, opening, usual)
    if source.is_pipe and layout.has_header is None:  # else it is not kept waiting for more rows
        layout = _layout(source, source.opening(), usual)
    names, header = _names(source, layout)
    source.left_out["rows above the header"] += layout.titles * bool(header)
    lines = source.lines_with_ends()
    if _DECLARED.fullmatch(opening[0]):
        next(line for _, line in lines if line.strip())

    def named_rows() -> Iterator[table.Row]:
        rows = _rows(source, lines, layout.separator, layout.is_spaced, notes=True)
        for line, cells in islice(rows, (layout.titles + 1) * bool(header), None):
            if len(names) > 1 and [cell.strip("\ufeff ") for cell in cells] == header:
                source.left_out["repeats of the header"] += 1
            elif _extent(cells) > len(names):
                raise source.error(
                    line,
                    f"{_extent(cells)} cells, but the table has {len(names)} columns; "
                    f"put a text that holds {layout.separator!r} in double quotes",
                )
            else:
                yield line, dict(zip_longest(names, cells[: len(names)], fillvalue=""))

    sample, rows = table.sampled(source, named_rows())
    text_name, empty, first_empty = None, 0, 0
    for position, (line, row) in enumerate(rows):
        try:
            text_name = text_name or table.text_column(source, names, sample)
            yield table.row_document(source, row, text_name, position)
        except TfmdError as error:
            raise source.error(line, str(error)) from None
        if not row[text_name].strip():
            empty, first_empty = empty + 1, first_empty or line
    if empty:
        source.notice(
            f"rows without text are empty documents: {empty:,}, the first in line {first_empty}; "
            "remove any that hold totals or units"
        )


def looks_like_a_table(source: Source, lines: list[str]) -> bool:
    """For a file whose name says nothing: bare names, and below them as many cells, with words."""
    if len(lines) < 2 or len(lines[0]) > 2000 or re.search(r"[,;] |[.!?|]", lines[0]):
        return False
    layout = _layout(source, lines, ",")
    if not (layout.has_header and layout.width > 1 and not layout.titles and layout.agreement == 1):
        return False
    names = [name for name in layout.rows[0] if name]
    are_bare = len(names) > 1 and all(len(name.split()) <= 2 for name in names)
    return are_bare and any(table.has_words(cell) for row in layout.rows[1:] for cell in row)


def _names(source: Source, layout: _Layout) -> tuple[list[str], list[str]]:
    """Return the columns' names, and the header if there is one."""
    choices, first = source.choices, [cell.strip(' "') for row in layout.rows[:1] for cell in row]
    has_header = layout.has_header if choices.header is None else choices.header
    if has_header is None and not (choices.text_column or "").isdigit():
        raise TfmdError(
            f"{source.name}: its first row looks like the others; add --header if it names the "
            "columns, --no-header if it is a document, or --from text if this is no table"
        )
    if not has_header:
        if choices.header is None:
            source.notice("its first row is no header, so its columns are named 1, 2 and so on")
        return [str(n + 1) for n in range(max(map(_extent, layout.rows), default=0))], []
    cells = [cell for row in layout.rows[1:2] for cell in row]
    is_plain = "number" in map(_kind, cells) and "phrase" not in map(_kind, first)
    is_named = _names_a_column(source, first) or any(map(_USUAL_NAME.fullmatch, first))
    if not (choices.header or is_plain or is_named):
        source.notice("its first row is read as the header; --no-header reads it as a document")
    header, unique = first[: _extent(first)], UniqueNames()
    if not choices.text_column and [name.lower() for name in header].count("text") > 1:
        raise TfmdError(f"{source.name}: has 'text' twice; give --text-column text or text-2")
    return [unique.take(name or f"column_{n}") for n, name in enumerate(header, 1)], header


def _layout(source: Source, lines: list[str], usual: str) -> _Layout:
    if declared := _DECLARED.fullmatch(lines[0]):
        return _layout_with(source, lines[1:], declared["separator"])
    layouts = (_layout_with(source, lines, s) for s in dict.fromkeys(usual + ",;\t|"))
    # Without a header, commas in a column of sentences would pass for separators.
    likely = [
        x
        for x in layouts
        if x.width > 1 and (x.has_header or (x.agreement == 1 and not x.is_spaced))
    ]
    if not likely:
        return _layout_with(source, lines, _ONE_COLUMN)
    return max(likely, key=lambda x: (_names_a_column(source, x.rows[0]), x.agreement, x.width))


def _layout_with(
    source: Source, lines: list[str], separator: str, is_spaced: bool = False
) -> _Layout:
    """Titles are narrower than most rows."""
    rows = []
    with suppress(TfmdError):  # it may end inside a cell
        for _, cells in _rows(source, enumerate(lines), separator, is_spaced):
            rows.append(cells)
    extents = Counter(map(_extent, rows))
    usual = max(extents, key=lambda extent: (extents[extent], extent), default=0)
    tops = rows[:_MOST_TITLES]
    at = next(
        (n for n, r in enumerate(tops) if _names_a_column(source, r) or _extent(r) >= usual > 1), 0
    )
    if (
        not is_spaced
        and separator != "\t"
        and any(c[:1] == " " for r in rows[at:][:1] for c in r[1:])
    ):
        return _layout_with(source, lines, separator, is_spaced=True)
    for top in (at, 0) if rows and _extent(rows[0]) > 1 else (at,):
        if _has_header(source, rows[top:], is_spaced):
            return _Layout(separator, is_spaced, top, rows[top:], True)
    return _Layout(separator, is_spaced, at, rows[at:], _has_header(source, rows[at:], is_spaced))


def _names_a_column(source: Source, row: list[str]) -> bool:
    choices = source.choices
    known = "text", "id", "doc_key", choices.text_column, choices.id_column, choices.speaker_column
    found = (table.find_column(name, row) for name in known if name and not name.isdigit())
    return _kind(row[0]) != "number" and any(found)


def _has_header(source: Source, rows: list[list[str]], is_spaced: bool) -> bool | None:
    """A name is of another kind than the cells below it. `None` if the file leaves it open."""
    if not rows or _names_a_column(source, rows[0]):
        return bool(rows) or None
    kinds = list(map(_kind, rows[0][: _extent(rows[0])]))
    if is_spaced and "phrase" in kinds:
        return None
    differs = agrees = False
    for kind, column in zip(kinds, zip_longest(*rows[1:], fillvalue=""), strict=False):
        below = Counter(_kind(cell) for cell in column if cell.strip())
        is_rare = 5 * below[kind] < below.total()
        is_of_ids = 2 * (below["number"] + below["code"]) > below.total()
        differs |= is_rare and (kind in ("word", "code") or (kind != "number" and is_of_ids))
        agrees |= kind in ("number", "code") and bool(below) and not is_rare
    if (differs and not agrees) or (not rows[1:] and set(kinds) == {"word"} and kinds[1:]):
        return True
    return False if kinds[:1] == ["number"] and len(set(kinds)) > 1 and not differs else None


def _kind(cell: str) -> str | None:
    found = _KIND.fullmatch(cell := cell.strip(' "')[:200])
    return found.lastgroup if found and not table.has_words(cell) else "phrase" if cell else "empty"


def _extent(cells: list[str]) -> int:
    """A spreadsheet pads its rows with empty cells."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _rows(
    source: Source,
    lines: Iterator[tuple[int, str]],
    separator: str,
    is_spaced: bool,
    notes: bool = False,
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that hold something. TSV and a single column may quote nothing."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    width, unquoted = 0, None

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            if not taken and _MARKDOWN.fullmatch(line[1]):
                source.left_out["Markdown's fences and rules"] += notes
                continue
            taken.append(line)
            yield line[1]

    while True:
        reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=is_spaced)
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error as error:
            cells, cause = None, _UNENDED if "end of data" in str(error) else _UNDOUBLED
            if separator != "\t" and (separator != _ONE_COLUMN or taken[0][1].count('"') % 2):
                raise source.error(taken[0][0], cause) from None
        if (
            cells
            and len(taken) > 1 < len(cells)
            and _are_rows(taken, separator, len(cells), is_spaced)
        ):
            if separator == "\t":  # one row's opening quote has met another's closing one
                cells = None
            elif notes:
                source.notice(
                    f"a cell in line {taken[0][0]} seems to hold whole rows; check its quotes"
                )
        cut = (separator + cell for cell in cells or [] if _SPACED_QUOTE.fullmatch(cell))
        if notes and separator != "\t" and any(cell + separator in taken[0][1] for cell in cut):
            raise source.error(taken[0][0], "a space stands before a quoted cell; remove the space")
        if cells is None:
            again.extendleft(reversed(taken[1:]))
            cells, unquoted = taken[0][1].rstrip("\r\n").split(separator), taken[0][0]
        if _extent(cells):
            if unquoted is not None and len(cells) < width:
                raise source.error(unquoted, _UNDOUBLED)
            yield taken[0][0], cells
            width, unquoted = len(cells), unquoted if unquoted == taken[0][0] else None
        taken.clear()


def _are_rows(lines: list[tuple[int, str]], separator: str, width: int, is_spaced: bool) -> bool:
    """A sentence has a space after its comma. Only a TSV row never has a separator to spare."""
    of_prose = "\0" if is_spaced or separator == "\t" else f"{separator} "
    widths = {line.replace(of_prose, "").count(separator) + 1 for _, line in lines if line.strip()}
    return widths == {width} if separator == "\t" else min(widths) >= width

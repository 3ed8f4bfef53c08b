"""Reads CSV and TSV, as programs and spreadsheets save them: a document for each row."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.sink import UniqueNames
from tfmd.formats.source import Source
from tfmd.formats.tables import table
from tfmd.limits import MAX_RECORD_CHARACTERS

_ONE_COLUMN = "\0"  # no text holds it
_DECLARED = re.compile(r'(?i)"?sep=(?P<separator>[^"\r\n])"?\s*')
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+\s*")
_MOST_TITLES = 20

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class _Layout:
    separator: str
    is_spaced: bool
    titles: int
    """How many rows stand above the header."""
    header: list[str] | None
    sample: list[list[str]]

    @property
    def width(self) -> int:
        return len(self.header) if self.header else max(map(_extent, self.sample), default=0)

    @property
    def names(self) -> list[str]:
        if not self.header:
            return [str(number) for number in range(1, self.width + 1)]
        unique = UniqueNames()
        return [unique.take(name or f"column_{n}") for n, name in enumerate(self.header, 1)]

    @property
    def agreement(self) -> float:
        """The share of rows that are as wide as the header."""
        fits = [_extent(row) <= self.width <= len(row) for row in self.sample]
        return sum(fits) / len(fits) if fits else 1


def read(source: Source, usual: str = ",") -> Iterator[Document]:
    """`usual` is the separator that wins a tie."""
    opening = source.opening(2)
    if not opening or (len(opening) == 1 and _is_bare_header(source, opening, usual)):
        return
    layout, text_name, id_name = _understood(source, usual)
    names, lines = layout.names, source.lines_with_ends()
    if _DECLARED.fullmatch(opening[0]):
        next(line for _, line in lines if line.strip())
    rows = _rows(source, lines, layout.separator, layout.is_spaced)
    source.left_out["rows above the header"] += layout.titles
    if not layout.header:
        source.notice("its first row is no header, so its columns are named 1, 2 and so on")
    if (layout.header or []).count(text_name) > 1:
        source.notice(f"it has '{text_name}' twice; --text-column {text_name}-2 reads the second")
    position = 0
    for line, cells in islice(rows, layout.titles + bool(layout.header), None):
        if len(names) > 1 and [cell.strip("\ufeff ") for cell in cells] == layout.header:
            source.left_out["repeats of the header"] += 1
            continue
        if _extent(cells) > len(names):
            raise source.error(
                line,
                f"{_extent(cells)} cells, but the table has {len(names)} columns; "
                f"put a text that holds {layout.separator!r} in double quotes",
            )
        row = dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))
        yield table.row_document(source, row, text_name, id_name, position)
        position += 1


def looks_like_a_table(source: Source, lines: list[str]) -> bool:
    """For a file whose name says nothing: bare names, and below them as many cells, with words."""
    if len(lines) < 2 or len(lines[0]) > 2000 or re.search("[,;] |[.!?]", lines[0]):
        return False
    layout = _layout(source, lines, ",")
    is_regular = layout.width > 1 and not layout.titles and layout.agreement == 1
    if not (is_regular and layout.header and all(len(n.split()) <= 2 for n in layout.header)):
        return False
    named = sum(map(bool, layout.header)) > 1 and layout.separator != "|"
    return named and any(table.has_words(cell) for row in layout.sample for cell in row)


def _is_bare_header(source: Source, lines: list[str], usual: str) -> bool:
    layout = _layout(source, lines, usual)
    return bool(layout.header) and layout.width > 1


def _understood(source: Source, usual: str) -> tuple[_Layout, str, str | None]:
    def attempt(lines: list[str]) -> tuple[_Layout, str, str | None]:
        layout = _layout(source, lines, usual)
        names = layout.names
        rows = [dict(zip(names, row, strict=False)) for row in layout.sample]
        return layout, table.text_column(source, names, rows), table.id_column(source, names)

    if source.is_pipe:  # its first row is not kept waiting for the next ones
        with suppress(TfmdError):
            found = attempt(source.opening(2))
            layout = found[0]
            if layout.header and (layout.width > 1 or layout.header[0].isidentifier()):
                return found
    try:
        return attempt(source.opening())
    except TfmdError as error:
        raise TfmdError(f"{source.name}: {error}") from None


def _layout(source: Source, lines: list[str], usual: str) -> _Layout:
    if declared := _DECLARED.fullmatch(lines[0]):
        return _layout_with(source, lines[1:], declared["separator"])
    layouts = [_layout_with(source, lines, s) for s in dict.fromkeys(usual + ",;\t|")]
    # Without a header, commas in a column of sentences would pass for separators.
    likely = [x for x in layouts if x.width > 1 and (x.header or _is_regular(x))]
    if not likely:
        return _layout_with(source, lines, _ONE_COLUMN)
    return max(likely, key=lambda x: (_names_the_text(source, x.header), x.agreement, x.width))


def _is_regular(layout: _Layout) -> bool:
    inside_a_sentence = any(row[1:] and row[1].startswith(" ") for row in layout.sample)
    return layout.agreement == 1 and not inside_a_sentence


def _layout_with(source: Source, lines: list[str], separator: str) -> _Layout:
    rows = _sample(source, lines, separator, is_spaced=False)
    at = _header_row(source, rows)
    if at is None:
        return _Layout(separator, False, 0, None, rows)
    cells = rows[at][: _extent(rows[at])]
    is_spaced = separator != "\t" and any(cell.startswith(" ") for cell in cells[1:])
    rows = _sample(source, lines, separator, is_spaced) if is_spaced else rows
    return _Layout(separator, is_spaced, at, [c.strip(' "') for c in cells], rows[at + 1 :])


def _sample(source: Source, lines: list[str], separator: str, is_spaced: bool) -> list[list[str]]:
    rows = []
    with suppress(TfmdError):  # it may end inside a cell
        for _, cells in _rows(source, enumerate(lines), separator, is_spaced):
            rows.append(cells)
    return rows


def _header_row(source: Source, rows: list[list[str]]) -> int | None:
    """The first row that is as wide as most are, if it reads like names. Titles are narrower."""
    extents = Counter(map(_extent, rows))
    usual = max(extents, key=lambda extent: (extents[extent], extent), default=0)
    for at, row in enumerate(rows[:_MOST_TITLES]):
        if _names_the_text(source, row):
            return at
        if _extent(row) >= usual > 1:
            is_prose = at and any(cell.startswith(" ") for cell in row[1:])
            if _are_names(row) and not is_prose:
                return at
            break
    return 0 if rows and _are_names(rows[0]) else None


def _names_the_text(source: Source, row: list[str] | None) -> bool:
    wanted = source.choices.text_column or "text"
    return bool(row and not wanted.isdigit() and table.find_column(wanted, row))


def _are_names(row: list[str]) -> bool:
    is_numbered = bool(_NUMBER.fullmatch(row[0]))
    return not is_numbered and not any(map(_is_sentence, row))


def _is_sentence(cell: str) -> bool:
    words = len(cell.split(maxsplit=12))
    return words > 12 or (words > 1 and bool(re.search(r"[^\W\d_]{3}[.!]\W?$", cell[-9:])))


def _extent(cells: list[str]) -> int:
    """A spreadsheet pads its rows with empty cells."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _rows(
    source: Source, lines: Iterator[tuple[int, str]], separator: str, is_spaced: bool
) -> Iterator[_Row]:
    """Yield the rows that hold something. A line whose quotes are not CSV's is taken as it is."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, strict=True, skipinitialspace=is_spaced
            ):
                if separator == "\t" and _are_rows_of_their_own(taken, len(cells)):
                    break
                if _extent(cells):
                    yield taken[0][0], cells
                taken.clear()
            else:
                return
        except csv.Error as error:
            if "end of data" in str(error) and separator not in ("\t", _ONE_COLUMN):
                cause = "a quoted cell never ends; close its quote, if the file is not cut off"
                raise source.error(taken[0][0], cause) from None
        again.extendleft(reversed(taken[1:]))
        yield taken[0][0], taken[0][1].rstrip("\r\n").split(separator)
        taken.clear()


def _are_rows_of_their_own(lines: list[tuple[int, str]], width: int) -> bool:
    """Many TSV files quote nothing, so one row's opening quote may meet another's closing one."""
    return len(lines) > 1 < width and all(line.count("\t") == width - 1 for _, line in lines)

"""Puts a page's lines into the order in which they are read."""

import re
from collections import Counter
from dataclasses import replace

from tfmd.formats.books.pdf.lines import Line, rows_of

_NARROWEST = 11  # in ems; what is narrower is a table's cell
_ITEM_LABEL = re.compile(r"\W|\(?\w{1,3}[.)]|[\d.]{1,8}|\x01.{1,4}\x02")
_MOST_GUTTERS, _MOST_COLUMNS = 6, 4


def columns_of(lines: list[Line], depth: int = 1) -> list[list[Line]]:
    """A line across the gutter, such as a title, comes after all the columns above it."""
    gutter = _gutter(lines) if depth < _MOST_COLUMNS else None
    if gutter is None:
        return [[cell for row in rows_of(lines) for cell in _cells(row)]] if lines else []
    found: list[list[Line]] = []
    across: list[Line] = []
    zone: list[Line] = []
    for row in [*rows_of(lines), []]:
        if row and not any(line.left < gutter < line.right for line in row):
            zone += row
            continue
        if _has_columns(zone, gutter):
            found += columns_of(across, _MOST_COLUMNS)
            found += columns_of([line for line in zone if line.left < gutter], depth + 1)
            found += columns_of([line for line in zone if line.left >= gutter], depth + 1)
            across, zone = [], []
        across += zone + row
        zone = []
    return found + columns_of(across, _MOST_COLUMNS)


def _gutter(lines: list[Line]) -> float | None:
    """Just before a place where many long lines start, and that the fewest lines cross."""
    starts = Counter(int(line.left) - 2 for line in lines if _is_long(line))
    crossings = {}
    for x, _ in starts.most_common(_MOST_GUTTERS):
        if _has_columns([line for line in lines if not line.left < x < line.right], x):
            crossings[x] = sum(line.left < x < line.right for line in lines)
    return min(sorted(crossings), key=crossings.__getitem__, default=None)


def _has_columns(lines: list[Line], gutter: float) -> bool:
    """Whether long lines stand side by side, and are not outnumbered by cells."""
    sides = [[line for line in lines if (line.left < gutter) == left] for left in (True, False)]
    long = [[line.y for line in side if _is_long(line)] for side in sides]
    if len(long[0]) < 2 or not long[1] or len(long[0]) * 3 < len(sides[0]):
        return False
    return min(long[0]) <= max(long[1]) + 2 and min(long[1]) <= max(long[0]) + 2


def _is_long(line: Line) -> bool:
    return line.width > _NARROWEST * line.size


def _cells(row: list[Line]) -> list[Line]:
    """An item's bullet or number belongs to the text beside it."""
    if len(row) < 2 or not _ITEM_LABEL.fullmatch(row[0].text):
        return row
    return [replace(row[1], text=f"{row[0].text} {row[1].text}", left=row[0].left), *row[2:]]

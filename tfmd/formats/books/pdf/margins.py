"""Takes away what a page has beside its text: running heads, and the numbers of pages and lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from tfmd.formats.books.pdf.lines import RAISED, Line, rows_of
from tfmd.formats.texts.chapters import NAMED

_PAGE_NUMBER = re.compile(
    r"(?i:page |p\. ?)?[-–—\[( ]*(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    r"(?: ?(?:of|/) ?\d{1,4})?[-–—\]) ]*"
)
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_DEEPEST_ROWS, _FEWEST_NUMBERED_LINES = 3, 10
_SLOT = 3  # points by which a running head may be higher or lower on another page


def without_margins(
    pages: list[list[Line]], size: float, leading: float, left_out: Counter[str]
) -> list[list[Line]]:
    """A height holds running heads if most of what stands there recurs, or counts the pages."""
    pages = [_without_line_numbers(page, left_out) for page in pages]
    outer = [line for page in pages for line in _outermost(page, size, leading)]
    pages_with: dict[object, set[int]] = defaultdict(set)
    for line in outer:
        for key in _keys(line, size):
            pages_with[key, round(line.size)].add(line.page)
    recurring = {
        id(line)
        for line in outer
        if any(len(pages_with[k, round(line.size)]) > 1 for k in _keys(line, size))
    }
    balance: Counter[tuple[int, int]] = Counter()
    for line in outer:
        for y in range(round(line.y) - _SLOT, round(line.y) + _SLOT + 1):
            balance[y, round(line.size)] += 1 if id(line) in recurring else -1
    heads = {id(line) for line in outer if balance[round(line.y), round(line.size)] > 0}
    for rows in map(
        rows_of, filter(None, pages)
    ):  # a chapter's first page has its number elsewhere
        for row in (rows[0], rows[-1]):
            is_number = len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text)
            heads.update(id(line) for line in row if is_number and line.size < 1.15 * size)
    left_out["running heads and page numbers"] += len(heads)
    return [[line for line in page if id(line) not in heads] for page in pages]


def _outermost(page: list[Line], size: float, leading: float) -> list[Line]:
    """The rows at its top and its foot that a gap or their size sets off from the rest."""
    rows = rows_of(page)
    found: dict[int, Line] = {}
    for inward in (rows, rows[::-1]):
        for depth, row in enumerate(inward[:_DEEPEST_ROWS], 1):
            gap = abs(inward[depth][0].y - row[0].y) if inward[depth:] else leading * 2
            if gap > 1.3 * leading or not row[0].has_size(size):
                found |= {id(line): line for each in inward[:depth] for line in each}
    return list(found.values())


def _keys(line: Line, size: float) -> Iterator[object]:
    """What it has in common with the same head on another page."""
    if line.text.startswith(RAISED):
        return
    is_sentence = line.text.endswith((".", "?", "!", '"', "”")) and line.size >= 0.94 * size
    if is_sentence and not line.text.isupper():
        return
    yield line.text
    if _PAGE_NUMBER.fullmatch(line.text):
        yield "a number"
    if NAMED.fullmatch(line.text) or line.size > 1.15 * size:
        return
    for number in _NUMBER.finditer(line.text[:200]):
        before, after = line.text[: number.start()], line.text[number.end() :]
        yield before, int(number[0]) - line.page, after
        if not (before and after) and not line.text.endswith(".") and not NAMED.match(line.text):
            yield int(number[0]) - line.page  # beside a title that changes


def _without_line_numbers(page: list[Line], left_out: Counter[str]) -> list[Line]:
    """Those of a pleading or a manuscript count the lines, to the left of all the text."""
    edge = min((line.left for line in page if not line.text.isdecimal()), default=0)
    numbers = [n for n in page if n.text.isdecimal() and len(n.text) < 6 and n.right < edge]
    steps = [int(b.text) - int(a.text) for a, b in pairwise(sorted(numbers, key=lambda n: n.y))]
    if steps.count(1) < _FEWEST_NUMBERED_LINES - 1:
        return page
    left_out["numbers of lines"] += len(numbers)
    taken = set(map(id, numbers))
    return [line for line in page if id(line) not in taken]

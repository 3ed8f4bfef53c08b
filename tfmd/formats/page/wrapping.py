"""Tells prose that was wrapped at a fixed width from verse and lists, whose line breaks matter."""

import re
from collections.abc import Iterable
from itertools import pairwise

from tfmd.languages.markup import BULLETS

_ITEM = re.compile(rf"\s*+(?:[{BULLETS}|>]|#++|\d{{1,3}}\.|\(?\w{{1,3}}\))\s")
_WIDTHS = range(55, 161)  # narrower lines may well be verse
_FULL = 0.85  # of the width; a text that was edited after wrapping has some slack
_MOST = 0.7


def wrapping_width(paragraphs: Iterable[str]) -> int | None:
    """The width of a text's lines, if those that end in mid-sentence are mostly full."""
    breaks = [
        (line, following)
        for paragraph in paragraphs
        for line, following in pairwise(_lines(paragraph))
        if following.lstrip()[0].islower()
    ]
    if not breaks:
        return None
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(_is_full(line, following, width) for line, following in breaks)
    return width if width in _WIDTHS and full >= _MOST * len(breaks) else None


def is_wrapped(text: str, start: int, stop: int, width: int | None) -> bool:
    """Whether each line break of that stretch is there only because the next word did not fit."""
    if width is None:
        return False
    earlier = text[max(0, start - width) : start].rpartition("\n")[2]  # it may start in mid-line
    breaks = list(pairwise(_lines(earlier + text[start:stop])))
    is_verse = len(breaks) > 2 and not any(line.lstrip()[0].islower() for _, line in breaks)
    if not breaks or is_verse or any(_ITEM.match(line) for _, line in breaks):
        return False
    return all(_is_full(line, following, width) for line, following in breaks)


def _lines(paragraph: str) -> list[str]:
    return [line.rstrip() for line in paragraph.splitlines() if line.strip()]


def _is_full(line: str, following: str, width: int) -> bool:
    with_next_word = len(line) + 1 + len(following.split(None, 1)[0])
    return with_next_word > _FULL * width and _FULL * len(line) <= width

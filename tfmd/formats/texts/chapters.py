"""Finds a text's chapters: among the headings that its file marks, or else by their wording."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfmd.document import Section
from tfmd.document.section import CHAPTER

_NUMBER = (
    r"(?:\d{1,3}|[IVXLC]{1,9}|(?i:(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|"
    r"eleven|twel|thir|fif|twent|fort|first|second|nin|last)[a-z]{0,6}(?:-[a-z]{3,7})?))\b"
)
_WORD = "(?i:chapter|chapitre|kapitt?el|hoofdstuk|cap[ií]tulo|capitolo)"
NAMED = re.compile(rf"{_WORD}[ \xa0]+{_NUMBER}(?![,;]|[.]\d| +[a-z])")
_PART = re.compile(rf"(?i:book|part|volume|vol\.)\s+{_NUMBER}")
_NAMED_LINE = re.compile(rf"(?<![^\r\n])[ \t]*+({NAMED.pattern})[^\r\n]{{0,90}}+(?![^\r\n])")
_NUMERAL_LINE = re.compile(r"(?<![^\r\n])[ \t]*+([IVXLC]{1,9})\.?[ \t]*+(?![^\r\n])")
_BREAK = r"[ \t]*+(?>\r\n|[\r\n])"
_PARAGRAPH_END = re.compile(rf"""(?:\A|[.!?"'”’]{_BREAK}|{_BREAK}{_BREAK})\s*+\Z""")
_LAST_LINE = re.compile(rf"{_BREAK}[ \t]*+\S[^\r\n]{{0,90}}+(?={_BREAK}{_BREAK})")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_NO_BODY = 200  # characters under a heading that are hardly more than its title
_NEARLY_ALL = 0.8


class Heading(NamedTuple):
    start: int
    title: str
    level: int = 1


def chapters(text: str, marked: Sequence[Heading] = ()) -> list[Section]:
    """They cover the whole text. There are none if it has fewer than two headings."""
    by_place = {heading.start: heading for heading in sorted(marked, key=lambda h: h.start)}
    headings = list(_of_chapters(list(by_place.values()), len(text)))
    if len(headings) < 2:
        headings = _by_wording(text)
    if len(headings) < 2:
        return []
    # Where the book numbers its chapters, what comes before the first is no chapter.
    first = next((n for n, h in enumerate(headings) if _is_first(h.title)), 0)
    starts = [(max(0, n + 1 - first), h.title, h.start) for n, h in enumerate(headings)]
    if text[: starts[0][2]].strip():
        starts.insert(0, (0, "", 0))
    edges = [0, *(start for _, _, start in starts[1:]), len(text)]
    return [
        Section(CHAPTER, number, " ".join(title.split()), edges[n], edges[n + 1])
        for n, (number, title, _) in enumerate(starts)
    ]


def _is_first(title: str) -> bool:
    return bool(re.match(rf"(?:{_WORD}\s+(?i:1|I|one)\b|[1I](?:$|[.:]?\s+[A-Z“]|\.$))", title))


def _of_chapters(headings: list[Heading], length: int) -> Iterator[Heading]:
    """The outermost, but a book's title or one of its parts gives way to the headings under it."""
    at, part_start = 0, None
    while at < len(headings):
        heading, after = headings[at], at + 1
        while after < len(headings) and headings[after].level > heading.level:
            after += 1
        inner = headings[at + 1 : after]
        size = (headings[after].start if after < len(headings) else length) - heading.start
        gives_way = inner and (
            size > _NEARLY_ALL * length
            or _PART.match(heading.title)
            or any(NAMED.match(other.title) for other in inner)
        )
        start = heading.start if part_start is None else part_start
        if gives_way and inner[0].start - heading.start < _NO_BODY:
            part_start = start if at else None
        else:
            yield heading._replace(start=start)
            part_start = None
        at = at + 1 if gives_way else after


def _by_wording(text: str) -> list[Heading]:
    """Lines such as `Chapter 2`, or else Roman numerals that stand alone and count upwards."""
    found = _lines(_NAMED_LINE, text)
    if len(found) < 2:
        found, latest = [], 0
        for line in _lines(_NUMERAL_LINE, text):
            if (value := _value(line[1])) in (1, latest + 1):
                found.append(line)
                latest = value
        found = found if any(line[1] == "III" for line in found) else []
    # A title may have a second line, if its paragraph ends with that.
    ends = ((line.start(1), _LAST_LINE.match(text, line.end()) or line) for line in found)
    return [Heading(start, text[start : last.end()]) for start, last in ends]


def _lines(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Those that begin a paragraph."""
    lines = _without_contents(list(pattern.finditer(text)))
    return [n for n in lines if _PARAGRAPH_END.search(text[max(0, n.start() - 100) : n.start()])]


def _without_contents(lines: list[re.Match[str]]) -> list[re.Match[str]]:
    """A table of contents is a run of headings without text, each of which comes again."""
    last = {line[1].lower(): n for n, line in enumerate(lines)}
    kept, first_listed = [], None
    for n, line in enumerate(lines):
        label = line[1].lower()
        if last[label] > n and lines[n + 1].start() - line.end() < _NO_BODY:
            first_listed = first_listed or label
            continue
        if last[label] == n or first_listed in (None, label):
            kept.append(line)
        first_listed = None
    return kept


def _value(numeral: str) -> int:
    digits = [_ROMAN[letter] for letter in numeral]
    return sum(-d if d < after else d for d, after in zip(digits, [*digits[1:], 0], strict=True))

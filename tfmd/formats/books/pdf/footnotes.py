"""Finds the footnotes under a column, and their marks in its text."""

import re
from collections import Counter
from collections.abc import Iterator

from tfmd.formats.books.pdf.columns import columns_of
from tfmd.formats.books.pdf.flow import FINISHED
from tfmd.formats.books.pdf.lines import LOWERED, RAISED, Line

_SUPERSCRIPT = re.compile(f" ?{RAISED}([^{LOWERED}]*){LOWERED}")
_LABEL = re.compile(
    rf"{RAISED}([^{LOWERED}]{{1,4}}){LOWERED}\s*+(?=\S)|([*†‡∗]++|[¹²³⁰-⁹]++)\s*+(?=\S)"
    r"|\[?(\d{1,3})[.)\]]?\s++(?=\S)"
)
_MARK = re.compile(r"[\d*†‡∗§, –-]+")
_TAKES_A_MARK = re.compile(r"""(?:[.,;:!?)\]"'”’]|[^\W\d]{3}|\d{4})$""")


def divided(
    page: list[Line], size: float, last_note: Line | None, left_out: Counter[str]
) -> Iterator[tuple[list[Line], list[Line], set[int]]]:
    """Yield each column's text, its notes, and which of their lines begin a note."""
    marks = {m[1] for line in page for m in _SUPERSCRIPT.finditer(line.text) if m.start()}
    parts, labels = [], set()
    for column in columns_of(page):
        is_recent = last_note and last_note.page >= column[0].page - 1
        goes_on = bool(last_note and is_recent and not FINISHED.search(last_note.text))
        at = _first_note(column, size, marks, goes_on)
        notes, starts = column[at:], set()
        for number, line in enumerate(notes):
            label = _LABEL.match(line.text)
            # A line inside a note may start with a number too, as a citation does.
            is_anew = FINISHED.search(notes[number - 1].text) if number else not goes_on
            if label and (not label[3] or label[3] in marks or is_anew):
                starts.add(number)
                if not label[3] or label[3] in marks:  # another number may be a word of its text
                    labels.add(label[label.lastindex or 0])
                    line.text = line.text[label.end() :]
        parts.append((column[:at], notes, starts))
        last_note = notes[-1] if notes else last_note
    for text, notes, starts in parts:
        for line in text + notes:
            line.text = without_marks(line.text, labels, left_out).strip() or "*"
        yield text, notes, starts


def _first_note(column: list[Line], size: float, marks: set[str], goes_on: bool) -> int:
    """`goes_on` says that the note before has not ended."""
    small = len(column)
    while small and column[small - 1].size < 0.94 * size:
        small -= 1
    for at, line in enumerate(column):
        if label := _LABEL.match(line.text):
            is_called = label[label.lastindex or 0] in marks and (at >= small or label[1])
            if is_called or (at >= small > 0 and not line.is_typewritten):
                return min(at, small or at) if goes_on else at
    return small if goes_on and small else len(column)


def without_marks(text: str, labels: set[str], left_out: Counter[str]) -> str:
    """Other superscripts stay, as in `m2` and `5th`."""

    def kept(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - 4) : found.start()]
        if before and (
            found[1] in labels or (_MARK.fullmatch(found[1]) and _TAKES_A_MARK.search(before))
        ):
            left_out["marks of footnotes"] += 1
            return ""
        return found[0].replace(RAISED, "").replace(LOWERED, "" if before else " ")

    text = _SUPERSCRIPT.sub(kept, text)
    for label in (label for label in labels if not label.isdecimal() and not label.isalpha()):
        text, count = re.subn(rf"(?<=\S){re.escape(label)}(?!\S)", "", text)
        left_out["marks of footnotes"] += count
    return text

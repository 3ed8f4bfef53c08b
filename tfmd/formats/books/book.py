"""Puts a book's paragraphs and footnotes together as one document."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from tfmd.document import Document, Section
from tfmd.document.section import section_at
from tfmd.formats.books.hyphens import Hyphens
from tfmd.formats.source import Source
from tfmd.formats.texts import gutenberg
from tfmd.formats.texts.chapters import Heading, chapters
from tfmd.formats.texts.paragraphs import Paragraphs
from tfmd.formats.texts.text import as_chosen

GAP = "\n\n"


@dataclass
class Book:
    """What a reader has found. A place in it is the number of a paragraph."""

    source: Source
    body: Paragraphs = field(default_factory=Paragraphs)
    headings: list[Heading] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)
    """Each paragraph of a footnote, with the place that refers to it."""

    @property
    def place(self) -> int:
        return len(self.body.done)

    def document(self) -> Document:
        self.body.end()
        hyphens = Hyphens(GAP.join(self.body.done))
        pieces = unwrapped([hyphens.mended(p) + GAP for p in self.body.done], self.source)
        starts, text = list(accumulate(map(len, pieces), initial=0)), "".join(pieces).rstrip()
        headings = [
            Heading(starts[h.start], hyphens.mended(h.title), h.level)
            for h in self.headings
            if h.start < len(pieces) and pieces[h.start]
        ]
        sections = chapters(text, headings)
        notes = [(section_at(sections, starts[at]), hyphens.mended(n)) for at, n in self.notes]
        return document_of(self.source, text, sections, notes)


def unwrapped(pieces: Sequence[str], source: Source) -> list[str]:
    """The same pieces of a text, without what Project Gutenberg has put around it."""
    kept, starts = list(pieces), list(accumulate(map(len, pieces), initial=0))
    for first, stop in reversed(gutenberg.wrapping("".join(pieces), source)):
        for n in range(bisect_left(starts, first + 1) - 1, bisect_left(starts, stop)):
            kept[n] = kept[n][: max(0, first - starts[n])] + kept[n][stop - starts[n] :].lstrip()
    return kept


def document_of(
    source: Source, text: str, sections: list[Section], notes: Iterable[tuple[Section | None, str]]
) -> Document:
    """The notes follow the text, where they cut no sentence, and keep their chapter or page."""
    parts, size, sections = [text], len(text), list(sections)
    for section, note in notes:
        parts.append(GAP * bool(size) + note)
        start, size = size, size + len(parts[-1])
        if section:
            add_section(sections, replace(section, start_char=start, end_char=size))
    document = as_chosen("".join(parts), source.default_key(0), source.choices)
    document.sections = sections
    return document


def add_section(sections: list[Section], new: Section) -> None:
    if sections and (sections[-1].number, sections[-1].title) == (new.number, new.title):
        new = replace(new, start_char=sections.pop().start_char)
    sections.append(new)

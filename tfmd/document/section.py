"""The chapter or page that a stretch of a text belongs to."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

CHAPTER, PAGE = KINDS = "chapter", "page"


@dataclass(frozen=True, slots=True)
class Section:
    """A stretch of a document's text that lies in one chapter, or on one page.

    - `kind` is `chapter` or `page`.
    - `number` counts the file's chapters or pages from 1. What stands before the first chapter
      has 0. Footnotes come after the text, so a page with footnotes has two sections of one number.
    - `title` is a chapter's heading. It is empty for a page.
    - `start_char` and `end_char` give its place in the text, and `end_char` is not included.
    """

    kind: str
    number: int
    title: str
    start_char: int
    end_char: int


def section_at(sections: Sequence[Section], character: int | None) -> Section | None:
    if not sections or character is None:
        return None
    return sections[max(0, bisect_right(sections, character, key=attrgetter("start_char")) - 1)]


def section_cells(section: Section | None) -> dict[str, Any]:
    """As a table's row has it."""
    if section is None:
        return {}
    title = {"chapter_title": section.title} if section.kind == CHAPTER else {}
    return {section.kind: section.number, **title}

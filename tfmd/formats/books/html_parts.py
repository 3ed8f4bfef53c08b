"""Reads the HTML of a book, which an EPUB holds and Markdown becomes."""

import re
from collections.abc import Callable

from turbohtml import Element

from tfmd.formats.books.book import Book
from tfmd.formats.source import Source
from tfmd.formats.texts.chapters import Heading
from tfmd.formats.texts.paragraphs import Paragraphs
from tfmd.formats.texts.web_page import add_html, unshown

Anchor = tuple[str, str]
"""A file, and the id of an element in it."""


def _of_type(*types: str) -> str:
    return ", ".join(rf"[epub\:type~={name}], [role~=doc-{name}]" for name in types)


_NOTES = _of_type("footnote", "endnote", "rearnote") + ", :is(div, p, span, aside, li).footnote"
_MARKS = _of_type("noteref") + ", .fnanchor, a.footnote-ref"
_PAGE_NUMBERS = _of_type("pagebreak") + ", .pagenum, .pageno, .x-ebookmaker-pageno"
_SILENT = _of_type("backlink") + ", head, .footnote-back"
_COUNTED = {
    "blocks of code": "pre:has(code), pre.programlisting, pre.sourceCode, pre.code",
    "deleted passages": "del",
    "tables of contents": _of_type("toc", "landmarks", "page-list"),
}
_MARK = re.compile(r"\[\w{1,3}\]|[*†‡§↩↑\ufe0e]{1,3}")
_HYPHEN_AT_A_LINES_END = re.compile(r"(?<=[^\W\d_][-‐\xad])[ \t]*+[\r\n]\s*+(?=[^\W\d_])")
_LONGEST_NUMBER = 20


def keeping_hyphens(html: str) -> str:
    """A line break in the source would become a space, and leave a word in two."""
    return _HYPHEN_AT_A_LINES_END.sub("<br>", html)


class HtmlBook:
    def __init__(self, source: Source) -> None:
        self.book = Book(source)
        self.places: dict[Anchor, int] = {}
        self._referring: dict[Anchor, int] = {}
        self._notes: list[tuple[list[Anchor], int, list[str]]] = []

    def add(self, root: Element, file: str, resolve: Callable[[str], Anchor]) -> None:
        """`resolve` says where a link in this file leads."""
        book, notes = self.book, set(root.select(_NOTES))
        marks = set(root.select(_MARKS)).union(filter(_is_mark, root.select("a[href*='#']")))
        left_out = self._left_out(root, notes) | marks
        headings: list[tuple[Element, int]] = []

        def visit(element: Element) -> bool:
            is_left_out = element in left_out or element in notes
            if not is_left_out and re.fullmatch("h[1-6]|p|div|section", element.tag):
                book.body.end()
                headings.extend([(element, book.place)] * element.tag.startswith("h"))
            inner = element.select("[id], a[name]") if is_left_out else []
            anchors = [
                (file, id) for e in (element, *inner) if (id := e.attr("id") or e.attr("name"))
            ]
            self.places.update(dict.fromkeys(anchors, book.place))
            if element in notes:
                add_html(words := Paragraphs(), element, left_out.__contains__)
                self._notes.append((anchors, book.place, words.done))
            elif element in marks:
                self._referring.setdefault(resolve(element.attr("href") or ""), book.place)
                book.source.left_out["marks of footnotes"] += 1
            return is_left_out

        self.places[file, ""] = book.place
        add_html(book.body, root, visit)
        for element, place in headings:
            add_html(title := Paragraphs(), element, left_out.__contains__)
            if title.done:
                book.headings.append(Heading(place, " ".join(title.done), int(element.tag[1])))

    def _left_out(self, root: Element, notes: set[Element]) -> set[Element]:
        """A note may be hidden until its mark is chosen, and is read all the same."""
        counts = self.book.source.left_out
        numbers = [e for e in root.select(_PAGE_NUMBERS) if len(e.text.strip()) <= _LONGEST_NUMBER]
        counts["page numbers"] += sum(bool(e.text.strip()) for e in numbers)
        found = unshown(root, self.book.source, notes).union(numbers, root.select(_SILENT))
        for kind, selector in _COUNTED.items():
            found.update(elements := root.select(selector))
            counts[kind] += len(elements)
        return found

    def finished(self) -> Book:
        for anchors, place, paragraphs in self._notes:
            place = next((self._referring[a] for a in anchors if a in self._referring), place)
            self.book.notes += ((place, paragraph) for paragraph in paragraphs)
        return self.book


def _is_mark(link: Element) -> bool:
    text, parent = link.text.strip(), link.parent
    is_raised = (isinstance(parent, Element) and parent.tag == "sup") or link.select_one("sup")
    return bool(_MARK.fullmatch(text) or (is_raised and re.fullmatch(r"\d{1,4}|[a-z]", text)))

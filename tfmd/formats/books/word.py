"""Reads a Word document as it is once its tracked changes have been accepted."""

import re
from collections.abc import Iterator
from typing import Any

from docx.opc.exceptions import OpcError
from docx.opc.package import OpcPackage
from docx.oxml import parse_xml

from tfmd.document import Document
from tfmd.errors import TfmdError, first_line
from tfmd.formats.books.book import Book
from tfmd.formats.books.package import ZIP_ERRORS, Package
from tfmd.formats.source import Source
from tfmd.formats.texts.chapters import Heading
from tfmd.formats.texts.markup import local_name
from tfmd.formats.texts.paragraphs import Paragraphs

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n"}
_CHARACTERS |= {"noBreakHyphen": "-", "softHyphen": "\xad"}
_LEFT_OUT = {"del": "deleted passages", "oMath": "formulas", "altChunk": "embedded files"}
_LEFT_OUT |= {"OLEObject": "embedded files", "commentReference": "comments", "sym": "symbols"}
_NO_TEXT = ("pPr", "rPr", "trPr", "sdtPr", "moveFrom", "rt")
_LEFT_OUT_STYLES = {
    "lines of tables of contents": re.compile(r"toc \d|index \d|table of (figures|authorities)"),
    "lines of code": re.compile(r"(source )?code( block)?|html preformatted|macro"),
}
_BODY_LEVEL = 9
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read(source: Source) -> Iterator[Document]:
    if source.data and source.data.opening.startswith(_COMPOUND_FILE):
        raise TfmdError(
            f"{source.name}: is encrypted, or is in the old format of Word; save it as .docx "
            "without a password"
        )
    package = Package(source, "docx", "Word document")
    main = _main_part(package)
    try:
        if _root(main).getroottree().docinfo.doctype:
            raise package.damaged("its XML has a DOCTYPE, which Word forbids")
        reader = _Reader(Book(source), main)
        reader.add_blocks(reader.book.body, _root(main))
        heads = [_root(part) for kind in ("header", "footer") for part in _related(main, kind)]
    except (SyntaxError, ValueError) as error:
        raise package.damaged(first_line(error)) from None
    source.left_out["headers and footers"] += sum(map(_has_text, heads))
    if not reader.book.place and _related(main, "image"):
        raise TfmdError(f"{source.name}: has no text, so it may be a scan; run OCR on it first")
    yield reader.book.document()


def _main_part(package: Package) -> Any:
    assert package.archive.fp
    try:
        if broken := package.archive.testzip():
            raise package.damaged(f"'{broken}' is corrupt")
        (main,) = _related(OpcPackage.open(package.archive.fp), "officeDocument")
    except (OpcError, KeyError, SyntaxError, AttributeError, TypeError, *ZIP_ERRORS) as error:
        raise package.damaged(first_line(error)) from None
    return main


def _related(part: Any, kind: str) -> list[Any]:
    """Strict files name the same relations under another address."""
    relations = (r for r in part.rels.values() if not r.is_external)
    return [r.target_part for r in relations if r.reltype.endswith(f"/{kind}")]


def _root(part: Any) -> Any:
    return part.element if hasattr(part, "element") else parse_xml(part.blob)


def _value(element: Any, path: str = ".", name: str = "val") -> str | None:
    """An attribute of the element at that path: `None` if there is no such element."""
    found = element.find(
        "/".join(f"{{*}}{step}" for step in path.split("/")) if path != "." else "."
    )
    if found is None:
        return None
    return str(found.get(found.tag.removesuffix(local_name(found)) + name, ""))


def _has_text(element: Any) -> bool:
    return any((each.text or "").strip() for each in element.iter("{*}t", "{*}delText"))


class _Reader:
    def __init__(self, book: Book, main: Any) -> None:
        self.book, self._left_out = book, book.source.left_out
        self._styles: dict[str | None, Any] = {}
        self._notes: dict[tuple[str, str | None], Any] = {}
        for part in _related(main, "styles"):
            self._styles = {_value(s, name="styleId"): s for s in _root(part).iter("{*}style")}
        for kind in ("footnote", "endnote"):
            for part in _related(main, f"{kind}s"):
                self._notes |= {
                    (kind, _value(n, name="id")): n for n in _root(part).iter(f"{{*}}{kind}")
                }

    def add_blocks(self, into: Paragraphs, parent: Any) -> None:
        for element in self._children(parent):
            if local_name(element) == "p":
                self._add_paragraph(into, element)
            elif _value(element, "trPr/del") is not None:
                self._left_out[_LEFT_OUT["del"]] += 1
            else:
                self.add_blocks(into, element)
                if local_name(element) in ("tc", "body"):
                    into.end()

    def _children(self, parent: Any) -> Iterator[Any]:
        """Of a drawing's alternative forms, which hold the same text, only the first."""
        children = list(parent.iterchildren("*"))
        for element in children[:1] if local_name(parent) == "AlternateContent" else children:
            name = local_name(element)
            if name in _LEFT_OUT:
                self._left_out[_LEFT_OUT[name]] += name != "del" or _has_text(element)
            elif name == "sdt" and _value(element, "sdtPr/showingPlcHdr") is not None:
                self._left_out["prompts of empty form fields"] += 1
            elif name == "r" and _value(element, "rPr/vanish") in ("", "1", "true", "on"):
                self._left_out["hidden passages"] += _has_text(element)
            elif name not in _NO_TEXT:
                yield element

    def _add_paragraph(self, into: Paragraphs, paragraph: Any) -> None:
        """Its text boxes follow it, so that they cut no sentence."""
        style, level = self._style_of(paragraph)
        for kind, names in _LEFT_OUT_STYLES.items():
            if names.fullmatch(style):
                self._left_out[kind] += _has_text(paragraph)
                return
        place, boxes = len(into.done), []
        pending = [paragraph]
        while pending:
            name = local_name(element := pending.pop())
            if name == "txbxContent":
                boxes.append(element)
            elif name in ("footnoteReference", "endnoteReference"):
                self._add_note(name.removesuffix("Reference"), _value(element, name="id"))
            elif name == "t":
                into.add(element.text or "")
            elif name in _CHARACTERS:
                into.add(_CHARACTERS[name], keeps_lines=True)
            else:
                pending += reversed(list(self._children(element)))
        # A paragraph whose mark has been deleted runs on into the next.
        if all(_value(paragraph, f"pPr/rPr/{change}") is None for change in ("del", "moveFrom")):
            into.end()
        is_in_the_text = into is self.book.body and not list(
            paragraph.iterancestors("{*}txbxContent")
        )
        if level < _BODY_LEVEL and is_in_the_text and into.done[place:]:
            self.book.headings.append(Heading(place, into.done[place], level))
        for box in boxes:
            self.add_blocks(into, box)

    def _style_of(self, paragraph: Any) -> tuple[str, int]:
        """Its style's name, which is English in every language's Word, and its outline level."""
        id, level = _value(paragraph, "pPr/pStyle"), _value(paragraph, "pPr/outlineLvl")
        names: dict[str | None, str] = {}
        while id and id not in names:
            style = self._styles.get(id)
            names[id] = (id if style is None else _value(style, "name") or id).lower()
            if numbered := re.fullmatch(r"heading ?([1-9])", names[id]):
                level = level or str(int(numbered[1]) - 1)
            if style is not None:
                level, id = level or _value(style, "pPr/outlineLvl"), _value(style, "basedOn")
        return next(iter(names.values()), ""), int(level or _BODY_LEVEL)

    def _add_note(self, kind: str, id: str | None) -> None:
        self._left_out["marks of footnotes"] += 1
        if (note := self._notes.pop((kind, id), None)) is not None:
            self.add_blocks(words := Paragraphs(), note)
            words.end()
            self.book.notes += ((self.book.place, paragraph) for paragraph in words.done)

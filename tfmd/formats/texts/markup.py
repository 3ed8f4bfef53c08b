"""The text of an HTML or XML file, with a blank line between its blocks."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from html.entities import html5
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError
from tfmd.formats.source import Source
from tfmd.formats.texts.text import as_chosen
from tfmd.limits import MAX_HTML_NESTING, MAX_NESTING

_HTML_BLOCKS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "  # noqa: SIM905
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu "
    "nav ol option p pre section select summary table td textarea th title tr ul".split()
)
_NOT_SHOWN = frozenset(
    ("script", "style", "template", "noscript", "svg", "iframe", "noembed", "noframes", "rt", "rp")
)
_XML_BLOCKS = frozenset(("p", "para", "title", "list-item", "item", "td", "th", "caption", "fn"))
_XML_PARAGRAPHS = frozenset(("p", "para", "s", "sentence", "title", "article-title", "td", "th"))
_XML_BREAKS = frozenset(("br", "break", "lb"))
_SPACES = re.compile(r"[ \t\r\n\f]+")
_DECLARED = re.compile(rb"""(?i)<(?:meta\b[^>]*?charset|\?xml\b[^>]*?encoding)=["']?([\w-]+)""")
_ENTITIES = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}


class _Paragraphs:
    """Collects text as a browser shows it, where a run of white space is one space."""

    def __init__(self) -> None:
        self._done: list[str] = []
        self._lines: list[list[str]] = [[]]

    def add(self, text: str | None) -> None:
        self._lines[-1].append(text or "")

    def end_line(self) -> None:
        self._lines.append([])

    def end(self) -> None:
        lines = (_SPACES.sub(" ", "".join(line)).strip() for line in self._lines)
        if paragraph := "\n".join(lines).strip():
            self._done.append(paragraph)
        self._lines = [[]]

    def document(self, source: Source) -> Document:
        self.end()
        return as_chosen("\n\n".join(self._done), source.default_key(0), source.choices)


class _PageEvents:
    """What lxml's parser calls."""

    def __init__(self, paragraphs: _Paragraphs) -> None:
        self._paragraphs = paragraphs
        self._open: list[tuple[bool, bool]] = [(True, False)]  # is shown, keeps its lines
        self._latest = ""  # the tag before, if no text has come since

    def start(self, tag: str, attributes: Any) -> None:
        if len(self._open) > MAX_HTML_NESTING:
            raise _too_deep(MAX_HTML_NESTING)
        is_shown, keeps_lines = self._open[-1]
        is_shown = is_shown and tag not in _NOT_SHOWN and "hidden" not in attributes
        self._open.append((is_shown, keeps_lines or tag == "pre"))
        if tag == "a" and self._latest in ("/a", "sup"):  # a menu's next item, or a citation
            self._paragraphs.add(" ")
        self._latest = tag
        if is_shown and tag == "br":
            self._paragraphs.end_line()
        elif is_shown and tag in _HTML_BLOCKS:
            self._paragraphs.end()

    def end(self, tag: str) -> None:
        self._latest = f"/{tag}"
        if len(self._open) > 1 and self._open.pop()[0] and tag in _HTML_BLOCKS:
            self._paragraphs.end()

    def data(self, text: str) -> None:
        self._latest = ""
        is_shown, keeps_lines = self._open[-1]
        if is_shown:
            first, *others = text.split("\n") if keeps_lines else [text]
            self._paragraphs.add(first)
            for line in others:
                self._paragraphs.end_line()
                self._paragraphs.add(line)

    def close(self) -> None:
        """The text is in the paragraphs."""


def declared_encoding(opening: bytes) -> str | None:
    """The one that a page or an XML file names, unless it has been saved again as UTF-8."""
    found = opening.lstrip().startswith(b"<") and _DECLARED.search(opening[:2000])
    is_unicode = not opening.isascii() and "\ufffd" not in opening.decode(errors="replace")[:-1]
    if not found or is_unicode:
        return None
    with suppress(LookupError):
        if not (name := codecs.lookup(found[1].decode()).name).startswith(("utf", "ascii")):
            return "cp1252" if name == "iso8859-1" else name  # as browsers read it
    return None


def read_html(source: Source) -> Iterator[Document]:
    from lxml import etree

    paragraphs = _Paragraphs()
    parser = etree.HTMLParser(target=_PageEvents(paragraphs), encoding="utf-8", huge_tree=True)
    parser.feed(source.text.encode() or b" ")
    parser.close()
    yield paragraphs.document(source)


def read_xml(source: Source) -> Iterator[Document]:
    paragraphs = _Paragraphs()
    for root in elements(source):
        _add_element(root, paragraphs)
    yield paragraphs.document(source)


def _add_element(element: Element, paragraphs: _Paragraphs) -> None:
    """No schema says which elements are blocks. Those that stand amid text are taken not to be."""
    pending: list[tuple[Element, bool] | str | None] = [(element, False)]  # None ends a block
    while pending:
        item = pending.pop()
        if not isinstance(item, tuple):
            paragraphs.end() if item is None else paragraphs.add(item)
            continue
        element, in_text = item
        tag = element.tag.rpartition("}")[2]
        if tag in _XML_BREAKS:
            paragraphs.end_line()
        elif tag in ("script", "style", "tex-math"):
            continue
        elif not in_text or tag in _XML_BLOCKS:
            paragraphs.end()
            pending.append(None)
            in_text = False
        texts = [element.text or "", *(child.tail or "" for child in element)]
        in_text = in_text or tag in _XML_PARAGRAPHS or any(map(str.strip, texts))
        paragraphs.add(texts[0])
        for index in reversed(range(len(element))):
            pending.append(texts[index + 1])
            pending.append((element[index], in_text))
            if _needs_a_space(element, index, texts[index]):
                pending.append(" ")


def _needs_a_space(parent: Element, index: int, before: str) -> bool:
    """JATS has none before a citation, or between `<surname>` and `<given-names>`."""
    child = parent[index]
    if child.tag == "xref" or (child.tag == "sup" and child.find("xref") is not None):
        return before[-1:].isalnum() or (not before and index > 0)
    return index > 0 and not before and "surname" in (parent[index - 1].tag, child.tag)


class _Elements(TreeBuilder):
    """Hands over each finished element of one name, or else the root."""

    def __init__(self, wanted: str | None) -> None:
        super().__init__()
        self.finished: list[Element] = []
        self._wanted = wanted
        self._open: list[Element] = []

    def start(self, tag: Any, attributes: Any, /) -> Element:
        if len(self._open) > MAX_NESTING:
            raise _too_deep(MAX_NESTING)
        self._open.append(super().start(tag, attributes))
        return self._open[-1]

    def end(self, tag: Any, /) -> Element:
        element = super().end(tag)
        self._open.pop()
        if tag == self._wanted or not (self._wanted or self._open):
            self.finished.append(element)
            if self._open:
                del self._open[-1][-1]
        return element


def elements(source: Source, wanted: str | None = None) -> Iterator[Element]:
    """Yield the elements of that name as they end, or the root. No entity is ever fetched."""
    builder, begun, pending = _Elements(wanted), False, ""
    parser = DefusedXMLParser(target=builder)
    parser.entity.update(_ENTITIES)  # a DTD that is not read would declare them
    waiting = 0
    try:
        for block in source.blocks():
            pending += block if begun else block.lstrip()
            begun = begun or bool(pending)
            waiting = 0 if "<" in block else waiting + len(block)
            if len(pending) * 2 > waiting:  # expat reads an unfinished tag again at each feed
                parser.feed(pending)
                pending = ""
            yield from builder.finished
            builder.finished.clear()
        parser.feed(pending)
        parser.close()
        yield from builder.finished
    except ParseError as error:
        cause = f"broken XML ({error}); mend it there, or read it with --from html"
        raise source.error(getattr(error, "position", (1,))[0], cause) from None
    except DefusedXmlException:
        raise TfmdError(
            f"{source.name}: declares XML entities, which are not expanded; write them out"
        ) from None


def _too_deep(limit: int) -> LimitError:
    return LimitError(f"its elements nest deeper than the limit of {limit:,}; check it")

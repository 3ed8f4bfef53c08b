"""The text of an XML file."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.source import Source
from tfmd.formats.texts.paragraphs import APART, Paragraphs, too_deep
from tfmd.formats.texts.text import as_chosen
from tfmd.languages.markup import ENTITY, TAG
from tfmd.limits import MAX_NESTING

_BLOCKS = ("p", "para", "title", "list-item", "item", "td", "th", "caption", "fn")
_PARAGRAPHS = ("p", "para", "s", "sentence", "title", "article-title", "td", "th")
_STYLES = re.compile(
    "[bi]|em|strong|span|font|hi|italic|bold|underline|su[bp]|sc|monospace|roman|sans-serif|"
    "strike|overline|style|emph(asis)?|su(b|per)script|(named|styled)-content"
)
_WORDS = ("w", "xref", "surname", "given-names")  # TEI and JATS have no space before them
_OF_FEEDS = ("description", "encoded", "summary", "content")
_MARKUP = re.compile(f"{TAG}|{ENTITY}")
_ENTITIES = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}


def read_xml(source: Source) -> Iterator[Document]:
    """No schema says which elements are blocks. Those that stand amid text are taken not to be."""
    paragraphs = Paragraphs()
    pending: list[tuple[Element, bool] | str | None] = [(e, False) for e in elements(source)]
    while pending:
        item = pending.pop()
        if not isinstance(item, tuple):
            paragraphs.end() if item is None else paragraphs.add(item)
            continue
        element, in_text = item
        tag, texts = local_name(element), [element.text or "", *(c.tail or "" for c in element)]
        is_of_a_page = "w3.org" in element.tag or element.get("type", "").startswith("text/")
        if tag == "tex-math" or (tag in ("script", "style") and is_of_a_page):
            continue
        if _MARKUP.search(texts[0]):
            if (tag in _OF_FEEDS or element.get("type") == "html") and not len(element):
                from tfmd.formats.texts.web_page import add_html, parse, unshown

                add_html(paragraphs, root := parse(texts[0]), unshown(root, source).__contains__)
                continue
            source.notice(f"the text in <{tag}> holds markup, which is read as it stands")
        if tag in ("br", "break", "lb"):
            paragraphs.add("\n", keeps_lines=True)
        elif tag in _BLOCKS or not (in_text or _STYLES.fullmatch(tag)):
            paragraphs.end()
            pending.append(None)
            in_text = False
        else:
            in_text = True
        in_text = in_text or tag in _PARAGRAPHS or any(map(str.strip, texts))
        in_text = in_text or any(local_name(child) == "w" for child in element)
        paragraphs.add(APART * (tag in _WORDS) + texts[0])
        for child, tail in zip(reversed(element), reversed(texts), strict=False):
            pending += [tail, (child, in_text)]
    paragraphs.end()
    yield as_chosen("\n\n".join(paragraphs.done), source.default_key(0), source.choices)


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class _Elements(TreeBuilder):
    """Hands over each finished element of one name, or else the root."""

    def __init__(self, wanted: str | None) -> None:
        super().__init__()
        self.finished: list[Element] = []
        self._wanted = wanted
        self._open: list[Element] = []

    def start(self, tag: Any, attributes: Any, /) -> Element:
        if len(self._open) > MAX_NESTING:
            raise too_deep()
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

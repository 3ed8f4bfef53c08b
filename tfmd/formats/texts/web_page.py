"""The text of an HTML page as a browser shows it, with a blank line between its blocks."""

import html
import re
from collections.abc import Callable, Container, Iterator
from contextlib import suppress

import turbohtml
from turbohtml import Element, Text, cssom

from tfmd.document import Document
from tfmd.formats.source import Source, ending_of
from tfmd.formats.texts import gutenberg
from tfmd.formats.texts.paragraphs import APART, Paragraphs, too_deep
from tfmd.formats.texts.text import as_chosen
from tfmd.limits import MAX_NESTING

_BLOCKS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "  # noqa: SIM905
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu "
    "nav ol option p pre section select summary table td textarea th title tr ul".split()
)
_NO_TEXT = "script, style, template, noscript, svg, iframe, noembed, noframes, rt, rp, datalist"
_HIDDEN = "[hidden]:not([hidden=until-found]), dialog:not([open])"
_IS_XHTML = re.compile(r"\s*<\?xml|(?s:.*?)<html\b[^<>]*www\.w3\.org/1999/xhtml")
_ONLY_XML = re.compile(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(?!br\b)([\w:-]++)[^<>]*+(?<=/)>")


def add_html(paragraphs: Paragraphs, root: Element, is_left_out: Callable[[Element], bool]) -> None:
    pending: list[tuple[object, bool, int]] = [(None, False, 0), (root, False, 0)]
    while pending:
        node, in_pre, depth = pending.pop()
        if isinstance(node, Text):
            paragraphs.add(node.text, in_pre)
        elif node is None:
            paragraphs.end()
        elif isinstance(node, Element) and is_left_out(node):
            if depth > MAX_NESTING:  # the parser has put its content beside it, as browsers do
                raise too_deep()
        elif isinstance(node, Element):
            if node.tag in _BLOCKS:
                paragraphs.end()
                pending.append((None, False, 0))
            paragraphs.add("\n" * (node.tag == "br") or APART * _stands_apart(node), True)
            in_pre = in_pre or node.tag == "pre"
            pending += ((child, in_pre, depth + 1) for child in reversed(node.children))


def _stands_apart(link: Element) -> bool:
    """A menu's next item, or a citation."""
    before = link.tag == "a" and (link.previous_sibling or link.parent)
    return isinstance(before, Element) and before.tag in ("a", "sup") and bool(link.text)


def parse(text: str, is_xhtml: bool = False) -> Element:
    """What only XML can say is first put as HTML, so a page with a slip is still read."""
    if is_xhtml or _IS_XHTML.match(text[:2000]):
        text = re.sub(r"\A([^\[]{0,300}<!DOCTYPE[^>\[]*+)\[[^\]]*+\]", r"\1", text)
        text = _ONLY_XML.sub(lambda m: f"{m[0]}</{m[2]}>" if m[2] else html.escape(m[1]), text)
    root = turbohtml.parse(text, positions=False, scripting=True).root
    assert root is not None
    return root


def unshown(root: Element, source: Source, spared: Container[Element] = ()) -> set[Element]:
    """Scripts and the like, and what the page's attributes or its own style sheets hide."""
    styled = set(root.select("[style]"))
    for sheet in root.select("style"):
        for rule in cssom.StyleSheet(sheet.text).rules:
            if _hides(rule.style):
                with suppress(turbohtml.SelectorSyntaxError):
                    styled.update(root.select(rule.selector_text))
    hidden = {e for e in styled if _hides(cssom.computed_style(e))}.union(root.select(_HIDDEN))
    # A page that hides all of itself has a script that shows it.
    hidden = {e for e in hidden if e.tag not in ("html", "body") and e not in spared}
    outermost = (e for e in hidden if hidden.isdisjoint(e.ancestors))
    source.left_out["hidden elements"] += sum(bool(e.text.strip()) for e in outermost)
    return hidden.union(root.select(_NO_TEXT))


def _hides(style: cssom.StyleDeclaration | cssom.ComputedStyle) -> bool:
    values = ((style.get(name) or "").lower() for name in ("display", "visibility"))
    return any(value in ("none", "hidden") for value in values)


def read(source: Source) -> Iterator[Document]:
    paragraphs, root = Paragraphs(), parse(source.text, ending_of(source.name) == ".xhtml")
    add_html(paragraphs, root, unshown(root, source).__contains__)
    text = "\n\n".join(paragraphs.done)
    yield as_chosen(gutenberg.blanked(text, source).strip(), source.default_key(0), source.choices)

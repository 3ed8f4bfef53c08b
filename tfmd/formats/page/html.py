"""One self-contained page that shows mentions. This puts its parts together with the data."""

import html
import io
import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from tfmd.document import Document, Mention, Span
from tfmd.formats.page.wrapping import is_wrapped, wrapping_width
from tfmd.formats.sink import Sink
from tfmd.languages.english.marks import is_mark

_PARAGRAPH_END = re.compile(r"(?:\r\n|\r(?!\n)|\n)\s*[\r\n]")
_PART = re.compile(rb"/\*([\w/]+\.(?:css|js))\*/")
_BLOCK_CHARACTERS = 3000  # a change to one mark draws its whole block again


def write(documents: Iterable[Document], sink: Sink, threshold: float = 0.0) -> None:
    """`threshold` is where the page's slider starts."""
    before, after = _template().split(b"/*DATA*/")
    sink.stream.write(before + b'{"threshold": %a, "documents": [' % float(threshold))
    for index, document in enumerate(documents):
        record = {
            "key": document.doc_key,
            "compared": document.gold is not None,
            "entities": _entities(document),
            "blocks": list(_blocks(document.with_text())),
        }
        # With no "<" in it, no text can end the script element.
        data = json.dumps(record, separators=(",", ":")).replace("<", "\\u003c")
        sink.stream.write(b"," * bool(index) + data.encode())
    sink.stream.write(b"]}" + after)


def frame(document: Document) -> str:
    """The page as an element that a notebook can hold, apart from the notebook's own styles."""
    page = io.BytesIO()
    write([document], Sink(page))
    lines = len((document.with_text().text or "").splitlines())
    controls = 380 if _is_linked(document) else 160
    height = min(600, controls + 40 * lines + 3 * document.token_count)
    return (
        f'<iframe sandbox="allow-scripts" style="width: 100%; height: {height}px; border: 0" '
        f'title="Mentions" srcdoc="{html.escape(page.getvalue().decode())}"></iframe>'
    )


@cache
def _template() -> bytes:
    folder = files(__package__)
    page = (folder / "page.html").read_bytes()
    return _PART.sub(lambda name: (folder / name[1].decode()).read_bytes(), page)


def _is_linked(document: Document) -> bool:
    """A linker that finds no chain still leaves each mention's kind."""
    linked = document.chains or (document.clusters and any(m.kind for m in document.mentions))
    return bool(linked) and document.has_own_chains


def _entities(document: Document) -> list[list[Any]]:
    entities = document.entities if _is_linked(document) else []
    return [[e.id, e.name, e.label or "", e.other_names, e.pronouns] for e in entities]


def _blocks(document: Document) -> Iterator[dict[str, Any]]:
    """Cut the text between mentions. A mark's place is counted from its block's start."""
    text = document.text or ""
    marks = sorted(_marks(document), key=lambda mark: (mark[0], -mark[1]))
    cuts = _cuts(document, marks)
    blocks: list[list[list[Any]]] = [[] for _ in cuts]
    for start, end, *rest in marks:
        index = bisect_right(cuts, start) - 1
        blocks[index].append([start - cuts[index], end - cuts[index], *rest])
    width = wrapping_width(_PARAGRAPH_END.split(text))
    speeches = _speeches(document, cuts)
    for (first, stop), block_marks in zip(pairwise([*cuts, len(text)]), blocks, strict=True):
        block = {"text": text[first:stop], "marks": block_marks}
        block |= {"speeches": speeches[first]} if first in speeches else {}
        yield block | {"wrapped": True} if is_wrapped(text, first, stop, width) else block


def _speeches(document: Document, cuts: list[int]) -> dict[int, list[list[Any]]]:
    """By their block's start, `[start, name, speaker, addressee, score]`, once for each speech."""
    text, found = document.text or "", dict[int, list[list[Any]]]()
    for q in document.quotations:
        start = q.start_char or 0
        first = cuts[bisect_right(cuts, start) - 1]
        start -= start > first and is_mark(text[start - 1])
        people = [q.speaker_name, q.speaker and q.speaker.id, q.addressee and q.addressee.id]
        if found.setdefault(first, [])[-1:] == [] or found[first][-1][1:4] != people:
            found[first].append([start - first, *people, _cut(q.score)])
    return found


def _marks(document: Document) -> Iterator[list[Any]]:
    """A mark for each span, however many labels it has, since that is what the scorer counts.

    It is `[start, end, [[label, score], ...], gold labels, kind, entity, singleton probability]`.
    """
    found = _by_span(document.mentions)
    gold = _by_span(document.with_mentions(document.gold or []).mentions)
    entity_of = document.entity_numbers() if _is_linked(document) else {}
    for span, (first, *_) in (gold | found).items():
        mark = [
            first.start_char,
            first.end_char,
            [[mention.label or "", _cut(mention.score)] for mention in found.get(span, [])],
            [mention.label or "" for mention in gold[span]] if span in gold else None,
            first.kind,
            entity_of.get(span),
            _cut(first.singleton_probability) if span in found else None,
        ]
        while mark[-1] is None:
            mark.pop()
        yield mark


def _by_span(mentions: Iterable[Mention]) -> dict[Span, list[Mention]]:
    grouped = defaultdict(list)
    for mention in mentions:
        grouped[mention.span].append(mention)
    return dict(grouped)


def _cut(score: float | None) -> float | None:
    """Cut, not rounded, so that it stays on its side of any threshold with up to six decimals."""
    if score is None or not 0 <= score <= 1:
        return None
    rounded = round(score, 6)
    return rounded if rounded <= score else round(rounded - 1e-6, 6)


def _cuts(document: Document, marks: list[list[Any]]) -> list[int]:
    """Start a block at each paragraph, and at a sentence where a paragraph is very long."""
    paragraphs = {found.end() for found in _PARAGRAPH_END.finditer(document.text or "")}
    firsts = (first for first in document.sentence_starts if first < len(document.token_starts))
    sentences = {document.token_starts[first] for first in firsts}
    cuts, covered, seen = [0], 0, 0
    for place in sorted(paragraphs | sentences):
        while seen < len(marks) and marks[seen][0] < place:
            covered, seen = max(covered, marks[seen][1]), seen + 1
        if covered <= place and (place in paragraphs or place - cuts[-1] > _BLOCK_CHARACTERS):
            cuts.append(place)
    return cuts

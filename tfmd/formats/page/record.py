"""What the page's script is told about one document. `scripts/data.js` reads it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tfmd.document import Document, Entity, Mention, Span
from tfmd.document.entities import wording_of
from tfmd.document.mention import NAME, PRONOUN
from tfmd.document.network import network_of
from tfmd.document.turns import turns_of
from tfmd.formats.page.wrapping import is_wrapped, wrapping_width
from tfmd.languages.english.marks import is_mark

_PARAGRAPH_END = re.compile(r"(?:\r\n|\r(?!\n)|\n)\s*[\r\n]")
_BLOCK_CHARACTERS = 3000  # a change to one mark draws its whole block again


def record_of(document: Document, threshold: float) -> dict[str, Any]:
    whole = document.with_text()
    sure = without_unsure(whole, threshold)
    entities = sure.entities if is_linked(sure) else []
    turns, speeches = _turns(sure)
    return {
        "key": document.doc_key,
        "compared": document.gold is not None,
        "entities": [
            [e.id, e.name, e.label or "", e.other_names, e.pronouns, e.is_named] for e in entities
        ],
        "turns": turns,
        "sections": [[s.start_char, s.title or f"{s.kind} {s.number}"] for s in whole.sections],
        "network": _network(sure) if entities else None,
        "blocks": list(_blocks(whole, entities, speeches)),
    }


def without_unsure(document: Document, threshold: float) -> Document:
    """As it is without what only the slider brings in, and so with the tables' entity numbers."""
    if document.unfiltered:
        document = replace(document, unfiltered=without_unsure(document.unfiltered, threshold))
    linked = document.linked_spans if document.has_own_chains else set()
    kept = [m for m in document.mentions if (m.score or 1) >= threshold or m.span in linked]
    if len(kept) == len(document.mentions):
        return document
    gone = {m.span for m in document.mentions}.difference(m.span for m in kept)
    staying = {span for cluster in document.clusters for span in cluster} - gone
    return replace(document, mentions=kept, clusters=document.clusters_among(staying))


def is_linked(document: Document) -> bool:
    """A linker that finds no chain still leaves each mention's kind."""
    linked = document.chains or (document.clusters and any(m.kind for m in document.mentions))
    return bool(linked) and document.has_own_chains


def _turns(document: Document) -> tuple[list[list[Any]], list[tuple[int, int]]]:
    """Each `[start, end, name, speaker, addressee, score]`, and each quotation's start and turn."""
    quotations, turns, speeches = document.quotations, [], []
    said = document.voices.speeches if document.voices else []
    for number, places in enumerate(turns_of(document, said)):
        first, last = quotations[places[0]], quotations[places[-1]]
        people = first.speaker and first.speaker.id, first.addressee and first.addressee.id
        name = None if first.speaker else first.speaker_name
        turns.append([first.start_char, last.end_char, name, *people, _cut(first.score)])
        speeches += [(quotations[place].start_char or 0, number) for place in places]
    return turns, speeches


def _network(document: Document) -> dict[str, Any]:
    network = network_of(document)
    return {
        "nodes": [[node.id, node.name] for node in network.nodes],
        "edges": [
            [e.kind, e.source.id, e.target.id, [[p.start_char, p.end_char] for p in e.passages]]
            for e in network.edges
        ],
    }


def _blocks(
    document: Document, entities: list[Entity], speeches: list[tuple[int, int]]
) -> Iterator[dict[str, Any]]:
    """Cut the text between mentions. A mark's place is counted from its block's start."""
    text = document.text or ""
    marks = sorted(_marks(document, entities), key=lambda mark: (mark[0], -mark[1]))
    cuts = _cuts(document, marks)
    blocks: list[list[list[Any]]] = [[] for _ in cuts]
    for start, end, *rest in marks:
        index = bisect_right(cuts, start) - 1
        blocks[index].append([start - cuts[index], end - cuts[index], *rest])
    width = wrapping_width(_PARAGRAPH_END.split(text))
    labels = _labels(text, speeches, cuts)
    for (first, stop), block_marks in zip(pairwise([*cuts, len(text)]), blocks, strict=True):
        block = {"text": text[first:stop], "marks": block_marks}
        block |= {"speeches": labels[first]} if first in labels else {}
        yield block | {"wrapped": True} if is_wrapped(text, first, stop, width) else block


def _labels(
    text: str, speeches: list[tuple[int, int]], cuts: list[int]
) -> dict[int, list[tuple[int, int]]]:
    """By their block's start, where each turn's label stands in it, and the turn."""
    found = defaultdict[int, dict[int, int]](dict)
    for start, turn in speeches:
        first = cuts[bisect_right(cuts, start) - 1]
        found[first].setdefault(turn, start - first - (start > first and is_mark(text[start - 1])))
    return {first: [(at, turn) for turn, at in own.items()] for first, own in found.items()}


def _marks(document: Document, entities: list[Entity]) -> Iterator[list[Any]]:
    """A mark for each span, however many labels it has, since that is what the scorer counts.

    It is `[start, end, [[label, score], ...], gold labels, kind, entity, link score, wording,
    singleton probability]`.
    """
    found, tokens = _by_span(document.mentions), document.tokens
    gold = _by_span(document.with_mentions(document.gold or []).mentions)
    entity_of = {mention.span: entity for entity in entities for mention in entity.mentions}
    for span, (first, *_) in (gold | found).items():
        entity = entity_of.get(span)
        mark = [
            first.start_char,
            first.end_char,
            [[mention.label or "", _cut(mention.score)] for mention in found.get(span, [])],
            [mention.label or "" for mention in gold[span]] if span in gold else None,
            first.kind,
            entity and entity.id,
            entity and _cut(first.link_score),
            entity and _wording(first, entity, document, tokens),
            _cut(first.singleton_probability) if span in found else None,
        ]
        while mark[-1] is None:
            mark.pop()
        yield mark


def _wording(
    mention: Mention, entity: Entity, document: Document, tokens: list[str]
) -> list[Any] | None:
    """Whether it is a name, and what a correction calls it if that is not its text."""
    kind, words = wording_of(mention, entity.label, document, tokens)
    return None if kind == PRONOUN else [int(kind == NAME), *[words] * (words != mention.text)]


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

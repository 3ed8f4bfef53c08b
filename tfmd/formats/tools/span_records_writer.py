"""Writes the JSON lines that doccano and Prodigy import."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

from tfmd.document import Document, Mention
from tfmd.document.mention import outermost_first
from tfmd.document.offsets import Utf16, token_places
from tfmd.formats.fields import set_aside, users_fields
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.tools.standoff import NO_LABEL

_OVERLAPS = "overlaps of mentions, unless the project is made with 'Allow overlapping spans'"
_OF_PRODIGY = ("doc_key", "text", "tokens", "spans", "relations", "answer")


def write_doccano(documents: Iterable[Document], sink: Sink) -> None:
    """doccano counts as a browser does. It exports a record's other keys, so `offsets` too."""
    for document in map(Document.with_text, documents):
        units, mentions = Utf16(document.text or "").units, outermost_first(document.mentions)
        labels = [
            [units(m.start_char or 0), units(m.end_char or 0), m.label or NO_LABEL]
            for m in mentions
        ]
        places = sorted((m.start, m.end) for m in mentions)
        sink.lost[_OVERLAPS] += sum(b[0] <= a[1] for a, b in pairwise(places))
        record = {"doc_key": document.doc_key, "text": document.text, "label": labels}
        record["offsets"] = "utf-16"
        sink.write_lines(to_json(record | _others(document, record)))


def write_prodigy(documents: Iterable[Document], sink: Sink) -> None:
    for document in map(Document.with_text, documents):
        text, mentions = document.text or "", outermost_first(document.mentions)
        tokens = [
            {"text": text[a:b], "start": a, "end": b, "id": n, "ws": text[b : b + 1].isspace()}
            for n, (a, b) in enumerate(token_places(document))
        ]
        record: dict[str, Any] = {"doc_key": document.doc_key, "text": text, "tokens": tokens}
        record["spans"] = list(map(_span, mentions))
        by_span = {mention.span: mention for mention in mentions}
        linked = (pair for chain in sink.chains(document) for pair in pairwise(chain))
        if relations := [_relation(by_span[a], by_span[b]) for a, b in linked]:
            record["relations"] = relations
        sink.write_lines(to_json(record | _others(document, _OF_PRODIGY)))


def _others(document: Document, ours: Collection[str]) -> dict[str, Any]:
    """An empty list under one of our keys is from a record that had no annotations."""
    fields = users_fields(document).items()
    return set_aside({name: v for name, v in fields if name not in ours or v != []}, ours)


def _span(mention: Mention) -> dict[str, Any]:
    span = {"start": mention.start_char, "end": mention.end_char}
    span |= {"token_start": mention.start, "token_end": mention.end}
    scored = {} if mention.score is None else {"score": mention.score}
    return {**span, "label": mention.label or NO_LABEL, **scored}


def _relation(earlier: Mention, later: Mention) -> dict[str, Any]:
    spans = {"head_span": _span(earlier), "child_span": _span(later)}
    return {"head": earlier.end, "child": later.end, **spans, "label": "COREF"}

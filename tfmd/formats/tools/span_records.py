"""Reads the spans that doccano, Prodigy and their like give by character in a JSON record."""

from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.json_values import to_json
from tfmd.formats.source import EVERYONE, Source
from tfmd.formats.texts.text import require_unicode
from tfmd.formats.tools.standoff import Mark, QuotedText, annotate, is_coreference

SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations", "input_mentions")
_EDGES = (("start_char", "end_char"), ("start_offset", "end_offset"), ("start", "end"))
_WHO = ("_annotator_id", "_session_id", "username")


def is_wanted(source: Source, record: dict[str, Any]) -> bool:
    """Prodigy also exports what was turned down, and every annotator's work in one file."""
    who = next((record[key] for key in _WHO if isinstance(record.get(key), str)), None)
    is_annotated = any(key in record for key in ("_task_hash", "_input_hash", *SPAN_KEYS))
    if who and is_annotated:
        source.annotators.add(who)
        source.annotator = who
        wanted = source.choices.annotator
        if wanted not in (None, EVERYONE, who) and not who.endswith(f"-{wanted}"):  # DATASET-NAME
            return False
        if not wanted and len(source.annotators) > 1:
            source.notice(
                "it holds several annotators' work, all of which is read; --annotator picks one's"
            )
    if is_annotated and record.get("answer") in ("reject", "ignore"):
        source.left_out["tasks that were rejected or ignored"] += 1
        return False
    return True


def with_spans(source: Source, document: Document) -> Document:
    """Make mentions of the spans in its `extra`. A key that holds anything else stays there."""
    extra = document.extra
    key = next((key for key in SPAN_KEYS if _are_spans(key, extra.get(key))), None)
    if key == "spans" or (key is None and extra.get("spans") == []):
        extra.pop("tokens", None)  # Prodigy's, which are not those that the document gets
    if key is None:
        return document
    text, scored = QuotedText(document.text or ""), "answer" not in extra
    items = [item for item in extra.pop(key) if not _is_rejected(item)]
    marks = [_mark(item, text, scored) for item in items]
    names = {str(i["id"]): m.name for i, m in zip(items, marks, strict=True) if "id" in i}
    relations = extra.get("relations")
    links = []
    if isinstance(relations, list) and all(isinstance(relation, dict) for relation in relations):
        for relation in extra.pop("relations"):
            if is_coreference(str(relation.get("type") or relation.get("label") or "")):
                links.append(_ends(relation, names))
            else:
                source.left_out["relations other than coreference"] += 1
    return annotate(source, document, marks, links)


def _are_spans(key: str, value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    if key == "input_mentions":  # Twitter's have a start and an end too
        return isinstance(value[0], dict) and "start_char" in value[0]
    if isinstance(value[0], dict):
        return any(start in value[0] and end in value[0] for start, end in _EDGES)
    first = value[0] if isinstance(value[0], list) else []
    return [type(item) for item in first[:3]] == [int, int, str]


def _is_rejected(item: Any) -> bool:
    return isinstance(item, dict) and item.get("answer") in ("reject", "ignore")


def _mark(item: Any, text: QuotedText, scored: bool) -> Mark:
    span = dict(zip(("start", "end", "label"), item, strict=False)) if type(item) is list else item
    edges: list[Any] = (
        [[span.get(a), span.get(b)] for a, b in _EDGES] if isinstance(span, dict) else []
    )
    given = next((pair for pair in edges if list(map(type, pair)) == [int, int]), None)
    if given is None:
        raise TfmdError(f'{to_json(item)[:40]} is no span; write [0, 3, "person"]')
    quoted = span.get("text")
    start, end = text.locate(given, quoted if isinstance(quoted, str) else None)
    label = next((str(span[k]) for k in ("label", "type") if span.get(k) is not None), None)
    require_unicode(label or "", "a label")
    score = span.get("score") if scored and type(span.get("score")) in (int, float) else None
    return Mark(f"{given[0]}-{given[1]}", start, end, label or None, score)


def _ends(relation: dict[str, Any], names: dict[str, str]) -> list[str]:
    """Prodigy repeats the two spans, and doccano gives their ids."""
    spans = relation.get("head_span"), relation.get("child_span")
    if all(isinstance(span, dict) for span in spans):
        return [f"{span.get('start')}-{span.get('end')}" for span in spans if span]
    return [names.get(str(relation.get(key)), "") for key in ("from_id", "to_id")]

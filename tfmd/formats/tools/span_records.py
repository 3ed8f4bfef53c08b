"""Reads the spans that doccano, Prodigy and their like give by character in a JSON record."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import Any

from tfmd.document import Document
from tfmd.document.offsets import Utf16
from tfmd.errors import TfmdError, suggest
from tfmd.formats.fields import SPAN_KEYS, is_task
from tfmd.formats.json_values import records, to_json
from tfmd.formats.source import Source
from tfmd.formats.texts.text import require_unicode
from tfmd.formats.tools.standoff import Mark, QuotedText, annotate, is_coreference

_EDGES = (("start_char", "end_char"), ("start_offset", "end_offset"), ("start", "end"))
_IN_A_WORD = re.compile(r"[\w\u0300-\u036f]{2}|.[\u200d\ufe0f🏻-🏿]|\u200d.")
_SELF_EVIDENT = ("text", "token_start", "start_char")
_UNITS = ("characters", "utf-16")
_WHO = ("_annotator_id", "_session_id", "username")


def annotators(source: Source) -> Iterator[str]:
    return filter(None, (_annotator(r) for _, r in records(source) if isinstance(r, dict)))


def full_name(title: str, wanted: str, known: Collection[str]) -> str:
    """Prodigy calls a person `DATASET-NAME`."""
    names = [wanted] if wanted in known else sorted(n for n in known if n.endswith(f"-{wanted}"))
    if names[1:]:
        raise TfmdError(
            f"{title}: '{wanted}' may be {' or '.join(names)}; give --annotator one of them"
        )
    return names[0] if names else wanted


def _annotator(record: dict[str, Any]) -> str | None:
    names = (record[key] for key in _WHO if isinstance(record.get(key), str))
    return next(names, None) if is_task(record) else None


def is_wanted(source: Source, record: dict[str, Any]) -> bool:
    """Prodigy also exports what was turned down, and every annotator's work in one file."""
    if who := _annotator(record):
        source.annotators.add(who)
        source.annotator = who
        if who not in (source.choices.annotators or [who]):
            return False
        if not source.choices.annotator and len(source.annotators) > 1:
            source.notice(
                "it holds several annotators' work, all of which is read; --annotator picks one's"
            )
    is_left_out = is_task(record) and _is_rejected(record) and not source.choices.unannotated
    source.left_out["tasks that were rejected or ignored"] += is_left_out
    return not is_left_out


def with_spans(source: Source, document: Document) -> Document:
    """Make mentions of the spans in its `extra`. A key that holds anything else stays there."""
    extra = document.extra
    stated = extra.pop("offsets") if extra.get("offsets") in _UNITS else None
    key = next((key for key in SPAN_KEYS if _are_spans(key, extra.get(key))), None)
    if key == "spans" or (key is None and extra.get("spans") == []):
        extra.pop("tokens", None)  # Prodigy's, which are not those that the document gets
    given: Any = extra.get("relations")
    are_objects = isinstance(given, list) and all(isinstance(item, dict) for item in given)
    if _is_rejected(extra) or not (key or (are_objects and any("head_span" in r for r in given))):
        return document
    relations = extra.pop("relations") if are_objects else []
    same = [r for r in relations if is_coreference(str(r.get("type") or r.get("label") or ""))]
    source.left_out["relations other than coreference"] += len(relations) - len(same)
    spans = [_span(item) for item in (extra.pop(key) if key else []) if not _is_rejected(item)]
    ends = [[_span(r[end]) for end in ("head_span", "child_span") if r.get(end)] for r in same]
    names = {str(span["id"]): str(span["edges"]) for span in spans if "id" in span}
    links = [  # Prodigy repeats the two spans, and doccano gives their ids.
        [str(end["edges"]) for end in pair]
        or [names.get(str(r.get(k)), "") for k in ("from_id", "to_id")]
        for r, pair in zip(same, ends, strict=True)
    ]
    text, linked = QuotedText(document.text or ""), list(chain(*ends))
    unit = source.choices.offsets or stated or _fitting_unit(source, text.text, spans + linked)
    if unit not in _UNITS:
        raise TfmdError(f"--offsets cannot be '{unit}'; {suggest(unit, _UNITS)}")
    at = Utf16(text.text).character if unit == "utf-16" else int
    marks = [_mark(span, text, at, "answer" not in extra) for span in spans + linked]
    return annotate(source, document, marks[: len(spans)], links, marks[len(spans) :])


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


def _span(item: Any) -> dict[str, Any]:
    span = dict(zip(("start", "end", "label"), item, strict=False)) if type(item) is list else item
    for start, end in _EDGES if isinstance(span, dict) else ():
        if type(span.get(start)) is type(span.get(end)) is int:
            return {**span, "edges": (span[start], span[end])}
    raise TfmdError(f'{to_json(item)[:40]} is no span; write [0, 3, "person"]')


def _fitting_unit(source: Source, text: str, spans: list[Any]) -> str:
    """A browser counts an emoji as two. A span that quotes its words or tokens shows its own."""
    bare = [span["edges"] for span in spans if not any(map(span.__contains__, _SELF_EVIDENT))]
    at = Utf16(text).character
    places = {"characters": bare, "utf-16": [(at(start), at(end)) for start, end in bare]}
    if places["utf-16"] == bare:
        return "characters"
    inside = [name for name in places if all(end <= len(text) for _, end in places[name])]
    fitting = [name for name in inside if all(_are_words(text, *p) for p in places[name])] or inside
    if fitting[1:]:
        raise TfmdError(
            "its spans differ by whether an emoji counts as one or two; say which with "
            "--offsets characters, or for doccano's own with --offsets utf-16"
        )
    if fitting == ["utf-16"]:
        source.notice("spans are counted in UTF-16 units where only that fits the words")
    return fitting[0] if fitting else "characters"


def _are_words(text: str, start: int, end: int) -> bool:
    cuts_a_word = any(at and _IN_A_WORD.match(text, at - 1) for at in (start, end))
    return not cuts_a_word and text[start:end] == text[start:end].strip() != ""


def _mark(span: dict[str, Any], text: QuotedText, at: Callable[[int], int], scored: bool) -> Mark:
    quoted = span["text"] if isinstance(span.get("text"), str) else None
    start, end = text.locate([edge if quoted else at(edge) for edge in span["edges"]], quoted)
    label = next((str(span[k]) for k in ("label", "type") if span.get(k) is not None), None)
    require_unicode(label or "", "a label")
    score = span.get("score") if scored and type(span.get("score")) in (int, float) else None
    return Mark(str(span["edges"]), start, end, label or None, score)

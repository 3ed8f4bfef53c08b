"""JSON records that stand inside an object, as in `{"data": [...]}` or `{"docs": {"a": {...}}}`."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from tfmd.errors import suggest
from tfmd.formats.fields import is_task
from tfmd.formats.json_values import records
from tfmd.formats.source import Source
from tfmd.formats.tables.table import find_column, has_words

_SENTENCE = re.compile(r"[.!?。]\W?\Z|\S\s+\S+\s+\S+\s+\S")
_ITSELF, _DEEPEST = ".", 9


def unwrapped(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield the file's records with their lines. Its first value shows whether they are wrapped."""
    values, key = records(source), source.choices.records
    first = list(islice(values, 1))
    line, outer = first[0] if first and isinstance(first[0][1], dict) else (0, {})
    if not (key or "sentences" in outer or find_column(source.choices.text_column or "\0", outer)):
        keys, are_likelier = _rivals(outer)
        if are_likelier:
            key, is_open = keys[0], bool(keys[1:] or (_claim(outer) and next(values, None)))
        else:  # One of many records is no wrapper. A pipe may send more only after an answer.
            yield from [first.pop()] if source.is_pipe and first else []
            first += (later := list(islice(values, 1 if keys else 0)))
            is_open = bool(keys and not later)
        if is_open:
            raise source.error(
                line,
                f"the documents may be the records under '{keys[0]}'; choose with "
                f"--records {' or '.join(keys[:5])}, or for the outer object with --text-column",
            )
    for line, value in chain(first, values):
        if not key:
            yield line, value
        elif key in (found := dict(_collections(value))):
            others = 0 if key == _ITSELF else len(value) - 1
            source.left_out[f"keys beside the records under '{key}'"] += others
            yield from ((line, record) for record in _records(found[key]))
        else:
            raise source.error(
                line, f"there is no list '{key}' for --records; {suggest(key, found)}"
            )


def _rivals(outer: dict[str, Any]) -> tuple[list[str], bool]:
    """The keys that may hold the documents, and whether one is likelier than the object itself."""
    found, own, text = dict(_collections(outer)), _claim(outer), find_column("text", outer)
    claims = {
        name: max((_claim(item, text and str(outer[text])) for item in _items(value)), default=0)
        for name, value in found.items()
        if isinstance(value, list) or all(isinstance(item, dict) for item in value.values())
    }
    keys = [name for name, claim in claims.items() if claim >= max(own, 1)]
    if not (keys or text or is_task(outer)):  # there may be no records, or some of another shape
        keys = [n for n, v in found.items() if not v or _sureness(_strings(v)) >= max(own, 1)]
    return keys, any(claim > own for claim in claims.values())


def _collections(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The lists and objects in an object. Those in an inner one are named like `result.items`."""
    is_keyed = isinstance(value, dict) and value and all(map(_is_record, value.values()))
    if is_keyed or (name and isinstance(value, list | dict)):
        yield name or _ITSELF, value
    if isinstance(value, dict) and not is_keyed and name.count(".") < _DEEPEST:
        for key, item in value.items():
            yield from _collections(item, f"{name}.{key}" if name else key)


def _records(found: Any) -> Iterator[dict[str, Any]]:
    found = [found] if _is_record(found) else found
    for key, item in found.items() if isinstance(found, dict) else ((None, i) for i in found):
        record = {"text": item} if isinstance(item, str) else item
        yield {"doc_key": key} | record if key and isinstance(record, dict) else record


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and bool("sentences" in value or find_column("text", value))


def _items(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _strings(value: Any, depth: int = _DEEPEST) -> list[Any]:
    inner = (found for item in _items(value) if depth for found in _strings(item, depth - 1))
    return [value] if isinstance(value, str) else list(inner)


def _claim(record: Any, outer_text: str | None = None) -> int:
    """How surely it is a document: 0 without words, 1 with a few, 2 with a sentence or a `text`."""
    if not isinstance(record, dict):
        return 2 * (outer_text is None and _sureness([record]) == 2)
    text = record.get(find_column("text", record))
    if outer_text is not None:  # tokens, spans and segments only repeat parts of it
        return 2 * (
            has_words(text) and "start" not in record and str(text).strip() not in outer_text
        )
    return 2 if _is_record(record) else _sureness(record.values())


def _sureness(cells: Any) -> int:
    return max((1 + bool(_SENTENCE.search(cell)) for cell in cells if has_words(cell)), default=0)

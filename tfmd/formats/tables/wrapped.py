"""JSON records that stand in a list inside an object, as in `{"data": [...]}`."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from tfmd.errors import suggest
from tfmd.formats.json_values import records
from tfmd.formats.source import Source
from tfmd.formats.tables.table import find_column, has_words

_SENTENCE = re.compile(r"[.!?。]\W?\Z|\S\s+\S+\s+\S+\s+\S")


def unwrapped(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield the file's records with their lines. Its first value shows whether they are wrapped."""
    values, key = records(source), source.choices.records
    first = list(islice(values, 1))
    outer = first[0][1] if first and isinstance(first[0][1], dict) else {}
    if not (key or "sentences" in outer or find_column(source.choices.text_column or "\0", outer)):
        text = find_column("text", outer)
        own = 2 if text else _claim(outer)
        claims = {
            name: max((_claim(item, text and str(outer[text])) for item in items), default=0)
            for name, items in _lists(outer)
        }
        keys = [name for name, claim in claims.items() if claim >= max(own, 1)]
        first += islice(values, 1 if keys else 0)
        key = keys[0] if keys and not (own and first[1:]) else None  # it may be one of many records
        if key and (claims[key] == own or keys[1:]):
            raise source.error(
                first[0][0],
                f"the documents may be the records under '{key}'; choose with "
                f"--records {' or '.join(keys)}, or for the outer object with --text-column",
            )
    for line, value in chain(first, values):
        if not key:
            yield line, value
        elif key in (lists := dict(_lists(value))):
            source.left_out[f"keys beside the records under '{key}'"] += len(value) - 1
            yield from ((line, {"text": r} if isinstance(r, str) else r) for r in lists[key])
        else:
            raise source.error(
                line, f"there is no list '{key}' for --records; {suggest(key, lists)}"
            )


def _lists(outer: Any, above: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Those in an inner object are named like `result.items`."""
    for key, value in outer.items() if isinstance(outer, dict) and above.count(".") < 9 else ():
        yield from (
            [(above + key, value)] if isinstance(value, list) else _lists(value, f"{above}{key}.")
        )


def _claim(record: Any, outer_text: str | None = None) -> int:
    """How surely it is a document: 0 without words, 1 with a few, 2 with a sentence or a `text`."""
    if not isinstance(record, dict):
        return 2 * bool(outer_text is None and has_words(record) and _SENTENCE.search(record))
    text = record.get(find_column("text", record))
    if outer_text is not None:  # tokens, spans and segments only repeat parts of it
        return 2 * (
            has_words(text) and "start" not in record and str(text).strip() not in outer_text
        )
    worded = list(filter(has_words, record.values()))
    is_sure = "sentences" in record or isinstance(text, str) or any(map(_SENTENCE.search, worded))
    return 2 if is_sure else min(1, len(worded))

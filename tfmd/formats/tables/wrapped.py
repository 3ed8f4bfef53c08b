"""JSON records that stand in a list inside an object, as in `{"data": [...]}`."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from tfmd.errors import suggest
from tfmd.formats.json_values import records
from tfmd.formats.source import Source
from tfmd.formats.tables.table import find_column, has_words

_PLACES = {"start", "start_char", "start_offset", "from_id", "head_span"}
_SENTENCE = re.compile(r"[.!?。]\W?\Z|\S\s+\S+\s+\S+\s+\S")


def unwrapped(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield the file's records with their lines. Its first value shows whether they are wrapped."""
    values, key = records(source), source.choices.records
    first = list(islice(values, 1))
    outer = first[0][1] if first and isinstance(first[0][1], dict) else {}
    if not (key or "sentences" in outer or find_column(source.choices.text_column or "\0", outer)):
        own = 2 if find_column("text", outer) else _claim(outer)
        claims = {name: _claim_of_list(items, outer) for name, items in _lists(outer)}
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
            yield from ((line, record) for record in lists[key])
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


def _claim(record: dict[str, Any]) -> int:
    """How surely it is a document: 0 without words, 1 with a few, 2 with a sentence or a `text`."""
    worded = {name: value for name, value in record.items() if has_words(value)}
    is_sure = (
        "sentences" in record or "text" in worded or any(map(_SENTENCE.search, worded.values()))
    )
    return 2 if is_sure else min(1, len(worded))


def _claim_of_list(items: list[Any], outer: dict[str, Any]) -> int:
    """Tokens, spans and segments give places in the outer text, and are no documents."""
    objects = (item for item in items if isinstance(item, dict))
    places = _PLACES if "text" in outer else set()
    return max((_claim(item) for item in objects if not places & item.keys()), default=0)

"""A row per entity, for CSV, TSV and Parquet."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tfmd.document import Document
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import Table, other_columns

COLUMNS: dict[str, type] = {
    "doc_key": str,
    "entity": int,
    "name": str,
    "other_names": str,
    "label": str,
    "mentions": int,
    "names": int,
    "nominals": int,
    "pronouns": int,
    "pronouns_used": str,
    "first_sentence": int,
    "first_token": int,
    "first_char": int,
    "speeches": int,
    "spoken_words": int,
}
Wanted = Callable[[Any], bool]
"""Says of an `Entity` whether it gets a row."""


def entity_table(wanted: Wanted) -> Table:
    return Table(COLUMNS, partial(entity_rows, wanted))


def entity_rows(wanted: Wanted, document: Document, sink: Sink) -> Iterator[dict[str, Any]]:
    """Yield `COLUMNS` and then the user's own, the most mentioned entity first."""
    entities = list(filter(wanted, document.entities))
    sink.lost["documents without such entities"] += not entities
    starts, others = document.sentence_starts, other_columns(document, sink, COLUMNS)
    for entity in entities:
        first = entity.mentions[0]
        names = entity.name, "; ".join(entity.other_names), entity.label
        counts = len(entity.mentions), *entity.kinds.values(), "; ".join(entity.pronouns)
        place = bisect_right(starts, first.start) - 1, first.start, first.start_char
        spoken = (entity.speeches, entity.spoken_words) if document.voices else (None, None)
        cells = document.doc_key, entity.id, *names, *counts, *place, *spoken
        yield dict(zip(COLUMNS, cells, strict=True)) | others

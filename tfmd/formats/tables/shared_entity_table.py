"""A row per named entity of all the documents, for CSV, TSV and Parquet."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfmd.across.joining import SharedEntity
from tfmd.document import Document
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import Summary

COLUMNS: dict[str, type] = {
    "entity": int,
    "name": str,
    "other_names": str,
    "label": str,
    "mentions": int,
    "documents": int,
    "counts": str,
}


def shared_entity_table(
    join: Callable[[Iterable[Document]], Iterable[tuple[int, SharedEntity]]],
) -> Summary:
    """`join` gives the entities with their numbers."""

    def rows(documents: Iterable[Document], sink: Sink) -> Iterator[dict[str, Any]]:
        for number, e in join(documents):
            names = e.name, "; ".join(e.other_names), e.label
            cells = number, *names, e.mentions, len(e.counts), to_json(e.counts)
            yield dict(zip(COLUMNS, cells, strict=True))

    return Summary(COLUMNS, rows)

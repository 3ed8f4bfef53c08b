"""A row per quotation or turn, for CSV, TSV and Parquet."""

from collections.abc import Iterator
from typing import Any

from tfmd.document import Document
from tfmd.document.section import section_cells
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import Table, other_columns

COLUMNS: dict[str, type] = {
    "doc_key": str,
    "speaker": str,
    "addressee": str,
    "text": str,
    "score": float,
    "speaker_entity": int,
    "addressee_entity": int,
    "start": int,
    "end": int,
    "start_char": int,
    "end_char": int,
    "start_time": float,
    "end_time": float,
}


def quotation_rows(document: Document, sink: Sink) -> Iterator[dict[str, Any]]:
    """Yield `COLUMNS`, the chapter or page, and the user's own, in reading order."""
    quotations, others = document.quotations, other_columns(document, sink, COLUMNS)
    sink.lost["documents without quotations"] += not quotations
    for q in quotations:
        people = q.speaker_name, q.addressee and q.addressee.name
        numbers = q.speaker and q.speaker.id, q.addressee and q.addressee.id
        place = q.start, q.end, q.start_char, q.end_char, q.start_time, q.end_time
        cells = document.doc_key, *people, " ".join(q.text.split()), q.score, *numbers, *place
        yield dict(zip(COLUMNS, cells, strict=True)) | section_cells(q.section) | others


QUOTATION_TABLE = Table(COLUMNS, quotation_rows)

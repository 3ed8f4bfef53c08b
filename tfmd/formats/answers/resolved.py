"""Writes texts with their pronouns replaced: as text, as JSON, or as a column of a table."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tfmd.document import Document
from tfmd.document.resolving.replacing import Replacement, Resolved
from tfmd.document.section import section_at, section_cells
from tfmd.errors import printable
from tfmd.formats.fields import set_aside, users_fields
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import Table, other_columns

_OF_A_REPLACEMENT = (
    *("start_char", "end_char", "original", "text"),
    *("resolved_start_char", "resolved_end_char", "score"),
)
_ADDED = ("resolved", "replacements")
_OF_A_PASSAGE = ("doc_key", "passage", "start_char", "end_char", "text", "speakers", *_ADDED)


@dataclass(frozen=True)
class Resolving:
    """`words` is the length of a passage, or `None` for whole documents."""

    min_score: float
    words: int | None = None

    def texts(self, document: Document) -> list[Resolved]:
        if self.words is None:
            return [document.resolved(self.min_score)]
        return document.passages(self.words, self.min_score)

    def records(self, document: Document, sink: Sink) -> Iterator[dict[str, Any]]:
        document = document.with_text()
        before = _passage_cells(document, sink) if self.words else lambda *_: _row(document)
        for number, resolved in enumerate(self.texts(document)):
            replacements = list(map(_record, resolved.replacements))
            added = {"resolved": resolved.text, "replacements": replacements}
            yield before(number, resolved) | added

    @property
    def table(self) -> Table:
        def rows(document: Document, sink: Sink) -> Iterator[dict[str, Any]]:
            for record in self.records(document, sink):
                record["replacements"] = to_json(record["replacements"])
                yield record

        return Table({}, rows)


def write_text(documents: Iterable[Document], sink: Sink, resolving: Resolving) -> None:
    """A blank line stands between two documents. A passage takes one line."""
    for index, document in enumerate(documents):
        texts = [resolved.text for resolved in resolving.texts(document)]
        whole = "\n".join(" ".join(text.split()) for text in texts) if resolving.words else texts[0]
        ending = "" if whole.endswith(("\n", "\r")) else "\n"
        text = "\n" * bool(index) + whole + ending
        sink.stream.write((printable(text, "\n\r\t") if sink.stream.isatty() else text).encode())


def write_records(documents: Iterable[Document], sink: Sink, resolving: Resolving) -> None:
    for document in documents:
        sink.write_lines(*map(to_json, resolving.records(document, sink)))


def _row(document: Document) -> dict[str, Any]:
    """A table's row keeps its columns, with their names and their order."""
    own, row = {"doc_key": document.doc_key, "text": document.text}, document.row
    if row is None:
        return set_aside(own | set_aside(users_fields(document), own), _ADDED)
    own = {"doc_key": document.doc_key, row.text_column: document.text}
    cells = {
        name: document.extra.get(row.keys[name]) if name in row.keys else own[name]
        for name in row.columns
    }
    return set_aside(cells, _ADDED)


def _passage_cells(document: Document, sink: Sink) -> Any:
    others, quotations = other_columns(document, sink, _OF_A_PASSAGE), document.quotations
    starts, ends = ([getattr(q, key) for q in quotations] for key in ("start_char", "end_char"))

    def cells(number: int, passage: Resolved) -> dict[str, Any]:
        first, stop = passage.start_char, passage.end_char
        said = quotations[bisect_right(ends, first) : bisect_left(starts, stop)]
        speakers = "; ".join(dict.fromkeys(filter(None, (q.speaker_name for q in said))))
        own = document.doc_key, number, first, stop, (document.text or "")[first:stop], speakers
        section = section_cells(section_at(document.sections, first))
        return dict(zip(_OF_A_PASSAGE, own, strict=False)) | section | others

    return cells


def _record(replacement: Replacement) -> dict[str, Any]:
    fields = {name: getattr(replacement, name) for name in _OF_A_REPLACEMENT}
    return fields | {"entity": replacement.entity.id}

"""A row per mention: what CSV, TSV, Parquet and a data frame hold."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tfmd.document import Document
from tfmd.document.mention import HEAD, KIND, LINK_SCORE, SINGLETON_PROBABILITY
from tfmd.document.section import section_cells
from tfmd.formats.fields import set_aside, users_fields
from tfmd.formats.sink import Sink
from tfmd.limits import MAX_REPEATED_CHARACTERS

COLUMNS: dict[str, type] = {
    "doc_key": str,
    "sentence": int,
    "start": int,
    "end": int,
    "start_char": int,
    "end_char": int,
    "text": str,
    "label": str,
    "score": float,
    "entity": int,
    "before": str,
    "after": str,
}
OPTIONAL_COLUMNS: dict[str, type] = {
    SINGLETON_PROBABILITY: float,
    HEAD: int,
    "head_text": str,
    KIND: str,
    LINK_SCORE: float,
}
"""They follow where a stage has given them."""
_CONTEXT_TOKENS = 8
_LARGEST_LIST = 1000  # characters; a corpus's parses and tags are longer


class Table(NamedTuple):
    columns: dict[str, type]
    rows: Callable[[Document, Sink], Iterator[dict[str, Any]]]

    def of(self, documents: Iterable[Document], sink: Sink) -> Iterator[dict[str, Any]]:
        return (row for document in documents for row in self.rows(document, sink))


class Summary(NamedTuple):
    """A table whose rows are of all the documents together."""

    columns: dict[str, type]
    of: Callable[[Iterable[Document], Sink], Iterator[dict[str, Any]]]


def mention_rows(document: Document, sink: Sink | None = None) -> Iterator[dict[str, Any]]:
    """Yield `COLUMNS`, any of `OPTIONAL_COLUMNS`, the chapter or page, and the user's own."""
    sink = sink or Sink.nowhere()
    sink.lost["documents without mentions"] += not document.mentions
    tokens, starts = document.tokens, document.sentence_starts
    has_kinds = any(mention.kind for mention in document.mentions)
    ours = [*COLUMNS, *(OPTIONAL_COLUMNS if has_kinds else [SINGLETON_PROBABILITY])]
    entities, others = sink.entity_numbers(document), other_columns(document, sink, ours)
    for m in document.mentions:
        before = " ".join(tokens[max(0, m.start - _CONTEXT_TOKENS) : m.start])
        after = " ".join(tokens[m.end + 1 : m.end + 1 + _CONTEXT_TOKENS])
        place = bisect_right(starts, m.start) - 1, *m.span, m.start_char, m.end_char
        text = _on_one_line(m.text)
        cells = document.doc_key, *place, text, m.label, m.score, entities[m.span], before, after
        row: dict[str, Any] = dict(zip(COLUMNS, cells, strict=True))
        if m.singleton_probability is not None:
            row[SINGLETON_PROBABILITY] = m.singleton_probability
        if has_kinds:
            head_text = None if m.head is None else tokens[m.head]
            row |= {HEAD: m.head, "head_text": head_text, KIND: m.kind, LINK_SCORE: m.link_score}
        yield row | section_cells(m.section) | others


MENTION_TABLE = Table(COLUMNS, mention_rows)


def _on_one_line(text: str) -> str:
    return (
        " ".join(filter(None, map(str.strip, lines))) if (lines := text.splitlines())[1:] else text
    )


def other_columns(document: Document, sink: Sink, ours: Iterable[str]) -> dict[str, Any]:
    """Every row repeats them, so a value as large as the document would make the table square."""
    kept = {}
    for name, value in users_fields(document).items():
        limit = _LARGEST_LIST if isinstance(value, list | dict) else MAX_REPEATED_CHARACTERS
        if len(str(value)) <= limit:
            kept[_encodable(name)] = _encodable(value)
        else:
            sink.lost[f"values of '{_encodable(name)}' too large to repeat in every row"] += 1
    return set_aside(kept, {*ours, *section_cells(next(iter(document.sections), None))})


def _encodable(value: Any) -> Any:
    """JSON can spell half a character, and UTF-8 cannot."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value

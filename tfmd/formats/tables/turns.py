"""A table whose rows are the turns of a transcript, as `--speaker-column` says."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.fields import set_aside
from tfmd.formats.source import Source
from tfmd.formats.tables.table import named_column
from tfmd.formats.texts.transcript import Utterance, seconds, transcript
from tfmd.languages.labels import TIME

_TIMES = ("start_time", "end_time")
_SECONDS = re.compile(rf"{TIME}|\d+(\.\d+)?")


def as_transcripts(source: Source, rows: Iterable[Document]) -> Iterator[Document]:
    """The file is one document. With `--id-column`, each run of rows with one id is."""
    whole = None if source.choices.id_column else source.default_key(0)
    for key, run in groupby(rows, lambda row: whole or row.doc_key):
        yield transcript((_utterance(source, row) for row in run), key, source.choices)


def _utterance(source: Source, row: Document) -> Utterance:
    try:
        name = named_column(source.choices.speaker_column or "", row.extra, "--speaker-column")
    except TfmdError as error:
        raise TfmdError(f"{source.name}: {error}") from None
    if row.mentions or row.text is None:
        raise TfmdError(f"{source.name}: its annotation would be lost; leave out --speaker-column")
    others: dict[str, Any] = {key: value for key, value in row.extra.items() if key != name}
    times = {
        k: seconds(str(others.pop(k))) for k in _TIMES if _SECONDS.fullmatch(str(others.get(k)))
    }
    facts = times | set_aside(others, ("start_char", "end_char", *_TIMES))
    return Utterance("" if row.extra[name] is None else str(row.extra[name]), row.text, facts)

"""From a column's values to each row's mentions or error. Spark is not needed for this."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.pipeline.detector import Detector, Input

_INTEGER, _FLOAT, _STRING = pyarrow.int32(), pyarrow.float64(), pyarrow.string()
_OF_A_MENTION = {
    "start": _INTEGER,
    "end": _INTEGER,
    "start_char": _INTEGER,
    "end_char": _INTEGER,
    "text": _STRING,
    "label": _STRING,
    "score": _FLOAT,
    "singleton_probability": _FLOAT,
    "head": _INTEGER,
    "kind": _STRING,
    "link_score": _FLOAT,
}
MENTION = pyarrow.struct([*_OF_A_MENTION.items(), ("entity", _INTEGER)])
_OF_A_QUOTATION = {
    **{
        name: _OF_A_MENTION[name]
        for name in ("start", "end", "start_char", "end_char", "text", "score")
    },
    "speaker_name": _STRING,
}
QUOTATION = pyarrow.struct(
    [*_OF_A_QUOTATION.items(), ("speaker", _INTEGER), ("addressee", _INTEGER)]
)
RESULT = pyarrow.struct(
    [
        ("mentions", pyarrow.list_(MENTION)),
        ("error", _STRING),
        ("quotations", pyarrow.list_(QUOTATION)),
    ]
)
_ROW_CHARACTERS = 10  # an empty row takes memory too
_RUN_CHARACTERS = 250_000  # fills the batches, while the mentions stay a few megabytes

Result = dict[str, Any]


def results(detector: Detector, values: Iterable[Any]) -> Iterator[list[Result]]:
    """Yield a result for each value, in runs. A value is UTF-8, sentences of such, or `None`."""
    run, size = [], 0
    for value in values:
        run.append(text := _decoded(value))
        size += _ROW_CHARACTERS + _characters(text)
        if size >= _RUN_CHARACTERS:
            yield _results(detector, run)
            run, size = [], 0
    if run:
        yield _results(detector, run)


def _decoded(value: Any) -> Input | TfmdError | None:
    try:
        if value is None or isinstance(value, bytes | bytearray):
            return None if value is None else value.decode()
        if any(s is None or any(token is None for token in s) for s in value):
            return TfmdError("a sentence or a token is null; remove it")
        return [[token.decode() for token in sentence] for sentence in value]
    except UnicodeDecodeError as error:
        return TfmdError(
            f"byte {error.start} is no UTF-8; read the text with its right encoding, as in "
            "decode(column, 'ISO-8859-1')"
        )


def _characters(text: Any) -> int:
    if isinstance(text, list):
        return sum(len(token) + 1 for sentence in text for token in sentence)
    return len(text) if isinstance(text, str) else 0


def _results(detector: Detector, run: list[Any]) -> list[Result]:
    found = iter(_found(detector, [text for text in run if isinstance(text, str | list)]))
    return [_result(next(found) if isinstance(text, str | list) else text) for text in run]


def _found(detector: Detector, texts: list[Input]) -> list[Document | TfmdError]:
    """After a refusal it goes on in halves, until the text that caused it is alone."""
    try:
        return list(detector.pipe(texts))
    except TfmdError as error:
        if len(texts) == 1:
            return [error]
    half = len(texts) // 2
    return _found(detector, texts[:half]) + _found(detector, texts[half:])


def _result(outcome: Document | TfmdError | None) -> Result:
    if not isinstance(outcome, Document):
        return {"mentions": None, "error": outcome and str(outcome), "quotations": None}
    entities = outcome.entity_numbers() if outcome.clusters else {}
    mentions = [
        {name: getattr(mention, name) for name in _OF_A_MENTION}
        | {"entity": entities.get(mention.span)}
        for mention in outcome.mentions
    ]
    quotations = [
        {name: getattr(q, name) for name in _OF_A_QUOTATION}
        | {"speaker": q.speaker and q.speaker.id, "addressee": q.addressee and q.addressee.id}
        for q in outcome.quotations
    ]
    return {"mentions": mentions, "error": None, "quotations": quotations}

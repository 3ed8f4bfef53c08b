"""dali-md's jsonlines, with our `mentions` key."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from tfmd.document import Document, Mention, Span
from tfmd.errors import TfmdError
from tfmd.formats.source import Source
from tfmd.textfile import split_lines

_RECORD_START = re.compile(r"[^\s\ufeff]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_DOCUMENT_KEYS = ("doc_key", "sentences", "clusters", "mentions")
_MENTION_TYPES: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "score": (float, int),
    "label": (str,),
    "start_char": (int,),
    "end_char": (int,),
}


def read(source: Source) -> Iterator[Document]:
    for position, (line, record) in enumerate(_records(source)):
        try:
            yield _to_document(record, source.default_key(position))
        except TfmdError as error:
            raise source.error(line, f"document {position + 1}: {error}") from None


def write(documents: Iterable[Document], stream: BinaryIO) -> None:
    for document in documents:
        record = {
            "doc_key": document.doc_key,
            "sentences": document.sentences,
            "clusters": document.clusters,
            **document.extra,
            "mentions": [_mention_record(mention) for mention in document.mentions],
        }
        # ASCII, because other readers split lines at U+2028 or assume their locale's encoding.
        stream.write(json.dumps(record).encode("ascii") + b"\n")


def _mention_record(mention: Mention) -> dict[str, Any]:
    keys = ["start", "end", "text", "score", "label"]
    if mention.start_char is not None:
        keys += ["start_char", "end_char"]
    return {key: getattr(mention, key) for key in keys} | mention.extra


def _records(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield the file's JSON values, however they are laid out, each with its first line."""
    text = "\n".join(split_lines(source.text))
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while found := _RECORD_START.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            # A record that is cut off is only noticed at the start of the next line.
            noticed_late = not text[error.pos - error.colno + 1 : error.pos].strip()
            at = max(line, error.lineno - noticed_late)
            cause = error.msg.removesuffix(" at")
            raise source.error(at, f"broken JSON ({cause}); mend or remove this record") from None
        except (RecursionError, ValueError):
            raise source.error(line, "this JSON is too deep or large; remove the record") from None
        for record in value if isinstance(value, list) else [value]:
            yield line, record


def _to_document(record: Any, default_key: str) -> Document:
    sentences = record.get("sentences") if isinstance(record, dict) else None
    if not isinstance(sentences, list) or not all(
        isinstance(sentence, list) and all(isinstance(token, str) for token in sentence)
        for sentence in sentences
    ):
        raise TfmdError('no sentences of tokens; write {"sentences": [["Ada", "ran", "."]]}')
    key = record.get("doc_key")
    extra = {name: value for name, value in record.items() if name not in _DOCUMENT_KEYS}
    document = Document(default_key if key is None else str(key), sentences, extra=extra)
    if _LONE_SURROGATE.search(document.doc_key + "".join(document.tokens)):
        raise TfmdError("a \\ud800-\\udfff escape lacks its other half; mend or remove it")
    size = document.token_count
    document.clusters = [
        [_to_span(span, size) for span in _as_list(cluster, "a cluster")]
        for cluster in _as_list(record.get("clusters") or [], "'clusters'")
    ]
    if record.get("mentions") is None:
        return document.with_mentions(Mention(*s) for spans in document.clusters for s in spans)
    mentions = _as_list(record["mentions"], "'mentions'")
    return document.with_mentions(_to_mention(mention, size) for mention in mentions)


def _as_list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise TfmdError(f"{what} is {json.dumps(value)[:40]}; write a list")
    return value


def _to_span(value: Any, token_count: int) -> Span:
    if not isinstance(value, list) or [type(index) for index in value] != [int, int]:
        raise TfmdError(f"{json.dumps(value)[:40]} is no span; write two integers, start and end")
    start, end = value
    if start > end:
        raise TfmdError(f"the span {value} starts after its end; swap the two")
    if start < 0 or end >= token_count:
        raise TfmdError(
            f"the span {value} is outside the document's {token_count} tokens; "
            "count from 0 over the whole document, and include the end"
        )
    return start, end


def _to_mention(value: Any, token_count: int) -> Mention:
    if isinstance(value, list) and len(value) in (2, 3):
        value = dict(zip(("start", "end", "label"), value, strict=False))
    if not isinstance(value, dict):
        raise TfmdError(f'{json.dumps(value)[:40]} is no mention; write {{"start": 0, "end": 1}}')
    extra = dict(value)
    start, end = _to_span([extra.pop("start", None), extra.pop("end", None)], token_count)
    known = {}
    for key, types in _MENTION_TYPES.items():
        if (item := extra.pop(key, None)) is not None:
            if type(item) not in types:
                raise TfmdError(f"a mention's {key} is {item!r}; write a {types[0].__name__}")
            known[key] = item
    return Mention(start, end, **known, extra=extra)

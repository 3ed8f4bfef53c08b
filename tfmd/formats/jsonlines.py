"""dali-md's jsonlines, with our `mentions` key. A record may instead be a text and its spans."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tfmd.document import Document, Mention, Span
from tfmd.errors import TfmdError
from tfmd.formats import quotation_records, section_records
from tfmd.formats.fields import OF_A_RECORD, OF_TOKENS, set_aside
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source
from tfmd.formats.tables import table
from tfmd.formats.tables.wrapped import unwrapped
from tfmd.formats.texts.text import LONE_SURROGATE, require_unicode
from tfmd.formats.tools import span_records

_NO_SENTENCES = (
    'no sentences of tokens; write {"sentences": [["Ada", "ran", "."]]}, or {"text": "Ada ran."} '
    "without annotations by token, or name its text with --text-column"
)
_MENTION_TYPES: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "score": (float, int),
    "label": (str,),
    "start_char": (int,),
    "end_char": (int,),
}


def read(source: Source) -> Iterator[Document]:
    rows = ((line, v if isinstance(v, dict) else {}) for line, v in unwrapped(source))
    first = next(rows, None)
    sample: list[Any] = []
    found: Iterator[Any] = chain([first] if first else [], rows)
    if first and not _has_tokens(source, first[1]):
        sample, found = table.sampled(source, found)
    text_name = None
    for position, (line, record) in enumerate(found):
        try:
            if _has_tokens(source, record):
                document = _of_tokens(source, record, position)
            elif span_records.is_wanted(source, record):
                text_name = _text_name(source, record, text_name, sample)
                document = _of_text(source, record, text_name, position)
            else:
                continue
            _require_whole_characters(document)
        except TfmdError as error:
            raise source.error(line, f"document {position + 1}: {error}") from None
        yield document


def write(documents: Iterable[Document], sink: Sink) -> None:
    for document in documents:
        ours: tuple[str, ...] = OF_TOKENS if document.text is None else OF_A_RECORD
        sections = section_records.section_fields(document)
        ours += tuple(sections)
        record: dict[str, Any] = {
            "doc_key": document.doc_key,
            "sentences": document.sentences,
            "clusters": document.clusters,
            **({"clusters_from_input": True} if document.has_input_clusters else {}),
            **set_aside(document.extra, ours + quotation_records.KEYS * bool(document.voices)),
            **quotation_records.voice_fields(document),
        }
        if document.text is not None:
            record |= {"text": document.text, "token_starts": document.token_starts, **sections}
        sink.stream.write(to_json(record).removesuffix("}").encode() + b', "mentions": [')
        for index, mention in enumerate(document.mentions):  # one by one, since a book has many
            sink.stream.write(b", " * bool(index) + to_json(_mention_record(mention)).encode())
        sink.stream.write(b"]}\n")


def _mention_record(mention: Mention) -> dict[str, Any]:
    keys = ["start", "end", "text", "score", "label"]
    if mention.start_char is not None:
        keys += ["start_char", "end_char"]
    section = section_records.number_field(mention.section)
    return {key: getattr(mention, key) for key in keys} | section | mention.extra


def _has_tokens(source: Source, record: dict[str, Any]) -> bool:
    sentences, named = record.get("sentences"), source.choices.text_column
    return (
        (named not in record or named == "text")
        and isinstance(sentences, list)
        and (bool(sentences) or not record.get("text") or "token_starts" in record)
        and all(isinstance(s, list) and all(isinstance(t, str) for t in s) for s in sentences)
    )


def _text_name(
    source: Source, record: dict[str, Any], before: str | None, sample: list[Any]
) -> str:
    """Without a key `text`, the first records show where the file's texts are."""
    if "annotation_id" in record:
        raise TfmdError("this is Label Studio's JSON-MIN, which lacks links; export as JSON")
    if wanted := source.choices.text_column:
        return table.named_column(wanted, record, "--text-column")
    if name := table.find_column("text", record) or (before if before in record else None):
        return name
    rows = [record, *sample]
    if (
        not before
        and "sentences" not in record
        and any(table.has_words(v) for r in rows for v in r.values())
    ):
        name = table.text_column(source, list({key: None for row in rows for key in row}), rows)
    if name not in record:
        raise TfmdError(_NO_SENTENCES)
    return str(name)


def _of_text(source: Source, record: dict[str, Any], text_name: str, position: int) -> Document:
    if _holds_pair(record.get("clusters"), depth=2) or _holds_pair(record.get("mentions")):
        raise TfmdError(_NO_SENTENCES)
    document = table.row_document(source, record, text_name, position)
    document = span_records.with_spans(source, document)
    _note_foreign(source, document)
    return document


def _of_tokens(source: Source, record: dict[str, Any], position: int) -> Document:
    wanted = source.choices.id_column
    given = record.get((wanted and table.find_column(wanted, record)) or "doc_key")
    key = source.default_key(position) if given is None else str(given)
    document = Document(key, record["sentences"])
    clusters, mentions = record.get("clusters"), record.get("mentions")
    foreign = {"clusters": _is_foreign(clusters), "mentions": _is_foreign(mentions)}
    extra = {n: value for n, value in record.items() if n not in OF_TOKENS or foreign.get(n)}
    if "token_starts" in extra:
        _place_tokens(document, extra.pop("text", None), extra.pop("token_starts"))
    document.extra = set_aside(extra, OF_TOKENS)
    section_records.take_sections(document)
    size = document.token_count
    document.clusters = [
        [_to_span(span, size) for span in _as_list(cluster, "a cluster")]
        for cluster in ([] if foreign["clusters"] else clusters or [])
    ]
    if quotation_records.has_voices(record):
        document.voices = quotation_records.read_voices(record, document)
        document.extra = {
            n: v for n, v in document.extra.items() if n not in quotation_records.KEYS
        }
    if record.get("clusters_from_input") is True:
        document = document.with_input_clusters()
    if any(foreign.values()):
        _note_foreign(source, document)
    if mentions is None or foreign["mentions"]:
        return source.with_mentions(document, [Mention(*s) for c in document.clusters for s in c])
    derived = {section.kind for section in document.sections}
    return source.with_mentions(document, [_to_mention(m, size, derived) for m in mentions])


def _is_foreign(value: Any) -> bool:
    """Whether a key of ours holds what cannot be meant as spans, such as a tweet's user names."""
    if not isinstance(value, list):
        return value is not None
    return bool(value) and not any(
        (isinstance(item, list) and not (item and all(isinstance(part, str) for part in item)))
        or (isinstance(item, dict) and ("start" in item or "end" in item))
        for item in value
    )


def _holds_pair(value: Any, depth: int = 1) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return _holds_pair(value[0], depth - 1) if depth else list(map(type, value[:2])) == [int, int]


def _note_foreign(source: Source, document: Document) -> None:
    for name in ("mentions", "clusters"):
        if document.extra.get(f"input_{name}"):
            source.notice(f"a key '{name}' holds no spans of tokens, and is kept as 'input_{name}'")


def _require_whole_characters(document: Document) -> None:
    words = document.text or "".join(document.tokens)
    speakers = "".join(document.speakers) if "speakers" in document.extra else ""
    if LONE_SURROGATE.search(document.doc_key + words + speakers):
        raise TfmdError("a \\ud800-\\udfff escape lacks its other half; mend or remove it")


def _place_tokens(document: Document, text: Any, starts: Any) -> None:
    remedy = "mend or remove 'token_starts'"
    tokens = document.tokens
    if not isinstance(text, str) or len(_as_list(starts, "'token_starts'")) != len(tokens):
        raise TfmdError(f"expected a 'text' and a start for each of {len(tokens)} tokens; {remedy}")
    reached = 0
    for index, (token, start) in enumerate(zip(tokens, starts, strict=True)):
        if type(start) is not int or start < reached or not text.startswith(token, start):
            raise TfmdError(f"token {index} is not at character {start} of the text; {remedy}")
        reached = start + len(token)
    document.text, document.token_starts = text, starts


def _as_list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise TfmdError(f"{what} is {to_json(value)[:40]}; write a list")
    return value


def _to_span(value: Any, token_count: int) -> Span:
    if not isinstance(value, list) or [type(index) for index in value] != [int, int]:
        raise TfmdError(f"{to_json(value)[:40]} is no span; write two integers, start and end")
    start, end = value
    if start > end:
        raise TfmdError(f"the span {value} starts after its end; swap the two")
    if start < 0 or end >= token_count:
        raise TfmdError(
            f"the span {value} is outside the document's {token_count} tokens; "
            "count from 0 over the whole document, and include the end"
        )
    return start, end


def _to_mention(value: Any, token_count: int, derived: set[str]) -> Mention:
    if isinstance(value, list) and len(value) in (2, 3):
        value = dict(zip(("start", "end", "label"), value, strict=False))
    if not isinstance(value, dict):
        raise TfmdError(f'{to_json(value)[:40]} is no mention; write {{"start": 0, "end": 1}}')
    extra = {key: item for key, item in value.items() if key not in derived}
    start, end = _to_span([extra.pop("start", None), extra.pop("end", None)], token_count)
    known = {}
    for key, types in _MENTION_TYPES.items():
        if (item := extra.pop(key, None)) is not None:
            if type(item) not in types:
                raise TfmdError(f"a mention's {key} is {item!r}; write a {types[0].__name__}")
            known[key] = item
    require_unicode(known.get("text", "") + known.get("label", ""), "a mention")
    return Mention(start, end, **known, extra=extra)

"""GAP and WinoBias, as documents that mark a pronoun and the people whom it may mean."""

import csv
import gzip
import io
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfmd.document import Document, Mention, Span
from tfmd.document.mention import KIND, NAME, PRONOUN
from tfmd.errors import TfmdError
from tfmd.formats import parse_files
from tfmd.formats.texts.text import from_text
from tfmd.io.textfile import decode
from tfmd.languages.english.agreement import PRONOUN_CLASSES

Files = Mapping[str, bytes]
Corpora = dict[str, dict[str, list[Document]]]


def split_gap(files: Files) -> Corpora:
    """Despite its name, the development set is what GAP offers for training."""

    def read(name: str) -> list[Document]:
        path = f"gap-{name}.tsv"
        if path not in files and f"{path}.gz" not in files:
            raise TfmdError(f"{path} is missing")
        text = decode(files.get(path) or gzip.decompress(files[f"{path}.gz"]), path)
        rows = csv.DictReader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE)
        return list(map(_passage, rows))

    return {"gap": {"train": read("development"), "test": read("validation")}}


def _passage(row: dict[str, str]) -> Document:
    document = from_text(row["Text"], row["ID"])

    def span_of(column: str) -> Span:
        start, starts = int(row[f"{column}-offset"]), document.token_starts
        return bisect_right(starts, start) - 1, bisect_left(starts, start + len(row[column])) - 1

    pronoun = span_of("Pronoun")
    is_meant = {span_of(column): row[f"{column}-coref"] == "TRUE" for column in "AB"}
    clusters = [sorted([pronoun, *filter(is_meant.get, is_meant)])]
    clusters += [[span] for span, meant in is_meant.items() if not meant]
    kinds = dict.fromkeys(is_meant, NAME) | {pronoun: PRONOUN}
    mentions = (Mention(*span, extra={KIND: kind}) for span, kind in kinds.items())
    return replace(document, clusters=sorted(clusters)).with_mentions(mentions)


def split_winobias(files: Files) -> Corpora:
    """Its dev files are for training. Its files leave the other person unmarked, and we do not."""

    def read(split: str) -> list[Document]:
        own = {path: files[path] for path in sorted(files) if re.search(f"(^|/){split}_", path)}
        return parse_files(own, f"winobias {split}", "conll")

    splits = {"train": read("dev"), "test": read("test")}
    marked = (
        m.text.lower() for documents in splits.values() for d in documents for m in d.mentions
    )
    people = {tuple(text.split()) for text in marked if text not in PRONOUN_CLASSES}
    people = {words for words in people if words[0] == "the"}
    return {"winobias": {s: [_with_others(d, people) for d in own] for s, own in splits.items()}}


def _with_others(document: Document, people: set[tuple[str, ...]]) -> Document:
    words = [token.lower() for token in document.tokens]
    known = {words[mention.end] for mention in document.mentions}

    def others() -> Iterator[Span]:
        for start in range(len(words)):
            for end in range(start + 1, min(start + 3, len(words))):
                if tuple(words[start : end + 1]) in people and words[end] not in known:
                    known.add(words[end])
                    yield start, end

    spans = list(others())
    document = replace(document, clusters=sorted([*document.clusters, *([s] for s in spans)]))
    return document.with_mentions([*document.mentions, *(Mention(*span) for span in spans)])

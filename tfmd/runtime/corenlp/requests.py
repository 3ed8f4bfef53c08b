"""What tfmd asks CoreNLP about a document. Its tokens and sentences stay as they are."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tfmd.document import Document, Span
from tfmd.errors import LimitError
from tfmd.io.storage import file_digest, read_json, value_digest, write_json
from tfmd.runtime.corenlp.jars import NAME
from tfmd.runtime.corenlp.process import BRIDGE, bridge

log = logging.getLogger(__name__)

MAX_DOCUMENT_TOKENS, MAX_SENTENCE_TOKENS = 10_000, 500
"""Its resolvers compare all pairs of mentions, and its patterns all pairs of a tree's nodes."""
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")  # its rules know no others
_ONTONOTES_GENRE = re.compile(r"(bc|bn|mz|nw|pt|tc|wb)/")


class Facts(NamedTuple):
    """What the sieve makes of a mention. The last three are in CoreNLP's words."""

    head: int
    kind: str
    gender: str
    number: str

    @property
    def is_name(self) -> bool:
        return self.kind == "PROPER"


@dataclass(frozen=True)
class Analysis:
    tags: list[str]
    parents: list[int]
    """For each token, the token that it depends on by Collins's rules, or -1."""
    mentions: dict[Span, Facts]


def analyse(document: Document, spans: Iterable[Span] | None, cache: Path | None) -> Analysis:
    """Without `spans`, its rules find the mentions. `cache` is a folder that keeps the answers."""
    answer = ask("analyse", document, spans, cache)
    mentions = {(start, end): Facts(*facts) for start, end, *facts in sorted(answer["mentions"])}
    return Analysis(answer["tags"], answer["parents"], mentions)


def ask(
    job: str, document: Document, spans: Iterable[Span] | None, cache: Path | None
) -> dict[str, Any]:
    request = _request(job, document, spans)
    path = cache and cache / f"{value_digest([NAME, file_digest(BRIDGE), request])[:32]}.json"
    if path and path.exists():
        return read_json(path, "delete it")
    answer = bridge.ask(request, document.doc_key)
    if path:
        write_json(path, answer)
    return answer


def link(
    system: str, document: Document, spans: Iterable[Span], doubtful: Iterable[Span] = ()
) -> list[list[Span]]:
    """`system` is `sieve`, `recasens` or `neural`. The sieve links no two `doubtful` spans."""
    genre = _ONTONOTES_GENRE.match(document.doc_key)
    request = _request(system, document, spans)
    request |= {"doubtful": sorted(doubtful), "genre": genre[1] if genre else ""}
    chains = bridge.ask(request, document.doc_key)["chains"]
    return sorted(sorted((start, end) for start, end in chain) for chain in chains)


def _request(job: str, document: Document, spans: Iterable[Span] | None) -> dict[str, Any]:
    require_size(document)
    sentences = [[_word(token) for token in s] for s in document.sentences if s]
    request: dict[str, Any] = {"job": job, "sentences": sentences, "speakers": document.speakers}
    if spans is not None:
        starts, distinct = document.sentence_starts, sorted(set(spans))
        within = [s for s in distinct if bisect_right(starts, s[0]) == bisect_right(starts, s[1])]
        if lost := len(distinct) - len(within):
            log.warning(
                "'%s': %d mentions cross sentences and are not linked", document.doc_key, lost
            )
        request["spans"] = within
    return request


def _word(token: str) -> str:
    return "_".join(token.translate(_PLAIN_QUOTES).split()) or "_"


def require_size(document: Document) -> None:
    if document.token_count > MAX_DOCUMENT_TOKENS:
        raise LimitError(
            f"'{document.doc_key}' has {document.token_count:,} tokens, and the limit for CoreNLP "
            f"is {MAX_DOCUMENT_TOKENS:,}; split it, or use --chains with the bundled model"
        )
    for number, sentence in enumerate(document.sentences, 1):
        if len(sentence) > MAX_SENTENCE_TOKENS:
            raise LimitError(
                f"sentence {number} of '{document.doc_key}' has {len(sentence):,} tokens, and the "
                f"limit for CoreNLP is {MAX_SENTENCE_TOKENS}; split it"
            )

"""Builds documents from formats that give one token after another."""

from collections import defaultdict
from typing import Any, NamedTuple

from tfmd.document import Document, Mention, Original, Span
from tfmd.document.mention import HEAD
from tfmd.formats.source import Source


class _Opened(NamedTuple):
    start: int
    label: str | None
    line: int
    head_node: int | None


class DocumentBuilder:
    def __init__(self, source: Source, doc_key: str) -> None:
        self.source = source
        self.doc_key = doc_key
        self.token_count = 0
        self._sentences: list[list[str]] = []
        self._speakers: list[list[str]] = []
        self._token_lines: list[int] = []
        self._in_sentence = False
        self._mentions: list[Mention] = []
        self._clusters: dict[object, dict[Span, None]] = defaultdict(dict)
        self._open: dict[str, list[_Opened]] = defaultdict(list)
        self._nodes: list[int] = []  # the token of each word and empty node

    def add_token(self, word: str, speaker: str = "-", line: int = 0) -> None:
        self._token_lines.append(line)
        if not self._in_sentence:
            self._sentences.append([])
            self._speakers.append([])
            self._in_sentence = True
        self._sentences[-1].append(word)
        self._speakers[-1].append(speaker)
        self._nodes.append(self.token_count)
        self.token_count += 1

    def add_empty_node(self) -> None:
        """It is left out, but counts in a head's number. The next word stands for it."""
        self.source.left_out["empty nodes"] += 1
        self._nodes.append(self.token_count)

    @property
    def sentence_count(self) -> int:
        return len(self._sentences)

    def end_sentence(self) -> None:
        self._in_sentence = False

    def add_mention(
        self,
        start: int,
        end: int,
        label: str | None = None,
        entity: str | None = None,
        head: int | None = None,
    ) -> None:
        """Without `entity` it is a cluster of its own, which is how dali-md takes mentions."""
        self._mentions.append(
            Mention(start, end, label=label, extra={} if head is None else {HEAD: head})
        )
        self._clusters[(start, end) if entity is None else entity][start, end] = None

    def open_bracket(
        self, entity: str, start: int, line: int, label: str | None = None, head: int | None = None
    ) -> None:
        """`head` counts from 1 at the latest word or empty node."""
        head_node = None if head is None else len(self._nodes) - 2 + head
        self._open[entity].append(_Opened(start, label, line, head_node))

    def close_bracket(self, entity: str, line: int) -> None:
        """End the entity's innermost open mention at the latest token."""
        if not self._open[entity]:
            cause = f"a mention of entity {entity} is closed but was never opened"
            self.source.flaw(line, cause, "add its opening bracket")
            return
        start, label, _, node = self._open[entity].pop()
        end = self.token_count - 1
        if node is not None and node >= len(self._nodes):
            self.source.left_out["heads outside their mentions"] += 1
            node = None
        if start <= end:
            head = None if node is None else min(self._nodes[node], end)
            self.add_mention(start, end, label, entity, head)
        else:
            self.source.left_out["mentions of empty nodes alone"] += 1

    def finish(self) -> Document:
        for entity, brackets in self._open.items():
            for opened in brackets:
                cause = f"a mention of entity {entity} is opened but never closed"
                self.source.flaw(opened.line, cause, "add its closing bracket")
        for start in (m.start for m in self._mentions if m.end >= self.token_count):
            line = (self._token_lines[: start + 1] or [1])[-1]
            raise self.source.error(line, "a mention ends after the last word; mend its span")
        clusters = sorted(sorted(spans) for spans in self._clusters.values())
        document = Document(self.doc_key, self._sentences, clusters=clusters)
        if any(speaker != "-" for sentence in self._speakers for speaker in sentence):
            document.extra["speakers"] = self._speakers
        return self.source.with_mentions(document, self._mentions)

    def finish_with_lines(
        self, format: str, lines: list[tuple[int, str]], has_more: bool, **layout: Any
    ) -> Document:
        """Keep these numbered lines with the document. `layout` is for `Original`."""
        document = self.finish()
        as_read = Document(
            document.doc_key,
            [list(sentence) for sentence in document.sentences],
            list(document.mentions),
            [list(cluster) for cluster in document.clusters],
        )
        token_lines = [number - lines[0][0] for number in self._token_lines]
        document.original = Original(
            format,
            [line for _, line in lines],
            token_lines,
            as_read,
            has_more,
            file=self.source.name,
            **layout,
        )
        return document

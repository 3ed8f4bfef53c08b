"""A file being written, and what its format could not carry."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO

from tfmd.document import Document, Mention, Span

_UNFIT_FOR_A_CELL = re.compile(r"[\s\x00\ufeff]")


@dataclass
class Sink:
    stream: BinaryIO
    lost: Counter[str] = field(default_factory=Counter)
    is_pipe: bool = False

    @classmethod
    def nowhere(cls) -> "Sink":
        return cls(io.BytesIO())

    def write_lines(self, *lines: str) -> None:
        self.stream.write("".join(f"{line}\n" for line in lines).encode())

    def cell(self, text: str, kind: str = "tokens") -> str:
        """Make text fit a column that white space ends."""
        fitted = _UNFIT_FOR_A_CELL.sub("_", text) or "_"
        self.lost[f"white space in {kind} (now _)"] += fitted != text
        return fitted

    def entity_numbers(self, document: Document) -> dict[Span, int]:
        """The document's, counting the chains that a span has to leave."""
        first_of: dict[Span, int] = {}
        for index, cluster in enumerate(document.clusters if document.has_own_chains else []):
            repeated = sum(first_of.setdefault(span, index) != index for span in cluster)
            self.lost["second chains of one span"] += repeated * (len(cluster) > 1)
        return document.entity_numbers()

    def chains(self, document: Document) -> list[list[Span]]:
        """The entities with more than one mention."""
        members = defaultdict(list)
        for span, number in self.entity_numbers(document).items():
            members[number].append(span)
        return [spans for spans in members.values() if len(spans) > 1]

    def within_sentences(self, document: Document) -> list[Mention]:
        sentence = [index for index, tokens in enumerate(document.sentences) for _ in tokens]
        kept = [m for m in document.mentions if sentence[m.start] == sentence[m.end]]
        self.lost["mentions across sentences"] += len(document.mentions) - len(kept)
        return kept

    def visible_tokens(self, document: Document) -> list[list[int]]:
        """By sentence, for tools that take no token of white space alone."""
        numbered = map(enumerate, document.sentences, document.sentence_starts)
        sentences = [[token for token, word in words if word.strip()] for words in numbered]
        self.lost["tokens of white space alone"] += document.token_count - sum(map(len, sentences))
        return list(filter(None, sentences))


class UniqueNames:
    """Numbers a name that was used before. Case is folded, since file systems may ignore it."""

    def __init__(self, joint: str = "-", fold: Callable[[str], str] = str.casefold) -> None:
        self._joint, self._fold, self._uses = joint, fold, Counter[str]()

    def __contains__(self, name: str) -> bool:
        return self._fold(name) in self._uses

    def take(self, name: str) -> str:
        unique = name
        while unique in self:
            self._uses[self._fold(name)] += 1
            unique = f"{name}{self._joint}{self._uses[self._fold(name)]}"
        self._uses[self._fold(unique)] += 1
        return unique

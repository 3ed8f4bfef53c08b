"""A file being written, and what its format could not carry."""

import io
import re
from collections import Counter, defaultdict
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


class UniqueNames:
    """Numbers a name that was used before, in any case, since file systems may ignore that."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return bool(self._uses[name.casefold()])

    def take(self, name: str) -> str:
        unique = name
        while self._uses[unique.casefold()]:
            self._uses[name.casefold()] += 1
            unique = f"{name}-{self._uses[name.casefold()]}"
        self._uses[unique.casefold()] += 1
        return unique

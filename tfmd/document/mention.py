"""A run of tokens that refers to something."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from tfmd.document.section import Section

Span = tuple[int, int]
"""First and last token, counted from 0 over the whole document."""
SINGLETON_PROBABILITY = "singleton_probability"
ENTITY_NAME = "entity_name"
HEAD, KIND, LINK_SCORE = "head", "kind", "link_score"
NAME, NOMINAL, PRONOUN = KINDS = "name", "nominal", "pronoun"


@dataclass(frozen=True, slots=True)
class Mention:
    """A run of tokens that refers to something.

    - `start` and `end` are its first and last token, counted from 0 over the whole document.
      `span` is the pair of them.
    - `text` is its words. If the document has a text, `start_char` and `end_char` give its place
      there, and `end_char` is not included.
    - `score` is the probability that it is a mention, or `None` if it was annotated.
    - `label` is its type, if it has one.
    - `singleton_probability` is the probability that it is in no chain, if that was asked for.
    - `head` is its head token, counted like `start`, if a linker or its file names one.
    - `kind` is `name`, `nominal` or `pronoun`, if a linker or its file says so.
    - `section` is the `Section` in which it starts, if the document has chapters or pages.
    - `link_score` is the probability that it belongs to its entity, if a linker put it in a chain.
    - `extra` holds any other keys of its JSON record.
    """

    start: int
    end: int
    text: str = ""
    score: float | None = None
    label: str | None = None
    start_char: int | None = None
    end_char: int | None = None
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    section: Section | None = field(default=None, compare=False, repr=False)

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def singleton_probability(self) -> float | None:
        """How likely it is in no chain, where that was asked for."""
        return self._probability(SINGLETON_PROBABILITY)

    @property
    def link_score(self) -> float | None:
        """How likely it is to belong to its entity, where a linker put it in a chain."""
        return self._probability(LINK_SCORE)

    def _probability(self, key: str) -> float | None:
        value: Any = self.extra.get(key)
        return float(value) if type(value) in (float, int) and 0 <= value <= 1 else None

    @property
    def head(self) -> int | None:
        """The token that its other words depend on, where that is known."""
        value: Any = self.extra.get(HEAD)
        return value if type(value) is int and self.start <= value <= self.end else None

    @property
    def kind(self) -> str | None:
        """Whether its head is a proper noun, a pronoun or another word, where that is known."""
        value: Any = self.extra.get(KIND)
        return value if value in KINDS else None

    @property
    def entity_name(self) -> str | None:
        """The name that a correction has given to its entity. One mention holds it for all."""
        value = self.extra.get(ENTITY_NAME)
        return value if isinstance(value, str) else None

    def without(self, key: str) -> "Mention":
        if key not in self.extra:
            return self
        return replace(self, extra={name: v for name, v in self.extra.items() if name != key})

    def with_singleton_probability(self, probability: float) -> "Mention":
        return replace(self, extra=self.extra | {SINGLETON_PROBABILITY: probability})


def outermost_first(mentions: Iterable[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: (mention.start, -mention.end))


def one_per_span(mentions: Iterable[Mention]) -> list[Mention]:
    """The scorers refuse a repeated span. Of its labels, the first stays."""
    first: dict[Span, Mention] = {}
    for mention in mentions:
        first.setdefault(mention.span, mention)
    return outermost_first(first.values())

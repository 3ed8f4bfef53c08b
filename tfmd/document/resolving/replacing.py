"""Chooses which pronouns are replaced, and by what."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from numbers import Real

from tfmd.document.entities import Entity, is_person
from tfmd.document.mention import Mention, Span
from tfmd.document.resolving.certainty import certainties, link_score
from tfmd.document.resolving.grammar import REPLACEABLE, in_place_of
from tfmd.document.resolving.phrases import Naming, Phrases
from tfmd.document.voices import Speech
from tfmd.errors import TfmdError, brief
from tfmd.languages.english.agreement import HE, IT, PRONOUN_CLASSES, SHE, THEY
from tfmd.languages.english.names import parse_name
from tfmd.languages.tokenised import TokenisedText

MIN_SCORE = 0.7


@dataclass(frozen=True, slots=True)
class Replacement:
    """Words that stand in the place of a pronoun.

    - `original` is what stood from `start_char` to `end_char` in the document's text.
    - `text` is what stands from `resolved_start_char` to `resolved_end_char` in the resolved text.
    - `entity` is the `Entity` that is meant, and `sources` are the mentions that gave the words.
    - `score` says how sure it is, from the `link_score`s between the pronoun and those words.
    """

    start_char: int
    end_char: int
    original: str
    text: str
    entity: Entity = field(repr=False)
    score: float
    sources: list[Mention] = field(repr=False)
    resolved_start_char: int = 0
    resolved_end_char: int = 0


@dataclass(frozen=True)
class Resolved:
    """A `text` with its `replacements`, made from the document's from `start_char` to `end_char`.

    `str` gives the text too.
    """

    text: str
    replacements: list[Replacement]
    start_char: int
    end_char: int

    def __str__(self) -> str:
        return self.text


class Replacer:
    def __init__(
        self,
        document: TokenisedText,
        entities: Sequence[Entity],
        speeches: Sequence[Speech],
        min_score: float,
    ) -> None:
        require_score(min_score)
        self.text, self.starts = document.text or "", document.token_starts
        self.phrases, self.min_score = Phrases(document, entities), min_score
        self.tokens = self.phrases.tokens
        found = ((mention, entity) for entity in entities for mention in entity.mentions)
        self.mentions = sorted(found, key=lambda pair: pair[0].span)
        self.spoken = {token for s in speeches for token in range(s.start, s.end + 1)}
        self._entities = {entity.id: entity for entity in entities}
        self._owners = {m.start for m, _ in self.mentions if m.end > m.start}
        self._apostrophe = "’" if self.text.count("’") > self.text.count("'") else "'"
        self._name = cache(self._scored_name)
        self.pronouns: dict[Span, int] = {}
        """Those of the third person, each with its class."""
        self._classes: dict[int, Counter[int]] = defaultdict(Counter)
        for m, entity in self.mentions:
            if m.start == m.end and (word := self.tokens[m.start].lower()) in REPLACEABLE:
                self.pronouns[m.span] = PRONOUN_CLASSES[word]
                self._classes[entity.id][PRONOUN_CLASSES[word]] += 1
        self._certainties = certainties(self.mentions, self.pronouns, self._classes, self.spoken)

    def between(self, start: int, stop: int) -> list[tuple[Mention, Entity]]:
        """The mentions that start from one token up to another."""
        first, last = (
            bisect_left(self.mentions, token, key=lambda pair: pair[0].start)
            for token in (start, stop)
        )
        return self.mentions[first:last]

    def of_pronoun(self, m: Mention, entity: Entity, in_full: bool = False) -> Replacement | None:
        if m.span not in self.pronouns or self._certainties[m.span] < self.min_score:
            return None
        if entity.is_named:
            naming, score = self._name(entity.id, in_full)
        else:
            naming, score = _scored(self.phrases.description(entity, m, partial(self._owner, m)))
        if not naming or score < self.min_score or not self._agrees(m, entity, naming):
            return None
        owns = m.start in self._owners
        if not (found := in_place_of(self.tokens, m.start, naming.phrase, owns, self._apostrophe)):
            return None
        words, last = found[0], m.start + found[1] - 1
        first, stop = self.starts[m.start], self.starts[last] + len(self.tokens[last])
        score = min(score, self._certainties[m.span])
        return Replacement(first, stop, self.text[first:stop], words, entity, score, naming.sources)

    def _owner(self, pronoun: Mention, token: int) -> str:
        """What stands for the `her` of `her sister`, when that phrase replaces a pronoun."""
        word = self.tokens[token].lower()
        if word not in REPLACEABLE:  # `my father` holds while the voice is the same
            is_told = token not in self.spoken and pronoun.start not in self.spoken
            return word if is_told else "the"
        for mention, entity in self.between(token, token + 1):
            if entity.is_named and (found := self.of_pronoun(mention, entity)):
                return re.sub("^The ", "the ", found.text)
        return "the"

    def of_short_name(self, m: Mention, entity: Entity) -> Replacement | None:
        """`Tom Kemp` for `Kemp`."""
        naming, score = self._name(entity.id, True)
        words = self.tokens[m.start]
        is_bare = self.tokens[m.start + 1 : m.end + 1] in ([], ["'s"], ["’s"])
        if not naming or not is_bare or not is_person(entity.label):
            return None
        full, score = naming.phrase.text, min(score, link_score(m))
        if words == full or words not in full.split() or score < self.min_score:
            return None
        first = self.starts[m.start]
        return Replacement(first, first + len(words), words, full, entity, score, naming.sources)

    def _scored_name(self, number: int, in_full: bool) -> tuple[Naming | None, float]:
        return _scored(self.phrases.name(self._entities[number], in_full))

    def _agrees(self, mention: Mention, entity: Entity, naming: Naming) -> bool:
        """A pronoun that does not fit shows a wrong link, unless someone has confirmed that."""
        pronoun, counts = self.pronouns[mention.span], self._classes[entity.id]
        if link_score(mention) == 1:
            return True
        name = entity.is_named and parse_name(naming.phrase.text.split(), 0)
        if pronoun in (HE, SHE) and name and name.gender not in (0, pronoun):
            return False
        if not entity.is_named and naming.phrase.is_plural != (pronoun == THEY):
            return False
        is_of_a_body = pronoun in (IT, THEY) and not is_person(entity.label)
        return is_of_a_body or 3 * counts[pronoun] > counts.total()

    def whole(self) -> Resolved:
        found = filter(None, (self.of_pronoun(*pair) for pair in self.mentions))
        return self.applied(found, 0, len(self.text))

    def applied(self, found: Iterator[Replacement], start: int, end: int) -> Resolved:
        pieces, placed, reached, length = [], [], start, 0
        for one in found:
            length += one.start_char - reached
            stop = length + len(one.text)
            placed.append(replace(one, resolved_start_char=length, resolved_end_char=stop))
            pieces += [self.text[reached : one.start_char], one.text]
            reached, length = one.end_char, stop
        return Resolved("".join(pieces) + self.text[reached:end], placed, start, end)


def require_score(min_score: object) -> None:
    if (
        isinstance(min_score, bool)
        or not isinstance(min_score, Real)
        or not 0 <= float(min_score) <= 1
    ):
        raise TfmdError(f"the lowest score cannot be {brief(min_score)}; give one from 0 to 1")


def _scored(naming: Naming | None) -> tuple[Naming | None, float]:
    return naming, max(map(link_score, naming.sources), default=1.0) if naming else 0.0

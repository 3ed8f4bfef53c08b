"""Altered copies of training sentences, in which the mentions stay right.

Each alteration stands against one kind of error. None is for particular words.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from tfmd.document import Document, Mention, Span
from tfmd.languages.english.phrasing import CONJUNCTIONS, SMALL_IN_TITLES

T = TypeVar("T")
_SURE = 0.8
_LONGEST_DONOR = 7
_WORKS = "abstract"  # GUM's label for books and films
_NAME_ENDINGS = ["a", "a", "i", "o", "u", "an", "el", "ia", "ik", "us"]
_QUOTES = [('"', '"'), ("“", "”"), ("‘", "’")]
_BEFORE = [
    "#",
    "# #",
    "# # #",
    "-",
    "*",
    "•",
    ">",
    "|",
    "- [ ]",
    "[ 3 ]",
    "< p >",
    "< li >",
    "< div >",
]
_AFTER = ["< br / >", "< br / > < br / >", "< / p >", "< / li >", "|", "* * *", "[ 1 ]", "& nbsp ;"]
_AROUND = [
    ("*", "*"),
    ("* *", "* *"),
    ("_", "_"),
    ("`", "`"),
    ("[ [", "] ]"),
    ("< b >", "< / b >"),
    ("< em >", "< / em >"),
]


@dataclass(frozen=True)
class Sentence:
    """Its mentions count from its first token. A mention's `score` is its weight as a target."""

    tokens: list[str]
    mentions: Sequence[Mention] = ()

    @cached_property
    def sure(self) -> dict[Span, str | None]:
        """The spans that are surely mentions, each with its likeliest label."""
        weights: defaultdict[Span, float] = defaultdict(float)
        labels = {}
        for mention in sorted(self.mentions, key=lambda m: m.score or 0):
            weights[mention.span] += mention.score or 0
            labels[mention.span] = mention.label
        return {span: labels[span] for span in sorted(weights) if weights[span] >= _SURE}

    @cached_property
    def names(self) -> list[Span]:
        """A capital on a sentence's first word, or on a lone letter, says nothing."""
        return [
            (start, end)
            for start, end in self.sure
            if end and len(self.tokens[end]) > 1 and _is_capitalised(self.tokens[start : end + 1])
        ]

    def part(self, span: Span, whole: bool) -> "Sentence":
        """A span's tokens and the mentions within them. Without `whole`, not the span's own."""
        start, end = span
        within = (m for m in self.mentions if start <= m.start and m.end <= end)
        kept = [_moved(m, -start, -start) for m in within if whole or m.span != span]
        return Sentence(self.tokens[start : end + 1], kept)

    def spliced(self, first: int, stop: int, new: "Sentence") -> "Sentence":
        """Put `new` in the place of `tokens[first:stop]`. Mentions around that place stretch."""
        growth = len(new.tokens) - (stop - first)
        mentions = [_moved(mention, first, first) for mention in new.mentions]
        for mention in self.mentions:
            if mention.end < first:
                mentions.append(mention)
            elif mention.start >= stop:
                mentions.append(_moved(mention, growth, growth))
            elif mention.start <= first and mention.end >= max(stop - 1, mention.start - growth):
                mentions.append(_moved(mention, 0, growth))
        return Sentence(self.tokens[:first] + new.tokens + self.tokens[stop:], mentions)

    def inserted(self, place: int, new: "Sentence | str") -> "Sentence":
        return self.spliced(place, place, Sentence(new.split()) if isinstance(new, str) else new)


def _moved(mention: Mention, start: int, end: int) -> Mention:
    return Mention(mention.start + start, mention.end + end, "", mention.score, mention.label)


def _is_capitalised(tokens: list[str]) -> bool:
    inner = (token[:1].isupper() or token in SMALL_IN_TITLES for token in tokens[1:-1])
    return tokens[0][:1].isupper() and tokens[-1][:1].isupper() and all(inner)


def sentences_of(document: Document) -> list[Sentence]:
    mentions = sorted(document.mentions, key=lambda mention: mention.start)
    starts, sentences = [mention.start for mention in mentions], []
    for tokens, first in zip(document.sentences, document.sentence_starts, strict=True):
        stop = first + len(tokens)
        begun = mentions[bisect_left(starts, first) : bisect_left(starts, stop)]
        sentences.append(
            Sentence(tokens, [_moved(m, -first, -first) for m in begun if m.end < stop])
        )
    return sentences


def altered_copies(documents: list[Document], share: float, rng: np.random.Generator) -> Document:
    """Return copies of that share of the sentences, each altered with parts of the others."""
    sentences = [s for document in documents for s in sentences_of(document) if s.sure]
    alterations = Alterations(sentences, rng)
    wanted, copies, offset = round(share * len(sentences)), Document("altered", []), 0
    for number in range(wanted):
        alter = alterations.all[number % len(alterations.all)]
        tried = (alter(alterations.pick(sentences)) for _ in range(100))
        if copy := next(filter(None, tried), None):
            copies.sentences.append(copy.tokens)
            copies.mentions += [_moved(mention, offset, offset) for mention in copy.mentions]
            offset += len(copy.tokens)
    copies.mentions.sort(key=lambda mention: mention.span)
    return copies


class Alterations:
    """Each gives an altered sentence, or `None` if the sentence has no place for it."""

    def __init__(self, sentences: list[Sentence], rng: np.random.Generator) -> None:
        self._rng = rng
        self._phrases: defaultdict[str | None, list[tuple[Sentence, Span]]] = defaultdict(list)
        names: defaultdict[str | None, dict[str, tuple[Sentence, Span]]] = defaultdict(dict)
        for sentence in sentences:
            for (start, end), label in sentence.sure.items():
                if start and 0 < end - start < _LONGEST_DONOR:
                    self._phrases[label].append((sentence, (start, end)))
            for start, end in sentence.names:
                text = " ".join(sentence.tokens[start : end + 1])
                names[sentence.sure[start, end]][text] = sentence, (start, end)
        self._names = {label: list(distinct.values()) for label, distinct in names.items()}
        self._words = sorted(
            {t for s in sentences for t in s.tokens if t.isalpha() and t.islower()}
        )
        self.all: list[Callable[[Sentence], Sentence | None]] = [
            self.other_name,
            self.word_as_name,
            self.other_title,
            self.longer_coordination,
            self.markup,
        ]

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._rng.integers(len(choices)))]

    def other_name(self, sentence: Sentence) -> Sentence | None:
        """Rare names in many contexts, also where a capital says nothing."""
        begins_with_person = sentence.tokens[0] in ("He", "She") and (0, 0) in sentence.sure
        if not (places := sentence.names + [(0, 0)] * begins_with_person):
            return None
        start, end = self.pick(places)
        if not end and self._words and self._rng.random() < 0.5:
            made_up = self.pick(self._words)[: self.pick([2, 3, 4])] + self.pick(_NAME_ENDINGS)
            return sentence.spliced(0, 1, Sentence([made_up.capitalize()]))
        if not (donors := self._names.get(sentence.sure[start, end])):
            return None
        donor, span = self.pick(donors)
        return sentence.spliced(start, end + 1, donor.part(span, whole=False))

    def word_as_name(self, sentence: Sentence) -> Sentence | None:
        """Any word can be a name, and then its capital and its context must tell."""
        places = [start for start, end in sentence.names if start == end]
        if not (places and self._words):
            return None
        place, word = self.pick(places), self.pick(self._words)
        is_acronym = sentence.tokens[place].isupper()
        name = word[:4].upper() if is_acronym else word.capitalize()
        return sentence.spliced(place, place + 1, Sentence([name]))

    def other_title(self, sentence: Sentence) -> Sentence | None:
        """Any phrase can be a title, with or without the words that lead up to it."""
        places = [(a, b) for a, b in sentence.names if 0 < a < b and sentence.sure[a, b] == _WORKS]
        if not places:
            return None
        start, end = self.pick(places)
        donor, (first, last) = self.pick(self.pick([p for p in self._phrases.values() if p]))
        words = donor.tokens[max(0, first - self.pick([0, 0, 1, 2, 2])) : last + 1]
        if not all(word.isalpha() for word in words):
            return None
        title = [w if n and w in SMALL_IN_TITLES else w.capitalize() for n, w in enumerate(words)]
        altered = sentence.spliced(start, end + 1, Sentence(title))
        if sentence.tokens[start - 1].isalpha() and self._rng.random() < 0.3:
            opening, closing = self.pick(_QUOTES)
            return altered.inserted(start + len(title), closing).inserted(start, opening)
        return altered

    def longer_coordination(self, sentence: Sentence) -> Sentence | None:
        """`A and B` becomes `A, C and B`, and the mentions around it grow with it."""
        tokens, sure = sentence.tokens, sentence.sure
        starts = {start for start, _ in sure}
        places = [
            span for span in sure if span[1] + 2 in starts and tokens[span[1] + 1] in CONJUNCTIONS
        ]
        if not places:
            return None
        start, end = max(places)
        label = sure[start, end]
        if not (
            donors := self._names.get(label)
            if (start, end) in sentence.names
            else self._phrases[label]
        ):
            return None
        for _ in range(self._rng.integers(1, 4)):
            donor, span = self.pick(donors)
            sentence = sentence.inserted(end + 1, donor.part(span, whole=True).inserted(0, ","))
        return sentence

    def markup(self, sentence: Sentence) -> Sentence:
        """Markup is no mention, and changes none."""
        kind = self._rng.integers(3)
        if kind == 0:
            return sentence.inserted(0, self.pick(_BEFORE))
        if kind == 1:
            return sentence.inserted(len(sentence.tokens), self.pick(_AFTER))
        (start, end), (opening, closing) = self.pick(list(sentence.sure)), self.pick(_AROUND)
        return sentence.inserted(end + 1, closing).inserted(start, opening)

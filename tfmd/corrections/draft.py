"""A document's entities and speakers while they are being changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

from tfmd.document import Document, Mention, Span
from tfmd.document.entities import entities_of, wording_of
from tfmd.document.mention import ENTITY_NAME, LINK_SCORE, NAME, one_per_span
from tfmd.document.turns import turns_of
from tfmd.document.voices import Speech, Voices
from tfmd.languages.english.agreement import NO_PRONOUN, PRONOUN_CLASSES


@dataclass
class Turn:
    """Its people are the draft's entities."""

    speeches: list[Speech]
    speaker: int | None
    addressee: int | None
    score: float | None

    @property
    def start(self) -> int:
        return self.speeches[0].start

    @property
    def end(self) -> int:
        return self.speeches[-1].end


class Draft:
    """An entity is a number. A transcript's speaker has one even if nothing mentions them."""

    def __init__(self, document: Document) -> None:
        self.document, self.tokens = document, document.tokens
        self.mentions = {m.span: m for m in one_per_span(document.mentions)}
        self.entity = document.entity_numbers()
        self.members: dict[int, set[Span]] = defaultdict(set)
        for span, number in self.entity.items():
            self.members[number].add(span)
        self.new_entity = count(len(self.members)).__next__
        self.wordings = {
            m.span: wording_of(m, label, document, self.tokens)
            for number, spans in self.members.items()
            for label in [self.label(number)]
            for m in map(self.mentions.__getitem__, spans)
        }
        """Each mention's kind, and the words by which a table would list it."""
        self.renamed = {self.entity[m.span]: n for m in document.mentions if (n := m.entity_name)}
        self.given: dict[int, str] = {}
        """The names that a transcript or `--narrator` gives."""
        self.confirmed: set[Span] = set()
        self._labels: dict[Span, str] = {}
        voices = document.voices or Voices([])
        self.turns = self._turns(voices.speeches)
        self.narrator = self.entity.get(voices.narrator) if voices.narrator else None
        if self.narrator is not None and voices.narrator_name:
            self.given[self.narrator] = voices.narrator_name
        self.turn_at = {
            token: turn
            for turn in self.turns
            for speech in turn.speeches
            for token in range(speech.start, speech.end + 1)
        }

    def _turns(self, speeches: list[Speech]) -> list[Turn]:
        turns, unmentioned = [], defaultdict[str, int](self.new_entity)
        for places in turns_of(self.document, speeches):
            first = speeches[places[0]]
            people = first.speaker, first.addressee
            speaker, addressee = (self.entity.get(span) if span else None for span in people)
            if first.speaker_name:
                speaker = unmentioned[first.speaker_name] if speaker is None else speaker
                self.given.setdefault(speaker, first.speaker_name)
            turns.append(Turn([speeches[n] for n in places], speaker, addressee, first.score))
        return turns

    def pronoun(self, span: Span) -> int:
        word = self.tokens[span[0]].lower() if span[0] == span[1] else ""
        return PRONOUN_CLASSES.get(word, NO_PRONOUN)

    def is_name(self, span: Span) -> bool:
        return self.wordings[span][0] == NAME

    def label(self, entity: int) -> str | None:
        labels = Counter(self.mentions[span].label for span in sorted(self.members[entity]))
        return next((label for label, _ in labels.most_common() if label), None)

    def name(self, entity: int) -> str:
        if name := self.renamed.get(entity) or self.given.get(entity):
            return name
        spans = self.members[entity]
        own = (self.mentions[span].without(ENTITY_NAME) for span in spans)
        found = entities_of(self.document, own, self.entity)
        return "I" if entity == self.narrator and not found[0].is_named else found[0].name

    def give(self, spans: Iterable[Span], entity: int | None) -> None:
        """Without an entity, they leave the document."""
        for span in list(spans):
            self.members[self.entity.pop(span)].remove(span)
            if entity is not None:
                self.entity[span] = entity
                self.members[entity].add(span)

    def merge(self, source: int, target: int | None) -> None:
        """The target keeps its own name if it has one."""
        if source == target:
            return
        names = [known.pop(source) for known in (self.renamed, self.given) if source in known]
        if names and target is not None and target not in self.renamed | self.given:
            is_named = any(map(self.is_name, self.members[target]))
            self.renamed[target] = self.name(target) if is_named else names[0]
        self.give(self.members[source], target)
        for turn in self.turns:
            turn.speaker = target if turn.speaker == source else turn.speaker
            turn.addressee = target if turn.addressee == source else turn.addressee
        self.narrator = target if self.narrator == source else self.narrator

    def set_label(self, entity: int, label: str) -> None:
        for span in self.members[entity]:
            self._labels[span] = label
            self.mentions[span] = replace(self.mentions[span], label=label)

    def finished(self) -> Document:
        anchors = {entity: self._anchor(entity) for entity, own in self.members.items() if own}
        names = {anchors[e]: name for e, name in self.renamed.items() if e in anchors}
        kept = (m for m in self.document.mentions if m.span in self.entity)
        mentions = {(m.span, m.label): m for m in (self._changed(m, names) for m in kept)}
        return replace(
            self.document,
            mentions=list(mentions.values()),
            clusters=sorted(sorted(spans) for spans in self.members.values() if spans),
            voices=self.document.voices and self._voices(anchors, self.document.voices),
        )

    def _anchor(self, entity: int) -> Span:
        """One of its usual type, which a filter by types keeps."""
        label = self.label(entity)
        return min(span for span in self.members[entity] if self.mentions[span].label == label)

    def _changed(self, mention: Mention, names: dict[Span, str]) -> Mention:
        span, mention = mention.span, mention.without(ENTITY_NAME)
        if span in self._labels:
            mention = replace(mention, label=self._labels[span])
        if span in names:
            mention = replace(mention, extra=mention.extra | {ENTITY_NAME: names[span]})
        if len(self.members[self.entity[span]]) == 1:
            return mention.without(LINK_SCORE)
        if span in self.confirmed:
            mention = replace(mention, extra=mention.extra | {LINK_SCORE: 1.0})
        return mention

    def _voices(self, anchors: dict[int, Span], before: Voices) -> Voices:
        span_of: dict[int | None, Span] = dict(anchors.items())
        name_of: dict[int | None, str] = dict((self.given | self.renamed).items())
        speeches = [
            replace(
                speech,
                speaker=span_of.get(turn.speaker),
                addressee=span_of.get(turn.addressee) if turn.addressee != turn.speaker else None,
                score=turn.score,
                speaker_name=name_of.get(turn.speaker)
                if speech.speaker_name or turn.speaker not in span_of
                else None,
            )
            for turn in self.turns
            for speech in turn.speeches
        ]
        narrator_name = name_of.get(self.narrator) if before.narrator_name else None
        return Voices(speeches, span_of.get(self.narrator), narrator_name)

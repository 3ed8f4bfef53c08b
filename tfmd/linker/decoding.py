"""From the probabilities of links to entities, judging each link by the whole entity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.languages.english.agreement import HE, SHE, THEY, I
from tfmd.languages.english.speech import GENDERED_NOUNS
from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.names.bearers import Bearer
from tfmd.linker.names.cast import find_bearers
from tfmd.linker.names.narrator import named_so, narrating_rows, narrators_names
from tfmd.linker.names.things import Label, label_of
from tfmd.linker.numpy_network import PRONOUN_KINDS
from tfmd.linker.voices.clauses import Clauses, read_clauses
from tfmd.linker.voices.given import label_rows
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import Turn, find_turns, is_answer
from tfmd.settings.language_codes import ENGLISH

_NEGLIGIBLE = 0.002
_LEAST_FIT = 0.1
_SETTLED = 1e6  # as evidence for a pronoun, where one use of it counts 1
_SETTLING_EVIDENCE, _SETTLING_SHARE = 10, 0.7
_WELL_KNOWN = 20  # uses of two names together
_ONE_USE = np.eye(PRONOUN_KINDS).tolist()
_NARRATOR = -1  # as a speaker's number


@dataclass(eq=False, slots=True)
class _Entity:
    is_group: bool = False
    """Whether it is coordinated, as `Ada and her aunt` is."""
    pronouns: Sequence[float] = (0.0,) * PRONOUN_KINDS
    """The evidence for he, she, it and they."""
    bearer: Bearer | None = None
    """Of its commonest name."""
    label: Label | None = None
    """Of a thing's commonest name, or of its first."""
    speaker: int = 0
    """Which of the input's speakers it is, or that it is the narrator."""
    apart: Sequence["_Entity"] = ()
    """Those that it is known not to be. Each of them lists it too."""
    joined_to: "_Entity | None" = None

    def whole(self) -> "_Entity":
        entity = self
        while entity.joined_to:
            entity.joined_to = entity.joined_to.joined_to or entity.joined_to
            entity = entity.joined_to
        return entity

    def fit(self, other: "_Entity") -> float:
        """From 0 to 1: how well what is known of the two agrees."""
        if self.speaker and other.speaker:
            return 0.0
        one, another = (self, other) if len(self.apart) < len(other.apart) else (other, self)
        if any(entity.whole() is another for entity in one.apart):
            return 0.0
        if self._refuses(other) or other._refuses(self):
            return 0.0
        if not (strongest := max(other.pronouns)):
            return 1.0
        fit = (1 + self.pronouns[other.pronouns.index(strongest)]) / (1 + max(self.pronouns))
        return fit if fit >= _LEAST_FIT else 0.0

    def _refuses(self, other: "_Entity") -> bool:
        """People's names are settled beforehand. Well-known things need a name in common."""
        ours, theirs = self.bearer, other.bearer
        if self.speaker == _NARRATOR:
            return bool(theirs or other.label) or other.is_group or any(other.pronouns)
        if self.label and other.label and self.label.differs_in_number(other.label):
            return True
        if ours and ours.names:
            return bool(theirs) or other.is_group
        if not (self.label and other.label) or (theirs and theirs.names):
            return False
        if ours and theirs and len(ours.rows) + len(theirs.rows) >= _WELL_KNOWN:
            return not self.label.is_like(other.label)
        return self.label.clashes(other.label)

    def take(self, other: "_Entity") -> None:
        self.pronouns = [a + b for a, b in zip(self.pronouns, other.pronouns, strict=True)]
        self.is_group |= other.is_group
        self.speaker = self.speaker or other.speaker
        if other.bearer and len(other.bearer.rows) > len(self.bearer.rows if self.bearer else ()):
            self.bearer, self.label = other.bearer, other.label
        self.label = self.label or other.label
        shorter, self.apart = sorted((self.apart, other.apart), key=len)
        self.keep_from(shorter)
        other.joined_to, other.apart, other.pronouns = self, (), ()

    def keep_from(self, others: Sequence["_Entity"]) -> None:
        if isinstance(self.apart, list):
            self.apart += others
        elif others:
            self.apart = list(others)


def decode(
    table: MentionTable, links: Links, threshold: float, narrator: str | None = None
) -> Scene:
    """`narrator` is a name that the user gave."""
    links, clauses = _heeding_gender(table, links), read_clauses(table, links)
    turns, evidence = find_turns(table, clauses), _pronoun_evidence(table, links)
    bearers = _with_voices(
        table, clauses, turns, find_bearers(table, links, evidence, turns), narrator
    )
    entities = _before_linking(table, bearers, evidence, turns)
    _follow(table, links, entities, threshold)
    numbers: dict[_Entity, int] = defaultdict(count().__next__)
    entity = np.array([numbers[own.whole()] for own in entities], np.int32)
    pronouns = np.array([whole.pronouns for whole in numbers]).reshape(-1, PRONOUN_KINDS)
    is_unknown = (pronouns.sum(axis=1) == 0)[entity] & (table.pronoun == 0)
    np.add.at(pronouns, entity[is_unknown], links.agreement[is_unknown])
    genders = pronouns[:, :2] / (pronouns.sum(axis=1, keepdims=True) + 0.1)
    is_named = np.array([bool(whole.bearer or whole.speaker) for whole in numbers], bool)
    given = {whole.speaker: number for whole, number in numbers.items() if whole.speaker}
    teller = given.pop(_NARRATOR, NOBODY)
    return Scene(table, links, clauses, turns, entity, is_named, genders, teller, given)


def _follow(table: MentionTable, links: Links, entities: list[_Entity], threshold: float) -> None:
    """A mention joins the entity whose candidates hold the most probability together.

    It does so if that entity has `threshold` of what it and a new entity have between them.
    """
    is_new = (1 - links.probabilities.sum(axis=1)).tolist()
    is_kept = links.probabilities > _NEGLIGIBLE
    bounds = np.append(0, np.cumsum(is_kept.sum(axis=1))).tolist()
    antecedents, probabilities = links.antecedents[is_kept].data, links.probabilities[is_kept].data
    due = {outer: inner + 0.5 for inner, outer in _parts(table) if inner > outer}  # `my` goes first
    for row in sorted(np.flatnonzero(is_kept.any(axis=1)).tolist(), key=lambda r: due.get(r, r)):
        own = entities[row].whole()
        held: dict[_Entity, float] = defaultdict(float)
        for link in range(bounds[row], bounds[row + 1]):
            held[entities[antecedents[link]].whole()] += probabilities[link]
        staying = max(is_new[row], 0) + held.pop(own, 0)
        best, most = None, max(_NEGLIGIBLE, staying * threshold / (1 - threshold + 1e-9))
        for entity, probability in held.items():
            if probability > most and (probability := probability * entity.fit(own)) > most:
                best, most = entity, probability
        if best:
            best.take(own)


def _heeding_gender(table: MentionTable, links: Links) -> Links:
    """The network knows that Mary is a woman, and yet prefers the subject of `Tom saw Mary`."""
    probabilities = links.probabilities.copy()
    for pronoun, opposite in ((HE, SHE), (SHE, HE)):
        rows = np.flatnonzero(table.pronoun == pronoun)
        others, before = links.antecedents[rows], probabilities[rows]
        is_opposite = np.where(
            table.pronoun[others] > 0,
            table.pronoun[others] == opposite,
            links.agreement[others, opposite - HE],
        )
        after = before * (1.001 - is_opposite) ** 2
        is_new = np.maximum(1 - before.sum(axis=1, keepdims=True), 1e-9)
        probabilities[rows] = after / (after.sum(axis=1, keepdims=True) + is_new)
    return replace(links, probabilities=probabilities)


def _pronoun_evidence(table: MentionTable, links: Links) -> NDArray[Any]:
    """`[mentions, 4]`, for he, she, it and they."""
    evidence = links.agreement.copy()
    for pronoun in range(HE, THEY + 1):
        rows = np.flatnonzero(table.pronoun == pronoun)
        np.add.at(evidence[:, pronoun - HE], links.antecedents[rows], links.probabilities[rows])
    return evidence


def _with_voices(
    table: MentionTable,
    clauses: Clauses,
    turns: list[Turn],
    bearers: list[Bearer],
    narrator: str | None,
) -> list[Bearer]:
    """Gives each of the input's speakers their `I` and their labels, and the narrator theirs."""
    speakers = {bearer.speaker: bearer for bearer in bearers if bearer.speaker}
    own = np.flatnonzero((table.pronoun == I) & ~table.is_quoted & (table.speaker > 0))
    voiced = dict(zip(own.tolist(), table.speaker[own].tolist(), strict=True))
    voiced |= dict(label_rows(table, clauses))
    for bearer in bearers:
        bearer.rows = [row for row in bearer.rows if row not in voiced]
    for row, speaker in voiced.items():
        if speaker not in speakers:
            bearers.append(speakers.setdefault(speaker, Bearer([], speaker=speaker)))
        speakers[speaker].rows.append(row)
    if rows := narrating_rows(table, narrator is not None):
        people = [bearer for bearer in bearers if bearer.names and not bearer.speaker]
        names = (
            narrators_names(table, turns, people)
            if narrator is None
            else named_so(narrator, people)
        )
        teller = Bearer(rows, speaker=_NARRATOR)
        for person in names:
            teller.take(person)
        bearers = [teller, *(bearer for bearer in bearers if bearer not in names)]
    return bearers


def _before_linking(
    table: MentionTable, bearers: list[Bearer], evidence: NDArray[Any], turns: list[Turn]
) -> list[_Entity]:
    """Each mention is an entity, but those of one bearer are one already."""
    entities = [_Entity(bool(is_group)) for is_group in table.is_coordinated.tolist()]
    heads, is_english = table.head.tolist(), table.language == ENGLISH
    for row, pronoun in enumerate(table.pronoun.tolist()):
        if HE <= pronoun <= THEY:
            entities[row].pronouns = _ONE_USE[pronoun - HE]
        elif not pronoun:
            entities[row].label = label_of(table, row)
            if is_english and (gender := GENDERED_NOUNS.get(table.text[heads[row]], 0)):
                entities[row].pronouns = _ONE_USE[gender - HE]
    for bearer in (bearer for bearer in bearers if bearer.rows):
        names = [row for row in bearer.rows if not table.pronoun[row]]
        pronouns = evidence[names].sum(axis=0).tolist()
        he, she = pronouns[:2]
        is_clear = max(he, she) >= max(_SETTLING_EVIDENCE, _SETTLING_SHARE * (he + she))
        if bearer.names and (gender := bearer.gender or is_clear * (HE if he > she else SHE)):
            pronouns[gender - HE] = _SETTLED
        label = entities[names[0]].label if names else None
        is_known = bool(names)  # a speaker whom the text never names may yet be linked to a name
        named = _Entity(False, pronouns, bearer if is_known else None, label, bearer.speaker)
        for row in bearer.rows:
            entities[row] = named
    talking = [(a.said_by, b.said_by) for a, b in pairwise(turns) if is_answer(table, a, b)]
    for one, other in (*_parts(table), *talking):
        entities[one].keep_from([entities[other]])
        entities[other].keep_from([entities[one]])
    return entities


def _parts(table: MentionTable) -> Iterator[tuple[int, int]]:
    """A mention that begins another and lacks its head, as `my` does `my uncle`, is not that."""
    starts, ends = table.spans.T
    order = np.lexsort((ends, starts))
    inner, outer = order[:-1], order[1:]
    is_part = (starts[inner] == starts[outer]) & (table.head[outer] > ends[inner])
    return zip(inner[is_part].tolist(), outer[is_part].tolist(), strict=True)

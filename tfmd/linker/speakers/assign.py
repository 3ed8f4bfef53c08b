"""Gives each turn its people, and `I` and `you` to them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfmd.document import Document, Span
from tfmd.document.voices import Speech, Voices
from tfmd.languages.english.agreement import HE, SHE, YOU, I
from tfmd.languages.english.dashes import DASHES
from tfmd.languages.english.marks import is_mark
from tfmd.languages.english.speech import FORMS_OF_ADDRESS, SPEAKING
from tfmd.linker.speakers.choice import People, choose_people
from tfmd.linker.speakers.ranker import Ranker
from tfmd.linker.voices.given import addressees, called_yous, is_question
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW, Turn

_SURE_ENOUGH_TO_RELINK = 0.5
_INNER_TAG = 4  # tokens
_LONGEST_DIRECT = 250  # tokens; a longer turn is a talk, whose `you` is its audience


class _Said(NamedTuple):
    """`stop` is not included, and the people are entities."""

    start: int
    stop: int
    speaker: int
    addressee: int
    score: float | None
    name: str | None = None


def with_voices(
    document: Document, scene: Scene, ranker: Ranker | None, narrator_name: str | None = None
) -> Document:
    """`document` has the scene's mentions, and perhaps unsure ones, each of which stays alone."""
    casting = _Casting(scene, scene.entity.copy())
    said = sorted([*casting.given_turns(), *casting.quotations(ranker)], key=lambda s: s[:2])
    casting.follow_calls()
    members = defaultdict(list)
    for entity, mention in zip(casting.entity.tolist(), scene.table.mentions, strict=True):
        members[entity].append(mention)
    anchors: dict[int, Span] = {}
    for entity in {
        scene.narrator,
        *(e for s in said for e in (s.speaker, s.addressee)),
    } & members.keys():
        usual = Counter(m.label for m in members[entity]).most_common(1)[0][0]
        anchors[entity] = min(
            m.span for m in members[entity] if m.label == usual
        )  # `types` keeps it
    speeches = [
        Speech(
            s.start, s.stop - 1, anchors.get(s.speaker), anchors.get(s.addressee), s.score, s.name
        )
        for s in said
    ]
    alone = {m.span for m in document.mentions}.difference(m.span for m in scene.table.mentions)
    clusters = [sorted(m.span for m in own) for own in members.values()] + [
        [span] for span in alone
    ]
    teller = anchors.get(scene.narrator)
    voices = Voices(speeches, teller, narrator_name if teller else None)
    return replace(document, clusters=sorted(clusters), voices=voices, gold=None)


@dataclass(frozen=True)
class _Casting:
    scene: Scene
    entity: np.ndarray
    """Each row's, as it is changed here."""

    def quotations(self, ranker: Ranker | None) -> Iterator[_Said]:
        scene, text = self.scene, self.scene.table.text
        chosen = choose_people(scene, ranker) if ranker else [People()] * len(scene.turns)
        for turn, (speaker, addressee, score) in zip(scene.turns, chosen, strict=True):
            if ranker:
                self._give_pronouns(turn, speaker, addressee, score or 0)
                self._give_inner_pronouns(turn)
            for piece in turn.pieces:
                start = piece.start + (is_mark(text[piece.start]) or text[piece.start] in DASHES)
                stop = piece.stop - is_mark(text[piece.stop - 1])
                if start < stop:
                    yield _Said(start, stop, speaker, addressee, score)

    def _give_pronouns(self, turn: Turn, speaker: int, addressee: int, score: float) -> None:
        """Without a speaker or an addressee, a turn's pronouns are still one person's each."""
        scene, table = self.scene, self.scene.table
        for pronoun, entity in ((I, speaker), (YOU, addressee)):
            rows = [row for row in turn.spoken if table.pronoun[row] == pronoun]
            if rows:
                self.entity[rows] = len(table) + rows[0] if entity == NOBODY else entity
        for row, call in called_yous(table, scene.clauses, turn.spoken, 1).items():
            if scene.is_named[scene.entity[call]] and scene.entity[call] != speaker:
                self.entity[row] = scene.entity[call]
        for row in turn.calls:
            is_address = table.text[table.spans[row, 1]].lower() in FORMS_OF_ADDRESS
            if addressee != NOBODY and is_address and not scene.is_named[scene.entity[row]]:
                self.entity[row] = addressee
        row = turn.tag.subject
        if row != NO_ROW and turn.tag.verb and score >= _SURE_ENOUGH_TO_RELINK:
            is_pronoun = table.pronoun[row] in (HE, SHE)
            if is_pronoun or not (table.pronoun[row] or scene.is_named[scene.entity[row]]):
                self.entity[row] = speaker

    def _give_inner_pronouns(self, turn: Turn) -> None:
        """In `he said, 'I am cold'` within a speech, `I` is that `he`."""
        table, clauses = self.scene.table, self.scene.clauses
        for start, stop in (inner for piece in turn.pieces for inner in piece.inner):
            for first, last in (
                (max(turn.start, start - _INNER_TAG), start),
                (stop, stop + _INNER_TAG),
            ):
                rows = [row for row in clauses.between(first, last) if clauses.is_person[row]]
                if rows and not SPEAKING.isdisjoint(table.text[first:last]):
                    own = [row for row in clauses.between(start, stop) if table.pronoun[row] == I]
                    self.entity[own] = self.entity[rows[0]]
                    break

    def given_turns(self) -> Iterator[_Said]:
        scene, table = self.scene, self.scene.table
        present, is_pair = set(scene.given.values()), len(table.speaker_numbers) == 2
        for turn, addressee in zip(table.given_turns, addressees(scene), strict=True):
            speaker = scene.given.get(table.speaker_numbers[turn.speaker], NOBODY)
            is_direct = is_pair and turn.stop - turn.start <= _LONGEST_DIRECT
            for row in scene.clauses.between(turn.start, turn.stop):
                if table.pronoun[row] != YOU or table.is_quoted[row]:
                    continue
                if addressee != NOBODY and (is_direct or is_question(table, row)):
                    self.entity[row] = addressee
                elif self.entity[row] in present and self.entity[row] != addressee:
                    self.entity[row] = 2 * len(table)  # everyone, or anyone
            yield _Said(turn.start, turn.stop, speaker, addressee, 1.0, turn.speaker)

    def follow_calls(self) -> None:
        """Outside speech too, the `you` after `Ada,` is Ada."""
        scene, table = self.scene, self.scene.table
        voices = defaultdict(list)
        for row in scene.clauses.in_order[~table.is_quoted[scene.clauses.in_order]].tolist():
            voices[table.speaker[row]].append(row)
        for rows in voices.values():
            for row, call in called_yous(table, scene.clauses, rows, 3).items():
                self.entity[row] = self.entity[call]

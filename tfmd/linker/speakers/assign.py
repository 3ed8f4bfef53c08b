"""Gives each turn its people, and `I` and `you` to them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfmd.document import Document, Span
from tfmd.document.mention import KINDS, NAME
from tfmd.document.voices import Speech, Voices
from tfmd.languages.english.agreement import HE, SHE, YOU, I
from tfmd.languages.english.dashes import DASHES
from tfmd.languages.english.marks import is_mark
from tfmd.languages.english.speech import FORMS_OF_ADDRESS, SPEAKING
from tfmd.linker.speakers.features import gather_evidence
from tfmd.linker.speakers.ranker import Ranker
from tfmd.linker.voices.given import addressees, called_yous, is_question
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW, Turn

_SURE_ENOUGH_TO_RELINK = 0.5
_STATED = 0.9  # the least probability of a speaker whom the tag names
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
        for turn, (speaker, addressee, score) in zip(
            scene.turns, self._people(ranker), strict=True
        ):
            if ranker:
                self._give_pronouns(turn, speaker, addressee, score or 0)
            for piece in turn.pieces:
                start = piece.start + (is_mark(text[piece.start]) or text[piece.start] in DASHES)
                stop = piece.stop - is_mark(text[piece.stop - 1])
                if start < stop:
                    yield _Said(start, stop, speaker, addressee, score)

    def _people(self, ranker: Ranker | None) -> Iterator[tuple[int, int, float | None]]:
        if not ranker or not self.scene.turns:
            yield from [(NOBODY, NOBODY, None)] * len(self.scene.turns)
            return
        evidence = gather_evidence(self.scene, ranker.settings.speaker_candidates)
        least = max(ranker.settings.speaker_threshold, 1e-6)
        ranked = zip(
            self.scene.turns, evidence.candidates, ranker.rank(evidence)[:, 1:], strict=True
        )
        for turn, candidates, odds in ranked:
            is_stated = candidates == self._stated_speaker(turn)
            odds[is_stated, 0] = np.maximum(odds[is_stated, 0], _STATED)
            best = (odds[:, 0] + is_stated).argmax()
            score = round(float(odds[best, 0]), 4)
            is_known = score >= least
            heard = odds[:, 1] * (np.arange(len(odds)) != best) if is_known else odds[:, 1]
            addressee = int(candidates[heard.argmax()]) if heard.max() >= least else NOBODY
            yield (
                int(candidates[best]) if is_known else NOBODY,
                addressee,
                score if is_known else None,
            )

    def _stated_speaker(self, turn: Turn) -> int | None:
        """`said Ada` and `said I` settle it, whatever the turns around suggest."""
        table, row = self.scene.table, turn.tag.subject
        if row == NO_ROW or turn.tag.verb not in SPEAKING or turn.tag.is_before:
            return None
        entity = int(self.scene.entity[row])
        is_plain = table.pronoun[row] == I or table.kind[row] == KINDS.index(NAME)
        return entity if is_plain and self.scene.is_named[entity] else None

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

"""Chooses each turn's people from the ranker's probabilities, as far as its tag leaves it open."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfmd.document.mention import KINDS, NAME
from tfmd.languages.english.agreement import HE, SHE, YOU, I
from tfmd.linker.links.table import MentionTable
from tfmd.linker.speakers.features import gather_evidence
from tfmd.linker.speakers.ranker import Ranker
from tfmd.linker.tokens import Integers
from tfmd.linker.voices.given import is_plain_call
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW, Turn, is_answer

_STATED = 0.9  # the least probability of a speaker whom the tag gives
_KNOWN_GENDER = 0.99
_EXCHANGE, _TALK_LASTS = 10, 6  # tokens between two speakers' turns, and turns
_INDEFINITE = ("a", "an", "another", "some", "someone", "somebody")


class People(NamedTuple):
    speaker: int = NOBODY
    addressee: int = NOBODY
    score: float | None = None


def choose_people(scene: Scene, ranker: Ranker) -> Iterator[People]:
    """Only a conversation has addressees. A news report's sources speak to none of its people."""
    turns, ranked = scene.turns, list(_ranked(scene, ranker))
    is_talk = [_addresses_someone(scene.table, turn) for turn in turns]
    for index in range(1, len(turns)):
        gap = turns[index].start - turns[index - 1].pieces[-1].tag_stop
        is_talk[index] |= gap <= _EXCHANGE and ranked[index].speaker != ranked[index - 1].speaker
    for index, people in enumerate(ranked):
        near = is_talk[max(0, index - _TALK_LASTS) : index + _TALK_LASTS + 1]
        yield people if any(near) else people._replace(addressee=NOBODY)


def _addresses_someone(table: MentionTable, turn: Turn) -> bool:
    asks_you = YOU in table.pronoun[turn.spoken] and "?" in table.text[turn.start : turn.stop]
    calls = any(is_plain_call(table, row) for row in turn.calls)
    return asks_you or calls or turn.tag.listener != NO_ROW


def _ranked(scene: Scene, ranker: Ranker) -> Iterator[People]:
    if not scene.turns:
        return
    evidence = gather_evidence(scene, ranker.settings.speaker_candidates)
    least, stated = (
        max(ranker.settings.speaker_threshold, 1e-6),
        [_stated(scene, t) for t in scene.turns],
    )
    for index, odds in enumerate(ranker.rank(evidence)[:, 1:]):
        candidates, (speaks, hears) = evidence.candidates[index], odds.T
        speaker, speaks = stated[index], speaks * _may_speak(scene, scene.turns[index], candidates)
        # `said the cook` may describe someone who has a name, but not the one who just spoke.
        is_repeat = speaker is None and index and candidates[speaks.argmax()] == stated[index - 1]
        if is_repeat and is_answer(scene.table, *scene.turns[index - 1 : index + 1]):
            speaker = int(scene.entity[scene.turns[index].said_by])
        if speaker is not None:
            score = max(_STATED, float(speaks[candidates == speaker].sum()))
            hears = np.maximum(hears, speaks)  # whoever seemed to speak is at least there
        else:
            score = float(speaks.max())
            speaker = int(candidates[speaks.argmax()]) if score >= least else NOBODY
        hears = hears * (candidates != speaker)
        addressee = int(candidates[hears.argmax()]) if hears.max() >= least else NOBODY
        yield People(speaker, addressee, None if speaker == NOBODY else round(score, 4))


def _stated(scene: Scene, turn: Turn) -> int | None:
    """`said Ada`, `said I` and `said a boy` settle it, whatever the turns around suggest."""
    table, row = scene.table, turn.said_by
    if row == NO_ROW:
        return None
    entity, first = int(scene.entity[row]), table.text[table.spans[row, 0]].lower()
    is_name = table.pronoun[row] == I or table.kind[row] == KINDS.index(NAME)
    return entity if (is_name and scene.is_named[entity]) or first in _INDEFINITE else None


def _may_speak(scene: Scene, turn: Turn, candidates: Integers) -> NDArray[np.bool_]:
    """`he said` is neither the narrator nor someone who is known to be a woman."""
    pronoun = scene.table.pronoun[turn.said_by]
    if turn.said_by == NO_ROW or pronoun not in (HE, SHE):
        return np.ones(len(candidates), bool)
    is_opposite = scene.genders[candidates, SHE - pronoun] > _KNOWN_GENDER
    return np.asarray(~is_opposite & (candidates != scene.narrator))

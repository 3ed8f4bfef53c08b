"""What the ranker reads about each turn and each of its candidates.

Stored rankers depend on the order and the meaning of these features.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.languages.english import speech
from tfmd.languages.english.agreement import HE, SHE, YOU, I
from tfmd.linker.speakers.candidates import evidence_rows, find_candidates
from tfmd.linker.speakers.habits import habits
from tfmd.linker.tokens import Integers
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW, Turn
from tfmd.models.folder import Arrays

NEIGHBOURS = (-3, -2, -1, 1, 2, 3)
FEATURES = 87
Array = NDArray[Any]


@dataclass(frozen=True)
class Evidence:
    candidates: Integers  # [turns, candidates]
    features: NDArray[np.float16]  # [turns, candidates, FEATURES]


def batch_of(runs: Sequence[tuple[Evidence, slice]]) -> Arrays:
    """`beside` is the same entity's place in the turns around, counted flat from 1, or 0."""
    besides, offset = [], 0
    for evidence, run in runs:
        own = evidence.candidates[run]
        turns, width = np.arange(len(own)), own.shape[1]
        columns = []
        for step in NEIGHBOURS:
            other = (turns + step).clip(0, len(own) - 1)
            same = (own[:, :, None] == own[other][:, None, :]) & (own[:, :, None] != NOBODY)
            place = 1 + offset + other[:, None] * width + same.argmax(axis=2)
            columns.append(place * (same.any(axis=2) & (other == turns + step)[:, None]))
        besides.append(np.stack(columns, axis=2))
        offset += own.size
    return {
        "features": np.concatenate([e.features[run] for e, run in runs], dtype=np.float32),
        "real": np.concatenate([e.candidates[run] != NOBODY for e, run in runs]),
        "beside": np.concatenate(besides, dtype=np.int32),
    }


def gather_evidence(scene: Scene, most: int, usable: Array | None = None) -> Evidence:
    """`usable` narrows the rows that count as evidence."""
    usable = evidence_rows(scene) if usable is None else usable
    candidates = find_candidates(scene, usable, most)
    features = np.zeros((*candidates.shape, FEATURES), np.float16)
    if (candidates != NOBODY).any():
        columns = (
            *(column[:, None] for column in _of_turns(scene)),
            *_of_tags(scene, candidates),
            *_of_surroundings(scene, candidates, usable),
            *habits(scene, candidates),
        )
        for index, column in zip(range(FEATURES), columns, strict=True):
            features[:, :, index] = column
    return Evidence(candidates, features)


def _scaled(count: Any) -> Array:
    return np.asarray(np.log1p(np.maximum(count, 0)) / 3)


def _of_turns(scene: Scene) -> Iterator[Array]:
    table, turns = scene.table, scene.turns
    starts, stops = np.array([(turn.start, turn.stop) for turn in turns]).T
    ends = np.array([turn.pieces[-1].tag_stop for turn in turns])
    leads = np.array([turn.pieces[0].lead_start for turn in turns])
    gaps = _scaled(np.concatenate([[1000] * 2, leads[1:] - ends[:-1], [1000] * 2]))
    paragraphs = np.array([(t.pieces[0].paragraph, t.pieces[-1].paragraph) for t in turns]).T
    is_joined = np.pad((paragraphs[0, 1:] == paragraphs[1, :-1]) & table.has_paragraphs, 1)
    yield from (gaps[shift : shift + len(turns)] for shift in range(4))
    yield from (is_joined[:-1], is_joined[1:], np.full(len(turns), table.has_paragraphs))
    yield from (_scaled(stops - starts), _scaled(starts - paragraphs[0]) * table.has_paragraphs)
    yield _scaled([len(turn.pieces) - 1 for turn in turns])
    yield from np.array([_flags(scene, turn) for turn in turns], np.float32).T


def _flags(scene: Scene, turn: Turn) -> list[bool]:
    table, tag, text = scene.table, turn.tag, scene.table.text
    is_tagged = tag.subject != NO_ROW
    pronoun = table.pronoun[tag.subject] if is_tagged else -1
    spoken = set(table.pronoun[turn.spoken].tolist())
    opening, close = text[turn.start + 1 : turn.start + 2], text[turn.stop - 2]
    first = "".join(opening).lower()
    return [
        *(is_tagged, bool(tag.verb), tag.is_before, pronoun in (HE, SHE), pronoun == I),
        pronoun == 0 and bool(scene.is_named[scene.entity[tag.subject]]),
        *(tag.verb in verbs for verbs in (speech.ANSWERING, speech.GOING_ON, speech.ASKING)),
        *(tag.verb in speech.THINKING, tag.listener != NO_ROW, bool(turn.calls)),
        *(I in spoken, YOU in spoken, close == "?", close == "!", close in ("--", "—", "...")),
        first in ("yes", "no", "oh", "well", "certainly", "indeed", "not"),
        first in ("and", "but", "besides", "so", "then"),
        turn.start > 0 and text[turn.start - 1] in (":", ",", "--", "—"),
    ]


def _of_tags(scene: Scene, candidates: Integers) -> Iterator[Array]:
    table, turns, links = scene.table, scene.turns, scene.links
    genders = scene.genders[candidates]
    yield from (scene.is_named[candidates], genders[:, :, 0], genders[:, :, 1])
    yield candidates == scene.narrator
    for rows in np.array([(turn.tag.subject, turn.tag.listener) for turn in turns]).T:
        is_there = (rows != NO_ROW)[:, None]
        is_it = (scene.entity[rows, None] == candidates) & is_there
        is_sure = ~np.isin(table.pronoun[rows], (HE, SHE))[:, None]
        yield from (is_it, is_it & is_sure, is_it & is_sure & scene.is_named[candidates])
        linked = scene.entity[links.antecedents[rows]][:, None, :] == candidates[:, :, None]
        yield (linked * links.probabilities[rows, None, :]).sum(axis=2) * is_there
        pronoun = table.pronoun[rows, None]
        wanted = np.where(pronoun > 0, pronoun == (HE, SHE), links.agreement[rows, :2]) * is_there
        nouns = np.array([speech.GENDERED_NOUNS.get(table.text[h], 0) for h in table.head[rows]])
        wanted[nouns > 0] = (nouns[:, None] == (HE, SHE))[nouns > 0] & is_there[nouns > 0]
        agrees, differs = _agreement(genders, wanted)
        is_another = (candidates == scene.narrator) & is_there & (pronoun != I)
        yield from (agrees * ~is_another, np.maximum(differs, is_another))
    called = np.zeros((len(turns), 2))
    for index, turn in enumerate(turns):
        for row in turn.calls:
            gender = speech.FORMS_OF_ADDRESS.get(table.text[table.spans[row, 1]].lower())
            called[index] += (gender == HE, gender == SHE)
    yield from _agreement(genders, called.clip(max=1))


def _agreement(genders: Array, wanted: Array) -> Iterator[Array]:
    return ((genders * own[:, None, :]).sum(axis=2) for own in (wanted, wanted[:, ::-1]))


class _Events:
    """Some of the mentions, to be counted for each candidate between two places of its turn."""

    def __init__(self, entities: Array, places: Array, candidates: Integers) -> None:
        self._keys = np.sort((entities.astype(np.int64) << 32) + places)
        self._bases = candidates.astype(np.int64) << 32
        order = np.argsort(places, kind="stable")
        self._places, self._entities = places[order], np.append(entities[order], NOBODY - 1)
        self._candidates = candidates

    def _before(self, places: Array) -> Array:
        return np.searchsorted(self._keys, self._bases + places.clip(0)[:, None])

    def count(self, starts: Array, stops: Array) -> Array:
        return _scaled(self._before(stops) - self._before(starts))

    def share(self, starts: Array, stops: Array) -> Array:
        everyone = np.searchsorted(self._places, stops) - np.searchsorted(self._places, starts)
        return np.sqrt((self._before(stops) - self._before(starts)) / (1 + everyone[:, None]))

    def nearness(self, places: Array, is_after: bool) -> Array:
        keys = np.concatenate([[-(1 << 62)], self._keys, [1 << 62]])
        gaps = np.abs(keys[self._before(places) + is_after] - self._bases - places[:, None])
        return np.asarray(1 - np.log1p(gaps.clip(max=3000)) / np.log1p(3000))

    def is_nth(self, places: Array, step: int) -> Array:
        """Whether it is the first from there on, with 0, or the last before, with -1."""
        index = (np.searchsorted(self._places, places) + step).clip(-1, len(self._places))
        return np.asarray(self._entities[index, None] == self._candidates)


def _of_surroundings(scene: Scene, candidates: Integers, usable: Array) -> Iterator[Array]:
    table, turns = scene.table, scene.turns

    def events(rows: Array) -> _Events:
        return _Events(scene.entity[rows], table.spans[rows, 0], candidates)

    start, stop = np.array([(turn.start, turn.stop) for turn in turns]).T
    edges = np.array([*table.paragraphs, len(table.text)])
    if not table.has_paragraphs:
        edges = np.array([*table.sentence_starts, len(table.text)])
    at = np.searchsorted(edges, start, "right") - 1
    first, earlier, last = edges[at], edges[(at - 1).clip(0)], edges[np.searchsorted(edges, stop)]
    previous, following = np.append(0, stop[:-1]), np.append(start[1:], len(table.text))
    narrated = usable & ~table.is_quoted
    told, acts = events(narrated), events(narrated & scene.clauses.is_subject)
    is_sure = ~np.isin(table.pronoun, (HE, SHE))
    named = events(narrated & is_sure)
    is_tag, is_call = np.zeros((2, len(table)), bool)
    is_tag[[t.tag.subject for t in turns if t.tag.subject != NO_ROW and t.tag.verb]] = True
    is_call[[row for turn in turns for row in turn.calls]] = True
    tags, calls = events(is_tag), events(is_call)
    stretches = (first, start), (start, last), (previous, start), (stop, following)
    for kind in (told, acts):
        yield from (kind.count(*stretch) for stretch in stretches)
    for kind in (told, acts, named, tags, calls):
        yield from (kind.nearness(start, False), kind.nearness(stop, True))
    yield from (acts.is_nth(start, -1), acts.is_nth(start, -2), acts.is_nth(stop, 0))
    yield from (acts.is_nth(first, 0), acts.is_nth(earlier, 0), told.is_nth(start, -1))
    yield from (told.share(start - reach, stop + reach // 2) for reach in (150, 600, 3000))
    yield from (tags.share(start - reach, stop + reach) for reach in (400, 2000, 20_000))
    yield from (calls.count(start, stop), calls.share(start - 1000, stop + 1000))
    spoken_of = table.is_quoted & usable & ~is_call
    by_name, by_pronoun = events(spoken_of & is_sure), events(spoken_of & ~is_sure)
    yield from (by_name.count(start, stop), by_pronoun.count(start, stop))
    yield by_name.count(start - 300, stop + 300)
    for pronoun in (I, YOU):  # as the linker alone would have them
        yield events(table.is_quoted & (table.pronoun == pronoun)).share(start, stop)

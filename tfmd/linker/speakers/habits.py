"""How like a candidate's tagged speech a turn is: in its words, and in what it calls people."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.linker.tokens import Integers
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW

_MOST_SPEAKERS = 100
_PRIOR_WORDS, _PRIOR_CALLS = 1500, 10  # of everyone's speech, which each speaker starts with


def habits(scene: Scene, candidates: Integers) -> Iterator[NDArray[Any]]:
    table, turns = scene.table, scene.turns
    tagged = [
        int(scene.entity[t.tag.subject]) if t.tag.subject != NO_ROW and t.tag.verb else NOBODY
        for t in turns
    ]
    words = [[w for p in t.pieces for w in table.text[p.start + 1 : p.stop - 1]] for t in turns]
    calls = [table.exact[turn.calls].tolist() for turn in turns]
    yield _likeness(words, tagged, candidates, _PRIOR_WORDS)
    yield _likeness(calls, tagged, candidates, _PRIOR_CALLS)


def _likeness(
    bags: list[list[Any]], tagged: list[int], candidates: Integers, prior: int
) -> NDArray[Any]:
    """Naive Bayes against everyone's speech. A tagged turn is left out of its own evidence."""
    numbers: dict[Any, int] = defaultdict(count().__next__)
    coded = [np.array([numbers[item] for item in dict.fromkeys(bag)], np.int64) for bag in bags]
    usual = Counter(entity for entity in tagged if entity != NOBODY).most_common(_MOST_SPEAKERS)
    row_of = {entity: row for row, (entity, _) in enumerate(usual, 1)}
    counts = np.zeros((1 + len(row_of), len(numbers)), np.float32)
    for items, entity in zip(coded, tagged, strict=True):
        counts[row_of.get(entity, 0), items] += entity in row_of
    everyone = np.bincount(np.concatenate(coded), minlength=len(numbers))
    shares, totals = everyone / max(1, everyone.sum()), counts.sum(axis=1)
    found = np.zeros(candidates.shape, np.float32)
    for index, (items, entity) in enumerate(zip(coded, tagged, strict=True)):
        if len(items):
            rows = np.array([row_of.get(other, 0) for other in candidates[index].tolist()])
            is_own = ((rows == row_of.get(entity, -1)) * 1.0)[:, None]
            seen = counts[rows[:, None], items] - is_own + prior * shares[items]
            odds = seen / (totals[rows, None] - is_own * len(items) + prior) / shares[items]
            found[index] = np.log(odds).sum(axis=1) / np.sqrt(len(items))
    return found.clip(-3, 3)

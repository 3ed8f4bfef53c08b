"""The entities that each turn's speaker and addressee are chosen from."""

import numpy as np
from numpy.typing import NDArray

from tfmd.languages.english.agreement import WE, YOU, I
from tfmd.linker.tokens import Integers
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW

_REACH = 200  # mentions of people on either side
_NEAR = 60  # tokens, over which a mention's weight falls to a half
_SPOKEN_OF, _UNNAMED, _TAG_OR_CALL = 0.15, 0.25, 4.0


def evidence_rows(scene: Scene) -> NDArray[np.bool_]:
    """Those that may be a speaker's, without the `I` and `you` that are yet to be decided."""
    table, entity = scene.table, scene.entity
    is_open = table.is_quoted & np.isin(table.pronoun, (I, WE, YOU))
    is_tag = np.zeros(len(table), bool)
    is_tag[[t.tag.subject for t in scene.turns if t.tag.subject != NO_ROW and t.tag.verb]] = True
    people = np.bincount(entity, scene.clauses.is_person & ~is_open) / np.bincount(entity)
    may_speak = (people > 0.2) | (np.bincount(entity, is_tag) > 0) | scene.is_named & (people > 0)
    return np.asarray(may_speak[entity] & ~is_open)


def find_candidates(scene: Scene, usable: NDArray[np.bool_], most: int) -> Integers:
    """`[turns, most]`: those of its own tag and calls, then whoever is nearest, then `NOBODY`."""
    table, order = scene.table, scene.clauses.in_order
    weights = (
        np.where(table.is_quoted, _SPOKEN_OF, 1)
        * np.where(scene.is_named, 1, _UNNAMED)[scene.entity]
    )
    own = [
        [r for r in (t.tag.subject, t.tag.listener, *t.calls) if r != NO_ROW] for t in scene.turns
    ]
    marked = [row for rows in own for row in rows]
    weights[marked] = _TAG_OR_CALL * np.where(scene.is_named[scene.entity[marked]], 1, _UNNAMED)
    rows = order[usable[order]]
    places, entities, weights = table.spans[rows, 0], scene.entity[rows], weights[rows]
    middles = np.searchsorted(places, [turn.start for turn in scene.turns]).tolist()
    found = np.full((len(scene.turns), most), NOBODY, np.int32)
    for index, (turn, middle) in enumerate(zip(scene.turns, middles, strict=True)):
        near = slice(max(0, middle - _REACH), middle + _REACH // 2)
        gaps = np.maximum(turn.start - places[near], 2 * (places[near] - turn.stop)).clip(0)
        present, inverse = np.unique(entities[near], return_inverse=True)
        pulls = np.bincount(inverse, weights[near] / (1 + gaps / _NEAR))
        first = [scene.entity[row] for row in own[index][:4] if usable[row]]
        best = list(dict.fromkeys([*first, *present[np.argsort(-pulls, kind="stable")[:most]]]))[
            :most
        ]
        found[index, : len(best)] = best
    return found

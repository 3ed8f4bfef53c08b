"""A step of training: one document, and the two choices of each mention that its loss compares.

The loss of a mention is the greatest `cost * (MARGIN + score - the best right score)` among its
choices, of which those that cost nothing are right. So all are scored, but two have a gradient.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document
from tfmd.features.batching import from_step
from tfmd.metrics.coreference import entities
from tfmd.models.folder import Arrays
from tfmd.resolvers.stanford.retrained.features import Inputs
from tfmd.resolvers.stanford.retrained.ranking import choices_of
from tfmd.resolvers.stanford.retrained.rewards import b_cubed_after

MARGIN = 3.0
"""That of its makers' code, which the released weights were trained for."""
Example = tuple[Document, Inputs]
_ROUNDING = 1e-9


class RivalBatches:
    """Each is made when it is asked for, from the weights that `current` then returns."""

    def __init__(self, examples: list[Example], current: Callable[[], Arrays], seed: int) -> None:
        self._examples, self._current, self._seed = examples, current, seed
        self.per_epoch = len(examples)

    def starting_at(self, step: int) -> Iterator[Arrays]:
        for index in from_step(self._epoch, self.per_epoch, step):
            yield batch_of(*self._examples[index], self._current())

    def _epoch(self, number: int) -> list[int]:
        return list(np.random.default_rng([self._seed, number]).permutation(self.per_epoch))


def batch_of(document: Document, inputs: Inputs, weights: Arrays) -> Arrays:
    """`rivals` count through the rows of `mentions`, and go on through those of `pairs`."""
    choices, gold = choices_of(inputs, weights), entities(document, singletons=False)
    # As in its makers' code, since one choice moves the B³ of a long document less.
    scale = (len(inputs.spans) + sum(map(len, gold))) / 10
    rows: list[int] = []
    rivals, costs = [], []
    rewards = b_cubed_after(choices, inputs.spans, gold)
    for mention, (candidates, reward) in enumerate(zip(inputs.candidates, rewards, strict=True)):
        lost = reward.max() - reward
        if lost.max() < _ROUNDING:
            continue
        right, wrong = _rivals(choices[mention].scores, lost)
        costs.append(scale * lost[wrong])
        for choice in (right, wrong):
            rivals.append(len(choices) + len(rows) if choice else mention)
            rows += [candidates[choice - 1]] if choice else []
    antecedents, anaphors, kinds = inputs.pairs[rows].T
    parts = inputs.vectors[antecedents], inputs.vectors[anaphors], inputs.kinds[kinds]
    return {
        "mentions": inputs.vectors,
        "pairs": np.hstack(parts),
        "rivals": np.array(rivals, np.int32).reshape(-1, 2),
        "costs": np.array(costs, np.float32),
        "lengths": np.array([document.token_count], np.int32),
    }


def _rivals(scores: NDArray[Any], lost: NDArray[Any]) -> tuple[int, int]:
    """Where every margin holds, the wrong one is the nearest, which dropout may yet lift."""
    rights, wrongs = np.flatnonzero(lost < _ROUNDING), np.flatnonzero(lost >= _ROUNDING)
    right = rights[scores[rights].argmax()]
    losses = lost[wrongs] * np.maximum(MARGIN + scores[wrongs] - scores[right], 0)
    return int(right), int(wrongs[(losses if losses.any() else scores[wrongs]).argmax()])

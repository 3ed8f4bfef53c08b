"""Scores each mention's choices in NumPy, and takes the best."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.models.folder import Arrays
from tfmd.resolvers.stanford.retrained.features import Inputs

_PAIRS_AT_ONCE = 1024


def layers_of(weights: Mapping[str, Any], network: str) -> list[tuple[Any, Any]]:
    """The kernels and biases of `link` or `new`. Each layer of more than one unit has a ReLU."""
    prefix = f"scorer/{network}/"
    depth = sum(name.startswith(prefix) for name in weights) // 2
    return [(weights[f"{prefix}{n}/kernel"], weights[f"{prefix}{n}/bias"]) for n in range(depth)]


@dataclass(frozen=True)
class Choices:
    """A mention's. The first is to start a chain, which counts as being its own antecedent."""

    antecedents: NDArray[Any]
    scores: NDArray[np.float32]


def choices_of(inputs: Inputs, weights: Arrays) -> list[Choices]:
    if not inputs.spans:
        return []
    (kernel, bias), *upper = layers_of(weights, "new")
    new = _finished(inputs.vectors @ kernel + bias, upper)
    links = _link_scores(inputs, weights)
    return [
        Choices(np.append(mention, inputs.pairs[rows, 0]), np.append(new[mention], links[rows]))
        for mention, rows in enumerate(inputs.candidates)
    ]


def _link_scores(inputs: Inputs, weights: Arrays) -> NDArray[np.float32]:
    """The first layer is linear in each part of a pair, so it is applied to the parts."""
    scores = np.empty(len(inputs.pairs), np.float32)
    if not len(scores):
        return scores
    (kernel, bias), *upper = layers_of(weights, "link")
    size = inputs.vectors.shape[1]
    earlier, later = inputs.vectors @ kernel[:size], inputs.vectors @ kernel[size : 2 * size]
    between = inputs.kinds @ kernel[2 * size :] + bias
    for first in range(0, len(scores), _PAIRS_AT_ONCE):
        part = slice(first, first + _PAIRS_AT_ONCE)
        antecedents, anaphors, kinds = inputs.pairs[part].T
        scores[part] = _finished(earlier[antecedents] + later[anaphors] + between[kinds], upper)
    return scores


def _finished(sums: NDArray[Any], upper: list[tuple[Any, Any]]) -> NDArray[np.float32]:
    for kernel, bias in upper:
        sums = (np.maximum(sums, 0) if sums.shape[1] > 1 else sums) @ kernel + bias
    return sums[:, 0]


def best_antecedents(choices: list[Choices], threshold: float = 0.0) -> list[int]:
    best = [
        (own, int(own.scores[1:].argmax()) + 1 if len(own.scores) > 1 else 0) for own in choices
    ]
    return [
        int(own.antecedents[at if own.scores[at] > own.scores[0] + threshold else 0])
        for own, at in best
    ]

"""The two networks of `network` in NumPy, so that prediction needs no TensorFlow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.models.folder import Arrays
from tfmd.models.validation import require_finite

CODE_SIZE, COARSE_SIZE = 16, 64
PRONOUN_KINDS = 4  # he, she, it and they
IMPOSSIBLE = -1e4
Array = NDArray[Any]


@dataclass(frozen=True)
class NumpyNetwork:
    weights: Arrays

    def heads(self, inputs: Arrays) -> Array:
        x = self._linear("token", self._with_codes(inputs["tokens"], inputs["codes"]))
        x += self._linear("span", inputs["spans"])[inputs["owners"]]
        require_finite(scores := self._linear("output", _relu(x)))
        return scores

    def links(self, inputs: Arrays, most: int) -> Arrays:
        linear, own, candidates = self._linear, inputs["anaphors"], inputs["candidates"]
        x = self._with_codes(inputs["vectors"], inputs["codes"])
        mentions = _relu(linear("mention", x))
        anaphors, codes, rows = mentions[own], inputs["pair_codes"], np.arange(len(own))[:, None]
        matches = linear("query", anaphors) @ linear("key", mentions).T
        weights = linear("code_weights", anaphors)
        coarse = weights.take(codes + rows[:, :, None] * weights.shape[1]).sum(axis=2)
        coarse += matches[rows, candidates] / np.float32(COARSE_SIZE**0.5)
        coarse[~inputs["real"]] = IMPOSSIBLE

        kept = np.argsort(-coarse, axis=1)[:, :most]
        others, size = candidates[rows, kept], inputs["vectors"].shape[1] // 4
        meanings = linear("meaning", np.concatenate([x[:, : 2 * size], mentions], axis=1))
        width = meanings.shape[1]
        pairs = np.zeros((*kept.shape, width + weights.shape[1]), np.float32)
        np.multiply(meanings[own, None], meanings[others], out=pairs[:, :, :width])
        np.put_along_axis(pairs, width + codes[rows, kept], 1, axis=2)
        pairs = linear("pair", pairs)
        pairs += linear("anaphor", anaphors)[:, None]
        pairs += linear("antecedent", mentions)[others]
        fine = linear("output", _relu(linear("hidden", _relu(pairs))))[:, :, 0]
        require_finite(scores := coarse[rows, kept] + fine)
        return {"kept": kept, "scores": scores, "agreement": linear("agreement", anaphors)}

    def _with_codes(self, vectors: Array, codes: Array) -> Array:
        embedded = self.weights["scorer/codes"][codes].reshape(len(codes), -1)
        return np.concatenate([vectors, embedded], axis=1)

    def _linear(self, name: str, x: Array) -> Array:
        flat = x.reshape(-1, x.shape[-1]) @ self.weights[f"scorer/{name}/kernel"]
        flat += self.weights[f"scorer/{name}/bias"]
        return flat.reshape(*x.shape[:-1], -1)


def _relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)

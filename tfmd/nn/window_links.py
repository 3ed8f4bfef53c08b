"""Ranking antecedents, and a small linker within a row that teaches an encoder what links need."""

import numpy as np

from tfmd.nn.backend import tf
from tfmd.nn.parts import Linear, Part, Randomness, Tensors

_IMPOSSIBLE = -1e4
_SIZE = 128


def ranking_loss(scores: tf.Tensor, right: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
    """Minus the log of the probability on all of a choice's right candidates, weighed by its share.

    `scores` are `[rows, candidates]`, against 0 for none, which is right if no candidate is.
    `right` is `[rows, choices, candidates]`, and `shares` are `[rows, choices]`.
    """
    is_new = ~tf.reduce_any(right, axis=2, keepdims=True)
    scores, right = tf.pad(scores, [[0, 0], [1, 0]]), tf.concat([is_new, right], axis=2)
    gold = tf.reduce_logsumexp(tf.where(right, scores[:, None], _IMPOSSIBLE), axis=2)
    return tf.reduce_sum(shares * (tf.reduce_logsumexp(scores, 1, keepdims=True) - gold), axis=1)


class WindowLinks(Part):
    """It is given what a linker's own codes would say, so the encoder is left with the rest."""

    def __init__(self, random: Randomness, size: int, codes: int) -> None:
        super().__init__("links", random)
        self.query = self.part(Linear("query", random, 3 * size, _SIZE))
        self.key = self.part(Linear("key", random, 3 * size, _SIZE))
        self.code_weights = self.part(Linear("code_weights", random, 3 * size, codes))
        # It starts by knowing nothing, so that its first errors do not shake a trained encoder.
        for layer in (self.query, self.code_weights):
            layer.kernel.assign(np.zeros(layer.kernel.shape, np.float32))

    @staticmethod
    def signature() -> dict[str, tf.TensorSpec]:
        return {
            "link_spans": tf.TensorSpec([None, 3], tf.int32),  # row, start and end
            "link_candidates": tf.TensorSpec([None, None], tf.int32),  # -1 is none
            "link_codes": tf.TensorSpec([None, None, None], tf.int32),
            "link_right": tf.TensorSpec([None, None, None], tf.bool),
            "link_shares": tf.TensorSpec([None, None]),
        }

    def summed_loss(self, tokens: tf.Tensor, batch: Tensors) -> tf.Tensor:
        rows, starts, ends = tf.unstack(batch["link_spans"], axis=1)

        def at(vectors: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
            return tf.gather_nd(vectors, tf.stack([rows, places], axis=1))

        first, sums = at(tokens, starts), tf.cumsum(tokens, axis=1)
        widths = tf.cast(ends - starts + 1, tf.float32)[:, None]
        mean = (at(sums, ends) - at(sums, starts) + first) / widths
        mentions = tf.concat([first, at(tokens, ends), mean], axis=1)
        candidates = batch["link_candidates"]
        matches = tf.matmul(self.query(mentions), self.key(mentions), transpose_b=True) / _SIZE**0.5
        scores = tf.gather(matches, tf.maximum(candidates, 0), batch_dims=1)
        weights = tf.gather(self.code_weights(mentions), batch["link_codes"], batch_dims=1)
        scores = tf.where(candidates >= 0, scores + tf.reduce_sum(weights, axis=2), _IMPOSSIBLE)
        return tf.reduce_sum(ranking_loss(scores, batch["link_right"], batch["link_shares"]))

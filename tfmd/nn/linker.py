"""Scores each span's antecedents (Lee, He and Zettlemoyer 2018; Lee et al. 2017)."""

from typing import Any, NamedTuple

import tensorflow as tf

from tfmd.features import resolver_inputs as columns
from tfmd.nn.parts import Linear, Part, Randomness, project
from tfmd.settings import CorefSettings

IMPOSSIBLE = -1e30
_DISTANCE_BUCKETS = [1, 2, 3, 4, 5, 8, 16, 32, 64]  # the lowest distance of all but the first
_MATCHES = 6
_UNKNOWN_GENRE_RATE = 0.1  # so that it learns to read text of no known genre


class Spans(NamedTuple):
    """In reading order."""

    vectors: tf.Tensor  # [spans, size]
    scores: tf.Tensor  # [spans]
    facts: tf.Tensor  # [spans, FACTS]
    coreferential: tf.Tensor  # [spans]: 1 - the singleton probability


class Linker(Part):
    def __init__(self, random: Randomness, settings: CorefSettings, inputs: int, genres: int):
        super().__init__("linker", random)
        self.settings = settings
        size, small = settings.span_size or inputs, settings.feature_size

        def linear(name: str, wanted: object, inputs: int, outputs: int) -> Any:
            return self.part(Linear(name, random, inputs, outputs)) if wanted else None

        def table(name: str, wanted: object, rows: int) -> tf.Variable | None:
            return self.weight(name, random.glorot(rows, small)) if wanted and small else None

        self.narrow = linear("narrow", settings.span_size, inputs, size)
        self.coarse = linear("coarse", settings.coarse_to_fine, size, size)
        self.gate = linear("gate", settings.coref_depth > 1, 2 * size, size)
        self.distances = table("distances", True, len(_DISTANCE_BUCKETS) + 1)
        self.speakers = table("speakers", settings.use_metadata, 2)
        self.genres = table("genres", settings.use_metadata, genres + 1)
        uses = settings.singleton_features
        features = small * (3 if settings.use_metadata else 1) + _MATCHES * settings.match_features
        features += 2 * ("probability" in uses) + 4 * ("mentions" in uses) + 2 * ("pairs" in uses)
        self.part_sizes = (size, size, size, features)
        width = settings.ffnn_size
        self.hidden = [
            linear(f"hidden_{n}", True, width if n else sum(self.part_sizes), width)
            for n in range(settings.ffnn_depth)
        ]
        self.top = linear("output", True, width, 1)

    def call(
        self, spans: Spans, genre: tf.Tensor, training: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the antecedents' indices and scores, `[spans, antecedents]`. None scores 0."""
        vectors = spans.vectors
        if self.narrow:
            vectors = self.narrow(self._dropout(vectors, training))
        antecedents, coarse = self._prune(spans, vectors, training)
        features = self._features(spans, antecedents, genre, training)
        for remaining in reversed(range(self.settings.coref_depth)):
            earlier = tf.gather(vectors, antecedents)  # [spans, antecedents, size]
            scores = coarse + self._fine(vectors, earlier, antecedents, features, training)
            if remaining:
                shares = tf.nn.softmax(tf.pad(scores, [[0, 0], [1, 0]]))
                expected = shares[:, :1] * vectors + tf.einsum("sa,sad->sd", shares[:, 1:], earlier)
                kept = tf.sigmoid(self.gate(tf.concat([vectors, expected], axis=1)))
                vectors = kept * vectors + (1 - kept) * expected
        return antecedents, scores

    def _dropout(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        return self.random.dropout(x, self.settings.dropout_rate, training)

    def _prune(
        self, spans: Spans, vectors: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The best antecedents by a bilinear score, or else the nearest."""
        index = tf.range(tf.shape(vectors)[0])
        most = tf.minimum(self.settings.max_top_antecedents, tf.size(index))
        doubtful = spans.facts[:, columns.DOUBTFUL] > 0
        allowed = (index[:, None] > index) & ~(doubtful[:, None] & doubtful)
        scores = spans.scores[:, None] + spans.scores + tf.where(allowed, 0.0, IMPOSSIBLE)
        if self.coarse:
            sides = (self._dropout(x, training) for x in (self.coarse(vectors), vectors))
            scores += tf.matmul(*sides, transpose_b=True)
        order = scores if self.coarse else tf.where(allowed, index, -1)
        antecedents = tf.math.top_k(order, most).indices
        return antecedents, tf.gather(scores, antecedents, batch_dims=1)

    def _features(
        self, spans: Spans, antecedents: tf.Tensor, genre: tf.Tensor, training: bool
    ) -> tf.Tensor:
        """Return `[spans, antecedents, features]`."""
        settings = self.settings
        own, other = spans.facts[:, None], tf.gather(spans.facts, antecedents)
        same = own == other
        distances = tf.range(tf.shape(antecedents)[0])[:, None] - antecedents
        if training:
            genre *= tf.cast(self.random.mask([], _UNKNOWN_GENRE_RATE) > 0, tf.int32)
        rows = (
            tf.raw_ops.Bucketize(input=distances, boundaries=_DISTANCE_BUCKETS),
            tf.cast(same[..., columns.SPEAKER], tf.int32),
            tf.zeros_like(antecedents) + genre,
        )
        parts = [tf.zeros([*tf.unstack(tf.shape(antecedents)), 0])]
        for table, row in zip((self.distances, self.speakers, self.genres), rows, strict=True):
            if table is not None:
                parts.append(
                    project(tf.one_hot(row, table.shape[0]), self._dropout(table, training))
                )
        values = _matches(own, other, same) if settings.match_features else []
        theirs = tf.gather(spans.coreferential, antecedents)
        both = [spans.coreferential[:, None] + tf.zeros_like(theirs), theirs]
        low = [p < settings.likely_singleton_below for p in both]
        high = [p > settings.likely_coreferential_above for p in both]
        uses = {
            "probability": both,
            "mentions": low + high,
            "pairs": [low[0] & low[1], high[0] & high[1]],
        }
        values += [
            v for use, own in uses.items() if use in settings.singleton_features for v in own
        ]
        parts += [tf.cast(value, tf.float32)[..., None] for value in values]
        return tf.concat(parts, axis=-1)

    def _fine(
        self,
        vectors: tf.Tensor,
        earlier: tf.Tensor,
        antecedents: tf.Tensor,
        features: tf.Tensor,
        training: bool,
    ) -> tf.Tensor:
        """A feed-forward network over `[span, antecedent, their product, features]`."""
        first, *deeper = self.hidden
        for_own, for_other, for_both, for_features = tf.split(first.kernel, list(self.part_sizes))
        x = project(vectors[:, None] * earlier, for_both)
        x += project(vectors, for_own, first.bias)[:, None]
        x += tf.gather(project(vectors, for_other), antecedents)
        if self.part_sizes[-1]:
            x += project(features, for_features)
        for linear in [*deeper, self.top]:
            x = tf.nn.relu(x)
            if training and self.settings.dropout_rate:  # one mask for all of a span's antecedents
                shape = [tf.shape(x)[0], 1, self.settings.ffnn_size]
                x *= self.random.mask(shape, self.settings.dropout_rate)
            x = linear(x)
        return x[..., 0]


def _matches(own: tf.Tensor, other: tf.Tensor, same: tf.Tensor) -> list[tf.Tensor]:
    """What a large corpus would teach, and a small one does not."""
    pronoun = own[..., columns.PRONOUN] > 0
    gaps = own[..., columns.START] - other[..., columns.END]
    return [
        same[..., columns.WORDING] & ~pronoun,
        same[..., columns.HEAD] & ~pronoun,
        same[..., columns.HEAD] & pronoun,
        same[..., columns.HEAD] & pronoun & same[..., columns.SPEAKER],
        gaps <= 0,
        tf.math.log1p(tf.cast(tf.clip_by_value(gaps, 0, 1000), tf.float32)) / 4,
    ]

"""The end-to-end coreference resolver: LEE MD's encoder and spans, under an antecedent scorer."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfmd.detection import network as detection
from tfmd.detection.decoding import Candidates, best_without_crossing
from tfmd.models.folder import Arrays
from tfmd.nn.backend import tf
from tfmd.nn.encoders import Encoded
from tfmd.nn.network import Network
from tfmd.nn.parts import Linear, Part, Randomness, Tensors, project
from tfmd.resolvers.end_to_end import features as columns
from tfmd.resolvers.end_to_end.features import FACTS, GROUPS, resolver_shapes
from tfmd.resolvers.end_to_end.settings import EndToEndDescription, EndToEndSettings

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


class AntecedentScorer(Part):
    """Lee, He and Zettlemoyer (2018), or with other settings Lee et al. (2017)."""

    def __init__(self, random: Randomness, settings: EndToEndSettings, inputs: int, genres: int):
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
        features = self._pair_features(spans, antecedents, genre, training)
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

    def _pair_features(
        self, spans: Spans, antecedents: tf.Tensor, genre: tf.Tensor, training: bool
    ) -> tf.Tensor:
        """Return `[spans, antecedents, features]`."""
        settings = self.settings
        later, earlier = spans.facts[:, None], tf.gather(spans.facts, antecedents)
        same = later == earlier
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
        values = _matches(later, earlier, same) if settings.match_features else []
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
            v for use, group in uses.items() if use in settings.singleton_features for v in group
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
        for_later, for_earlier, for_both, for_features = tf.split(first.kernel, [*self.part_sizes])
        x = project(vectors[:, None] * earlier, for_both)
        x += project(vectors, for_later, first.bias)[:, None]
        x += tf.gather(project(vectors, for_earlier), antecedents)
        if self.part_sizes[-1]:
            x += project(features, for_features)
        for linear in [*deeper, self.top]:
            x = tf.nn.relu(x)
            if training and self.settings.dropout_rate:  # one mask for all of a span's antecedents
                shape = [tf.shape(x)[0], 1, self.settings.ffnn_size]
                x *= self.random.mask(shape, self.settings.dropout_rate)
            x = linear(x)
        return x[..., 0]


def _matches(later: tf.Tensor, earlier: tf.Tensor, same: tf.Tensor) -> list[tf.Tensor]:
    """What a large corpus would teach, and a small one does not."""
    pronoun = later[..., columns.PRONOUN] > 0
    gaps = later[..., columns.START] - earlier[..., columns.END]
    return [
        same[..., columns.WORDING] & ~pronoun,
        same[..., columns.HEAD] & ~pronoun,
        same[..., columns.HEAD] & pronoun,
        same[..., columns.HEAD] & pronoun & same[..., columns.SPEAKER],
        gaps <= 0,
        tf.math.log1p(tf.cast(tf.clip_by_value(gaps, 0, 1000), tf.float32)) / 4,
    ]


class ResolverNetwork(Network):
    def __init__(self, description: EndToEndDescription) -> None:
        detector = detection.build_network(description)
        shapes = resolver_shapes(description)
        signature = {name: tf.TensorSpec(*spec) for name, spec in shapes.items()}
        super().__init__("resolver", detector.encoder, detector.scorer, signature)
        self._encoder_inputs = tuple(detector.signature)
        settings, size = description.settings, sum(self.scorer.part_sizes)
        self.linker = AntecedentScorer(self.scorer.random, settings, size, len(description.genres))

    def named_weights(self) -> dict[str, tf.Variable]:
        added = {f"linker/{name}": weight for name, weight in self.linker.named_weights().items()}
        return super().named_weights() | added

    def target_signature(self, settings: object) -> dict[str, tf.TensorSpec]:
        return {"targets": tf.TensorSpec([None], tf.int32)}

    def spans(
        self, inputs: Tensors, finds_mentions: bool, training: bool = False
    ) -> tuple[tf.Tensor, Spans]:
        """Keep the best `room` candidates, and return their indices too."""
        groups = [
            {name: inputs[f"{name}_{n}"] for name in self._encoder_inputs} for n in range(GROUPS)
        ]
        encoded = [self.encoder(group, training=training) for group in groups]
        if finds_mentions:
            # No gradient reaches a span that is pruned, so only the kept ones are scored with one.
            scores = [
                self.scorer(e, g["spans"], training=training)
                for e, g in zip(encoded, groups, strict=True)
            ]
            flat = tf.concat([tf.reshape(part, [-1]) for part in scores], axis=0)
            logits = tf.stop_gradient(tf.gather(flat, inputs["candidate_places"]))
            arguments = [inputs["candidates"], logits, inputs["room"]]
            chosen = tf.ensure_shape(tf.numpy_function(_choose, arguments, tf.int32), [None])
        else:
            chosen = tf.range(tf.shape(inputs["candidates"])[0])
        sides = (
            _in_reading_order(parts, inputs["token_places"]) for parts in zip(*encoded, strict=True)
        )
        vectors = self._vectors(Encoded(*sides), tf.gather(inputs["candidates"], chosen), training)
        scores = self._mention_scores(vectors, training)
        kept = tf.sort(tf.math.top_k(scores, tf.minimum(inputs["room"], tf.size(scores))).indices)
        chosen = tf.gather(chosen, kept)
        given = (tf.gather(inputs[name], chosen) for name in ("facts", "coreferential"))
        return chosen, Spans(tf.gather(vectors, kept), tf.gather(scores, kept), *given)

    def _vectors(self, text: Encoded, spans: tf.Tensor, training: bool) -> tf.Tensor:
        """`[start, end, width, attended head]`, which the detector's scorer never builds whole."""
        scorer = self.scorer
        starts, ends = spans[:, 0], spans[:, 1]
        parts = [tf.gather(text.tokens, starts), tf.gather(text.tokens, ends)]
        if scorer.widths is not None:  # another model's mention may be wider than any of its own
            widths = tf.gather(scorer.widths, tf.minimum(ends - starts, scorer.widths.shape[0] - 1))
            parts.append(scorer.random.dropout(widths, scorer.rate, training))
        if scorer.attention is not None:
            position = tf.range(tf.shape(text.tokens)[0])
            inside = (position >= starts[:, None]) & (position <= ends[:, None])
            scores = scorer.attention(text.tokens)[:, 0] + tf.where(inside, 0.0, IMPOSSIBLE)
            parts.append(tf.matmul(tf.nn.softmax(scores), text.heads))
        return tf.concat(parts, axis=1)

    def _mention_scores(self, vectors: tf.Tensor, training: bool) -> tf.Tensor:
        scorer = self.scorer
        for linear in scorer.hidden:
            vectors = scorer.random.dropout(tf.nn.relu(linear(vectors)), scorer.rate, training)
        return scorer.top(vectors)[:, 0]

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        """The marginal log-likelihood of the right antecedents, or of having none."""
        settings = self.linker.settings
        chosen, spans = self.spans(batch, settings.finds_mentions, training)
        antecedents, scores = self.linker(spans, batch["genre"], training=training)
        chains = tf.gather(batch["targets"], chosen)
        right = (tf.gather(chains, antecedents) == chains[:, None]) & (chains[:, None] > 0)
        right &= scores > IMPOSSIBLE / 2
        right = tf.concat([~tf.reduce_any(right, axis=1, keepdims=True), right], axis=1)
        scores = tf.pad(scores, [[0, 0], [1, 0]])
        of_right = tf.reduce_logsumexp(tf.where(right, scores, IMPOSSIBLE), axis=1)
        loss = tf.reduce_sum(tf.reduce_logsumexp(scores, axis=1) - of_right)
        if settings.mention_loss_weight:
            linked = tf.cast(chains > 0, tf.float32)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(linked, spans.scores)
            loss += settings.mention_loss_weight * tf.reduce_sum(losses)
        return loss


build_network = ResolverNetwork


def _in_reading_order(groups: tuple[tf.Tensor, ...], places: tf.Tensor) -> tf.Tensor:
    flat = tf.concat([tf.reshape(group, [-1, group.shape[-1]]) for group in groups], axis=0)
    return tf.gather(flat, places)


def _choose(spans: NDArray[np.int32], logits: NDArray[np.float32], room: Any) -> NDArray[np.int32]:
    starts, ends = spans.T
    candidates = Candidates(int(ends.max()) + 1, starts, ends, logits, np.zeros_like(starts))
    return np.sort(best_without_crossing(candidates, int(room))).astype(np.int32)


class ResolverFunctions:
    """Arrays in, arrays out: first a passage's spans, and then the links among any spans."""

    def __init__(self, network: ResolverNetwork, finds_mentions: bool) -> None:
        traced = partial(tf.function, autograph=False)
        self._spans = traced(
            partial(network.spans, finds_mentions=finds_mentions),
            input_signature=[network.signature],
        )
        spans = Spans(
            tf.TensorSpec([None, sum(network.scorer.part_sizes)]),
            tf.TensorSpec([None]),
            tf.TensorSpec([None, FACTS], tf.int64),
            tf.TensorSpec([None]),
        )
        self._link = traced(
            lambda spans, genre: network.linker(spans, genre),
            input_signature=[spans, tf.TensorSpec([], tf.int32)],
        )

    def spans(self, inputs: Arrays) -> Arrays:
        _, spans = self._spans(inputs)
        return {name: np.asarray(value) for name, value in spans._asdict().items()}

    def link(self, spans: Arrays, genre: Any) -> NDArray[np.int32]:
        """Return each span's best antecedent, or -1."""
        antecedents, scores = map(np.asarray, self._link(Spans(**spans), genre))
        best = np.arange(len(scores)), scores.argmax(axis=1)
        return np.where(scores[best] > 0, antecedents[best], -1)

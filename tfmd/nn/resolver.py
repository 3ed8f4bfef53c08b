"""The end-to-end coreference resolver: LEE MD's encoder and spans, under a linker."""

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tfmd.decoding import Candidates, best_without_crossing
from tfmd.features.resolver_inputs import FACTS, GROUPS, resolver_shapes
from tfmd.model_folder import Arrays, ResolverDescription
from tfmd.nn.encoders import Encoded
from tfmd.nn.linker import IMPOSSIBLE, Linker, Spans
from tfmd.nn.network import Network, build_network
from tfmd.nn.parts import Tensors
from tfmd.settings import OWN, CorefSettings


class ResolverNetwork(Network):
    def __init__(self, description: ResolverDescription) -> None:
        detector = build_network(description)
        shapes = resolver_shapes(description)
        signature = {name: tf.TensorSpec(*spec) for name, spec in shapes.items()}
        super().__init__("resolver", detector.encoder, detector.scorer, signature)
        self._encoder_inputs = tuple(detector.signature)
        settings = description.settings
        assert isinstance(settings, CorefSettings)
        size = sum(self.scorer.part_sizes)
        self.linker = Linker(self.scorer.random, settings, size, len(description.genres))

    def named_weights(self) -> dict[str, tf.Variable]:
        own = {f"linker/{name}": weight for name, weight in self.linker.named_weights().items()}
        return super().named_weights() | own

    def target_signature(self, settings: object) -> dict[str, tf.TensorSpec]:
        return {"targets": tf.TensorSpec([None], tf.int32)}

    def spans(self, inputs: Tensors, own: bool, training: bool = False) -> tuple[tf.Tensor, Spans]:
        """Keep the best `room` candidates, and return their indices too."""
        groups = [
            {name: inputs[f"{name}_{n}"] for name in self._encoder_inputs} for n in range(GROUPS)
        ]
        encoded = [self.encoder(group, training=training) for group in groups]
        if own:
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
        chosen, spans = self.spans(batch, settings.mention_source == OWN, training)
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


def _in_reading_order(groups: tuple[tf.Tensor, ...], places: tf.Tensor) -> tf.Tensor:
    flat = tf.concat([tf.reshape(group, [-1, group.shape[-1]]) for group in groups], axis=0)
    return tf.gather(flat, places)


def _choose(spans: NDArray[np.int32], logits: NDArray[np.float32], room: Any) -> NDArray[np.int32]:
    starts, ends = spans.T
    candidates = Candidates(int(ends.max()) + 1, starts, ends, logits, np.zeros_like(starts))
    return np.sort(best_without_crossing(candidates, int(room))).astype(np.int32)


class ResolverFunctions:
    """Arrays in, arrays out: first a passage's spans, and then the links among any spans."""

    def __init__(self, network: ResolverNetwork, own: bool) -> None:
        traced = partial(tf.function, autograph=False)
        self._spans = traced(partial(network.spans, own=own), input_signature=[network.signature])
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

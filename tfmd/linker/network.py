"""The linker's two networks. `numpy_network` repeats them in NumPy, for prediction."""

from typing import Any

import numpy as np

from tfmd.document.mention import KINDS
from tfmd.linker.heads.features import token_code_sizes
from tfmd.linker.links.features import PAIR_CODE_SIZES, mention_code_sizes
from tfmd.linker.numpy_network import COARSE_SIZE, CODE_SIZE, IMPOSSIBLE, PRONOUN_KINDS
from tfmd.linker.settings import LinkerDescription
from tfmd.nn.backend import tf
from tfmd.nn.network import Network
from tfmd.nn.parts import Linear, Part, Randomness, Tensors
from tfmd.nn.window_links import ranking_loss

_PAIR_CODES = sum(PAIR_CODE_SIZES.values())
_COARSE_WEIGHT = _AGREEMENT_WEIGHT = 0.5


def _integers(*shape: int | None) -> tf.TensorSpec:
    return tf.TensorSpec(shape, tf.int32)


class CodeReader(Part):
    """A scorer that reads vectors beside the embeddings of codes."""

    def __init__(self, description: LinkerDescription, code_sizes: list[int]) -> None:
        super().__init__("scorer", Randomness(description.settings.seed))
        self.settings = description.settings
        self.code_count = len(code_sizes)
        start = 0.1 * np.random.default_rng(self.settings.seed).normal(
            size=(sum(code_sizes), CODE_SIZE)
        )
        self.codes = self.weight("codes", start)

    def linear(self, name: str, inputs: int, outputs: int) -> Any:
        return self.part(Linear(name, self.random, inputs, outputs))

    def with_codes(self, vectors: tf.Tensor, codes: tf.Tensor, training: bool) -> tf.Tensor:
        embedded = tf.reshape(tf.gather(self.codes, codes), [-1, self.code_count * CODE_SIZE])
        return tf.concat([self.thinned(vectors, training), self.dropped(embedded, training)], 1)

    def thinned(self, vectors: tf.Tensor, training: bool) -> tf.Tensor:
        return self.random.dropout(vectors, self.settings.lexical_dropout_rate, training)

    def dropped(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        return self.random.dropout(x, self.settings.dropout_rate, training)


class HeadScorer(CodeReader):
    def __init__(self, description: LinkerDescription, size: int) -> None:
        super().__init__(description, token_code_sizes(len(description.words)))
        hidden = self.settings.span_size
        self.token = self.linear("token", size + self.code_count * CODE_SIZE, hidden)
        self.span = self.linear("span", 3 * size, hidden)
        self.top = self.linear("output", hidden, 1 + len(KINDS))

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        """For each token of each span: its score as the head, and then of each kind."""
        x = self.token(self.with_codes(inputs["tokens"], inputs["codes"], training))
        x += tf.gather(self.span(self.thinned(inputs["spans"], training)), inputs["owners"])
        return self.top(self.dropped(tf.nn.relu(x), training))


class HeadNetwork(Network):
    def __init__(self, description: LinkerDescription, size: int) -> None:
        scorer = HeadScorer(description, size)
        signature = {
            "tokens": tf.TensorSpec([None, size]),
            "codes": _integers(None, scorer.code_count),
            "spans": tf.TensorSpec([None, 3 * size]),
            "owners": _integers(None),
        }
        super().__init__("heads", None, scorer, signature)

    def target_signature(self, settings: object) -> dict[str, tf.TensorSpec]:
        return {name: _integers(None) for name in ("heads", "kinds", "lengths")}

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        scores = self.scorer({name: batch[name] for name in self.signature}, training=training)
        owners, spans = batch["owners"], tf.shape(batch["spans"])[0]
        top = tf.stop_gradient(tf.math.unsorted_segment_max(scores[:, 0], owners, spans))
        odds = tf.exp(scores[:, 0] - tf.gather(top, owners))
        totals = top + tf.math.log(tf.math.unsorted_segment_sum(odds, owners, spans))
        gold = tf.gather(scores, batch["heads"])
        kinds = tf.nn.sparse_softmax_cross_entropy_with_logits(batch["kinds"], gold[:, 1:])
        return tf.reduce_sum(totals - gold[:, 0] + kinds)


class LinkScorer(CodeReader):
    """A cheap score for every candidate, and a perceptron's for the best of them."""

    def __init__(self, description: LinkerDescription, size: int) -> None:
        super().__init__(description, mention_code_sizes(len(description.words)))
        span, hidden, self.size = self.settings.span_size, self.settings.hidden_size, size
        self.mention = self.linear("mention", 4 * size + self.code_count * CODE_SIZE, span)
        self.agreement = self.linear("agreement", span, PRONOUN_KINDS)
        self.query = self.linear("query", span, COARSE_SIZE)
        self.key = self.linear("key", span, COARSE_SIZE)
        self.code_weights = self.linear("code_weights", span, _PAIR_CODES)
        self.anaphor = self.linear("anaphor", span, hidden)
        self.antecedent = self.linear("antecedent", span, hidden)
        self.meaning = self.linear("meaning", 2 * size + span, hidden // 2)
        self.pair = self.linear("pair", hidden // 2 + _PAIR_CODES, hidden)
        self.hidden = self.linear("hidden", hidden, hidden // 2)
        self.top = self.linear("output", hidden // 2, 1)

    def call(self, inputs: Tensors, training: bool = False) -> Tensors:
        """Log-odds against starting a new entity. `kept` counts within each row's candidates."""
        x = self.with_codes(inputs["vectors"], inputs["codes"], training)
        mentions = self.dropped(tf.nn.relu(self.mention(x)), training)
        anaphors, candidates = tf.gather(mentions, inputs["anaphors"]), inputs["candidates"]
        matches = tf.matmul(self.query(anaphors), self.key(mentions), transpose_b=True)
        coarse = tf.gather(matches, candidates, batch_dims=1) / COARSE_SIZE**0.5
        weights = tf.gather(self.code_weights(anaphors), inputs["pair_codes"], batch_dims=1)
        coarse = tf.where(inputs["real"], coarse + tf.reduce_sum(weights, axis=2), IMPOSSIBLE)

        most = tf.minimum(self.settings.max_top_antecedents, tf.shape(coarse)[1])
        best, kept = tf.math.top_k(coarse, most)  # [rows, kept]
        others = tf.gather(candidates, kept, batch_dims=1)
        meanings = self.meaning(tf.concat([x[:, : 2 * self.size], mentions], axis=1))
        alike = tf.gather(meanings, inputs["anaphors"])[:, None] * tf.gather(meanings, others)
        flags = _flags(tf.gather(inputs["pair_codes"], kept, batch_dims=1))
        pairs = self.pair(tf.concat([alike, flags], axis=2))  # [rows, kept, hidden]
        pairs += self.anaphor(anaphors)[:, None] + tf.gather(self.antecedent(mentions), others)
        fine = self.top(tf.nn.relu(self.hidden(tf.nn.relu(pairs))))[:, :, 0]
        agreement = self.agreement(anaphors)
        return {"coarse": coarse, "kept": kept, "scores": best + fine, "agreement": agreement}


def _flags(codes: tf.Tensor) -> tf.Tensor:
    """`[rows, kept, codes]` to a 1 at each of them in `[rows, kept, all codes]`."""
    rows, kept = tf.shape(codes)[0], tf.shape(codes)[1]
    places = tf.reshape(tf.range(rows * kept) * _PAIR_CODES, [rows, kept, 1]) + codes
    flat = tf.math.bincount(places, minlength=rows * kept * _PAIR_CODES, dtype=tf.float32)
    return tf.reshape(flat, [rows, kept, _PAIR_CODES])


class LinkNetwork(Network):
    def __init__(self, description: LinkerDescription, size: int) -> None:
        scorer = LinkScorer(description, size)
        signature = {
            "vectors": tf.TensorSpec([None, 4 * size]),
            "codes": _integers(None, scorer.code_count),
            "anaphors": _integers(None),
            "candidates": _integers(None, None),
            "real": tf.TensorSpec([None, None], tf.bool),
            "pair_codes": _integers(None, None, len(PAIR_CODE_SIZES)),
        }
        super().__init__("links", None, scorer, signature)

    def target_signature(self, settings: object) -> dict[str, tf.TensorSpec]:
        return {
            "right": tf.TensorSpec([None, None, None], tf.bool),  # [rows, choices, candidates]
            "shares": tf.TensorSpec([None, None]),
            "pronouns": _integers(None),
            "lengths": _integers(None),
        }

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        found = self.scorer({name: batch[name] for name in self.signature}, training=training)
        right, shares, pronouns = batch["right"], batch["shares"], batch["pronouns"]
        kept = tf.gather(right, found["kept"], axis=2, batch_dims=1)
        fine = ranking_loss(found["scores"], kept, shares)
        agreement = tf.nn.sparse_softmax_cross_entropy_with_logits(
            tf.maximum(pronouns, 0), found["agreement"]
        )
        agreement = _AGREEMENT_WEIGHT * tf.where(pronouns >= 0, agreement, 0.0)
        coarse = _COARSE_WEIGHT * ranking_loss(found["coarse"], right, shares)
        return tf.reduce_sum(fine + coarse + agreement)

"""Encoders: a batch's inputs to one vector per token."""

from typing import NamedTuple

import numpy as np

from tfmd.features.shapes import SHAPES
from tfmd.models.description import Description
from tfmd.nn.backend import tf
from tfmd.nn.bert import bert_weights, build_bert, run_bert
from tfmd.nn.lstm import BiLstm
from tfmd.nn.parts import Linear, Part, Randomness, Tensors
from tfmd.nn.settings import EncoderSettings


class Encoded(NamedTuple):
    tokens: tf.Tensor  # [rows, tokens, size]
    heads: tf.Tensor  # [rows, tokens, head_size]: what attention over a span averages


class Encoder(Part):
    size: int
    head_size: int


class LayerMix(Part):
    """ELMo's mix: a softmax over the layers, times one scale."""

    def __init__(self, random: Randomness, layers: int) -> None:
        super().__init__("layer_mix", random)
        self.scores = self.weight("scores", np.zeros(layers))
        self.scale = self.weight("scale", 1.0)

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        """`[rows, tokens, size, layers]` to `[rows, tokens, size]`."""
        shares = tf.unstack(self.scale * tf.nn.softmax(self.scores))
        return tf.add_n([s * v for s, v in zip(shares, tf.unstack(vectors, axis=3), strict=True)])


class CharacterCnn(Part):
    def __init__(self, random: Randomness, description: Description[EncoderSettings]) -> None:
        super().__init__("character_cnn", random)
        settings = description.settings
        depth, filters = settings.char_embedding_size, settings.filter_size
        self.size = filters * len(settings.filter_widths)
        self.table = self.weight("table", random.glorot(len(description.characters) + 1, depth))
        self.widths = settings.filter_widths
        self.filters = [
            self.part(Linear(f"filter_{index}", random, width * depth, filters))
            for index, width in enumerate(self.widths)
        ]

    def call(self, inputs: Tensors) -> tf.Tensor:
        """Return `[rows, tokens, size]`."""
        characters, slots = inputs["characters"], inputs["token_slots"]
        count, longest = tf.shape(characters)[0], max(self.widths)
        padded = tf.pad(tf.gather(self.table, characters), [[0, longest], [0, 0]])
        shifted = [padded[shift : shift + count] for shift in range(longest)]
        responses = [
            linear(tf.concat(shifted[:width], axis=1))
            for width, linear in zip(self.widths, self.filters, strict=True)
        ]
        # Windows that no word owns go to a spare slot, which no token reads.
        owners, spare = inputs["character_owners"], tf.size(slots)
        owners = tf.where(owners < 0, spare, owners)
        words = tf.math.unsorted_segment_max(tf.concat(responses, axis=1), owners, spare + 1)
        return tf.gather(tf.nn.relu(words), slots)


class BiLstmEncoder(Encoder):
    """Reads `[context vector, character CNN, ELMo]`, or those of them that the model has."""

    def __init__(self, random: Randomness, description: Description[EncoderSettings]) -> None:
        super().__init__("encoder", random)
        settings = self.settings = description.settings
        embedder = description.embedder
        self.mix = self.part(LayerMix(random, embedder.layers)) if embedder else None
        self.cnn = self.part(CharacterCnn(random, description)) if description.characters else None
        word_parts = (description.context_vectors, self.cnn, *description.embedders)
        inputs = sum(part.size for part in word_parts if part)
        half, rate = settings.contextualization_size, settings.lstm_dropout_rate
        self.size = 2 * half
        self.head_size = sum(p.size for p in (description.head_vectors, self.cnn) if p) or self.size
        depth = settings.contextualization_layers
        self.lstms = [
            self.part(BiLstm(f"lstm_{layer}", random, self.size if layer else inputs, half, rate))
            for layer in range(depth)
        ]
        self.highways = [
            self.part(Linear(f"highway_{layer}", random, self.size, self.size))
            for layer in range(1, depth)
        ]

    def call(self, inputs: Tensors, training: bool = False) -> Encoded:
        def joined(*parts: tf.Tensor | None) -> tf.Tensor | None:
            present = [part for part in parts if part is not None]
            rate = self.settings.lexical_dropout_rate
            return self.random.dropout(tf.concat(present, -1), rate, training) if present else None

        spelling = self.cnn(inputs) if self.cnn else None
        mixed = self.mix(inputs["contextual"]) if self.mix else None
        x = joined(inputs.get("context_vectors"), spelling, mixed)
        for lstm, highway in zip(self.lstms, [None, *self.highways], strict=True):
            output = lstm(x, inputs["lengths"], training=training)
            output = self.random.dropout(output, self.settings.lstm_dropout_rate, training)
            x = x + tf.sigmoid(highway(output)) * (output - x) if highway else output
        heads = joined(inputs.get("head_vectors"), spelling)
        return Encoded(x, x if heads is None else heads)


class BertTokenEncoder(Encoder):
    """A token's vector is its first wordpiece's, from BERT's last layer."""

    def __init__(
        self, random: Randomness, description: Description[EncoderSettings], bfloat16: bool = False
    ) -> None:
        super().__init__("encoder", random)
        assert description.bert is not None
        settings = description.settings
        self.size = self.head_size = description.bert.hidden_size
        self.rate = settings.lexical_dropout_rate
        self.bert = build_bert(description.bert, settings.bert_dropout_rate, bfloat16)
        self.shapes = None
        if settings.word_shapes:  # zeros leave the pretrained network as it is
            self.shapes = self.weight("shapes", np.zeros((SHAPES, self.size)))

    def named_weights(self) -> dict[str, tf.Variable]:
        of_bert = {f"bert/{name}": weight for name, weight in bert_weights(self.bert).items()}
        return of_bert | super().named_weights()

    def call(self, inputs: Tensors, training: bool = False) -> Encoded:
        added = None if self.shapes is None else tf.gather(self.shapes, inputs["piece_shapes"])
        pieces = run_bert(self.bert, inputs["piece_ids"], inputs["piece_mask"], training, added)[-1]
        pieces = tf.reshape(tf.cast(pieces, tf.float32), [-1, self.size])
        tokens = self.random.dropout(tf.gather(pieces, inputs["first_pieces"]), self.rate, training)
        return Encoded(tokens, tokens)

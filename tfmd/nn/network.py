"""The detector's network: any encoder under any span scorer."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras as keras
from numpy.typing import NDArray

from tfmd.errors import TfmdError
from tfmd.features.inputs import input_shapes
from tfmd.model_folder import Arrays, Description
from tfmd.nn.encoders import BertTokenEncoder, BiLstmEncoder, Encoder
from tfmd.nn.parts import Part, Randomness, Tensors
from tfmd.nn.scorers import BiaffineScorer, FeedForwardScorer
from tfmd.settings import Settings

_ENCODERS: dict[str, Callable[..., Encoder]] = {"bilstm": BiLstmEncoder, "bert": BertTokenEncoder}
_SCORERS: dict[str, Callable[..., Part]] = {"biaffine": BiaffineScorer, "ffnn": FeedForwardScorer}


def use_xla() -> bool:
    """On a CPU, XLA is no faster and takes seconds to compile each shape."""
    return bool(tf.config.list_physical_devices("GPU"))


class Network(keras.Model):
    """What the training loop needs. A scorer may learn at a rate of its own."""

    def __init__(
        self, name: str, encoder: Part | None, scorer: Part, signature: Mapping[str, tf.TensorSpec]
    ) -> None:
        super().__init__(name=name)
        self.encoder: Any = encoder
        self.scorer: Any = scorer
        self._signature_items = tuple(signature.items())

    @property
    def signature(self) -> dict[str, tf.TensorSpec]:
        return dict(self._signature_items)

    def target_signature(self, settings: Settings) -> dict[str, tf.TensorSpec]:
        """What a training batch holds beside the inputs."""
        return {}

    def named_weights(self) -> dict[str, tf.Variable]:
        return {
            f"{part.name}/{name}": weight
            for part in (self.encoder, self.scorer)
            if part is not None
            for name, weight in part.named_weights().items()
        }

    @abstractmethod
    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor: ...


class SpanNetwork(Network):
    def __init__(self, encoder: Encoder, scorer: Part, signature: Mapping[str, tf.TensorSpec]):
        super().__init__("span_network", encoder, scorer, signature)

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        """Return `[rows, spans, classes]`."""
        encoded = self.encoder(inputs, training=training)
        return self.scorer(encoded, inputs["spans"], training=training)

    def scores_and_tokens(self, inputs: Tensors) -> Tensors:
        encoded = self.encoder(inputs)
        return {"scores": self.scorer(encoded, inputs["spans"]), "token_vectors": encoded.tokens}

    def target_signature(self, settings: Settings) -> dict[str, tf.TensorSpec]:
        targets = {"targets": tf.TensorSpec([None, None], tf.int32)}
        if settings.teacher:
            targets["soft_targets"] = tf.TensorSpec([None, None, None], tf.float32)
        return targets

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        """Cross entropy over all candidates: a sigmoid's for one class, else a softmax's."""
        targets = batch["targets"]
        scores = self({name: batch[name] for name in self.signature}, training=training)
        classes, soft = tf.maximum(targets, 0), batch.get("soft_targets")
        if scores.shape[-1] == 1:
            gold = tf.cast(classes, tf.float32) if soft is None else tf.squeeze(soft, -1)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(gold, tf.squeeze(scores, -1))
        elif soft is not None:
            losses = tf.nn.softmax_cross_entropy_with_logits(soft, scores)
        else:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(classes, scores)
        return tf.reduce_sum(tf.where(targets >= 0, losses, 0.0))


def build_network(description: Description) -> SpanNetwork:
    """The one place where settings become layers. A BERT still needs its weights."""
    settings = description.settings
    random = Randomness(settings.seed)
    encoder = _ENCODERS[settings.encoder](random, description)
    scorer = _SCORERS[settings.scorer](random, settings, encoder, 1 + len(description.labels))
    signature = {name: tf.TensorSpec(*spec) for name, spec in input_shapes(description).items()}
    return SpanNetwork(encoder, scorer, signature)


class ScoringFunction:
    """Arrays in, scores out. It is traced once, for all shapes."""

    def __init__(self, network: SpanNetwork, xla: bool) -> None:
        traced = partial(
            tf.function, input_signature=[network.signature], jit_compile=xla, autograph=False
        )
        self.function = traced(lambda inputs: network(inputs))
        self._outputs = traced(network.scores_and_tokens)

    def __call__(self, inputs: Arrays) -> NDArray[np.float32]:
        return np.asarray(self.function(inputs))

    def outputs(self, inputs: Arrays) -> Arrays:
        return {name: np.asarray(value) for name, value in self._outputs(inputs).items()}


def values_of(variables: Mapping[str, tf.Variable]) -> Arrays:
    return {name: np.asarray(variable.numpy()) for name, variable in variables.items()}


def assign(variables: Mapping[str, tf.Variable], arrays: Arrays, source: object) -> None:
    """Fill every variable, or raise and name the one that does not fit."""
    remedy = "restore the files and settings that belong to this model"
    for name in sorted(arrays.keys() - variables.keys()):
        raise TfmdError(f"{source}: has a weight '{name}' that the model lacks; {remedy}")
    for name, variable in variables.items():
        if name not in arrays:
            raise TfmdError(f"{source}: lacks the weight '{name}'; {remedy}")
        if arrays[name].shape != tuple(variable.shape):
            raise TfmdError(
                f"{source}: the weight '{name}' has shape {arrays[name].shape}, but the settings "
                f"need {tuple(variable.shape)}; {remedy}"
            )
        variable.assign(arrays[name])

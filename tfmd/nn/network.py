"""What every task's network has, and moving weights in and out of one."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError
from tfmd.models.folder import Arrays
from tfmd.nn.backend import keras, tf
from tfmd.nn.parts import Part, Tensors


def use_xla() -> bool:
    """On a CPU, XLA is no faster and takes seconds to compile each shape."""
    return bool(tf.config.list_physical_devices("GPU"))


class Network(keras.Model):
    """What the training loop needs. A scorer may learn at a rate of its own."""

    suits_xla = False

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

    def target_signature(self, settings: Any) -> dict[str, tf.TensorSpec]:
        """What a training batch holds beside the inputs."""
        return {}

    def named_weights(self) -> dict[str, tf.Variable]:
        return {
            f"{part.name}/{name}": weight
            for part in (self.encoder, self.scorer)
            if part is not None
            for name, weight in part.named_weights().items()
        }

    def training_weights(self) -> dict[str, tf.Variable]:
        """Those that only the loss reads. A checkpoint has them, and a model does not."""
        return {}

    @abstractmethod
    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor: ...


class ScoringFunction:
    """Arrays in, a detector's scores out. It is traced once, for all shapes."""

    def __init__(self, network: Network, xla: bool) -> None:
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


def assign(variables: Mapping[str, tf.Variable], arrays: Arrays, origin: object) -> None:
    """Fill every variable, or raise and name the one that does not fit."""
    remedy = "restore the files and settings that belong to this model"
    for name in sorted(arrays.keys() - variables.keys()):
        raise TfmdError(f"{origin}: has a weight '{name}' that the model lacks; {remedy}")
    for name, variable in variables.items():
        if name not in arrays:
            raise TfmdError(f"{origin}: lacks the weight '{name}'; {remedy}")
        if arrays[name].shape != tuple(variable.shape):
            raise TfmdError(
                f"{origin}: the weight '{name}' has shape {arrays[name].shape}, but the settings "
                f"need {tuple(variable.shape)}; {remedy}"
            )
        variable.assign(arrays[name])

"""A network as a LiteRT file or a SavedModel. Both give `scores` and `token_vectors`."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tfmd.export_folder import LITERT_FILE, SAVED_MODEL
from tfmd.model_folder import Arrays
from tfmd.nn.network import SpanNetwork
from tfmd.nn.parts import Tensors
from tfmd.silence import silenced


def write_saved_model(network: SpanNetwork, folder: Path) -> None:
    module, function = _traced(network)
    tf.saved_model.save(module, str(folder / SAVED_MODEL), signatures=function)


def write_litert(network: SpanNetwork, folder: Path, quantized: bool) -> None:
    """`quantized` stores the large weights as int8, and rounds their inputs likewise as it runs."""
    module, function = _traced(network)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], module)
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if quantized else []
    with silenced(), contextlib.redirect_stdout(io.StringIO()):
        content = converter.convert()
    (folder / LITERT_FILE).write_bytes(content)


def _traced(network: SpanNetwork) -> tuple[tf.Module, Any]:
    def serve(**inputs: tf.Tensor) -> Tensors:
        encoded = network.encoder(inputs)
        scores = network.scorer(encoded, inputs["spans"])
        return {"scores": scores, "token_vectors": encoded.tokens}

    # Only the variables are tracked: saving the Keras layers too would trace each on its own.
    module = tf.Module()
    module.weights = list(network.weights)
    specs = {n: tf.TensorSpec(spec.shape, spec.dtype, n) for n, spec in network.signature.items()}
    return module, tf.function(serve, autograph=False).get_concrete_function(**specs)


class SavedModelFunction:
    """Arrays in, scores out."""

    def __init__(self, folder: Path) -> None:
        self._model = tf.saved_model.load(str(folder / SAVED_MODEL))

    def __call__(self, inputs: Arrays) -> NDArray[np.float32]:
        return self.outputs(inputs)["scores"]

    def outputs(self, inputs: Arrays) -> Arrays:
        tensors = {name: tf.constant(value) for name, value in inputs.items()}
        outputs = self._model.signatures["serving_default"](**tensors)
        return {name: np.asarray(value) for name, value in outputs.items()}

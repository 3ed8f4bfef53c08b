"""A network as a LiteRT file or a SavedModel. Both give `scores` and `token_vectors`."""

import contextlib
import io
from pathlib import Path
from typing import Any

from tfmd.errors import TfmdError, first_line
from tfmd.io.silence import silenced
from tfmd.models.export import LITERT_FILE, REMEDY, SAVED_MODEL
from tfmd.models.folder import Arrays
from tfmd.nn.backend import tf
from tfmd.nn.conversion.litert_weights import record_places
from tfmd.nn.network import Network, values_of
from tfmd.nn.parts import Tensors


def write_saved_model(network: Network, folder: Path) -> None:
    module, function = _traced(network)
    tf.saved_model.save(module, str(folder / SAVED_MODEL), signatures=function)


def write_litert(network: Network, folder: Path, quantized: bool) -> None:
    (folder / LITERT_FILE).write_bytes(to_litert(*_traced(network), quantized))
    record_places(folder, values_of(network.named_weights()))


def to_litert(module: tf.Module, function: Any, quantized: bool) -> bytes:
    """`quantized` stores the large weights as int8, and rounds their inputs likewise as it runs."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], module)
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if quantized else []
    with silenced(), contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())


def _traced(network: Network) -> tuple[tf.Module, Any]:
    def serve(**inputs: tf.Tensor) -> Tensors:
        return network.scores_and_tokens(inputs)

    # Only the variables are tracked: saving the Keras layers too would trace each on its own.
    module = tf.Module()
    module.weights = list(network.weights)
    specs = {n: tf.TensorSpec(spec.shape, spec.dtype, n) for n, spec in network.signature.items()}
    return module, tf.function(serve, autograph=False).get_concrete_function(**specs)


def saved_model_weights(folder: Path, network: Network) -> Arrays:
    """Only its weights are read, by our network's names: its graph is a program."""
    place = {weight.ref(): index for index, weight in enumerate(network.weights)}
    path = folder / SAVED_MODEL / "variables" / "variables"
    try:
        stored = tf.train.load_checkpoint(str(path))
        return {
            name: stored.get_tensor(f"weights/{place[weight.ref()]}/.ATTRIBUTES/VARIABLE_VALUE")
            for name, weight in network.named_weights().items()
        }
    except (tf.errors.OpError, ValueError) as error:
        raise TfmdError(f"{path}: cannot be read ({first_line(error)}); {REMEDY}") from error

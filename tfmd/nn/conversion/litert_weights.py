"""Reads a network's weights back from its LiteRT file, so that an export can be trained onward.

The converter renames, transposes and rounds weights, in ways that change between its releases.
So each weight is looked up by its values when the file is written, and its place is recorded.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from tfmd.errors import TfmdError
from tfmd.io.textfile import read_bytes
from tfmd.models.export import LITERT_FILE, REMEDY
from tfmd.models.folder import Arrays, read_arrays, read_notes, write_arrays

WEIGHT_PLACES = "weight_places.safetensors"
_TYPES = {schema.TensorType.FLOAT32: np.float32, schema.TensorType.INT8: np.int8}


def record_places(folder: Path, weights: Arrays) -> None:
    """A weight that the converter merged with others is stored as it is."""
    constants = _constants(folder)
    places = {name: next(_places_of(weight, constants), None) for name, weight in weights.items()}
    merged = {name: weights[name] for name, place in places.items() if place is None}
    write_arrays(folder / WEIGHT_PLACES, merged, {n: p for n, p in places.items() if p})


def litert_weights(folder: Path) -> Arrays:
    """A quantized export gives its weights as they were rounded."""
    path, constants = folder / WEIGHT_PLACES, _constants(folder)
    try:
        found = {
            name: _laid_out(constants[place["tensor"]][0], place["shape"], place["transposed_at"])
            for name, place in read_notes(path).items()
        }
    except (KeyError, TypeError, ValueError) as error:
        raise TfmdError(f"{path}: does not fit {LITERT_FILE}; {REMEDY}") from error
    return found | read_arrays(path)


_Constant = tuple[NDArray[np.float32], float]  # its values, and the widest step of their rounding


def _constants(folder: Path) -> dict[int, _Constant]:
    model = schema.ModelT.InitFromPackedBuf(read_bytes(folder / LITERT_FILE), 0)
    constants = {}
    for number, tensor in enumerate(t for graph in model.subgraphs for t in graph.tensors):
        data = model.buffers[tensor.buffer].data
        if data is None or not len(data) or tensor.type not in _TYPES:
            continue
        values, step = np.frombuffer(data, _TYPES[tensor.type]).astype(np.float32), 0.0
        if tensor.type == schema.TensorType.INT8:
            rounding, shape = tensor.quantization, [1] * len(tensor.shape)
            shape[rounding.quantizedDimension] = -1
            zeros, scales = (np.reshape(v, shape) for v in (rounding.zeroPoint, rounding.scale))
            values = ((values.reshape(tensor.shape) - zeros) * scales).astype(np.float32).ravel()
            step = float(scales.max())
        constants[number] = values, step
    return constants


def _places_of(weight: NDArray[Any], constants: dict[int, _Constant]) -> Iterator[dict[str, Any]]:
    for number, (values, step) in constants.items():
        for axis in range(weight.ndim if values.size == weight.size else 0):
            error = np.abs(_laid_out(values, weight.shape, axis) - weight).max()
            if error <= step:
                yield {"tensor": number, "shape": weight.shape, "transposed_at": axis}


def _laid_out(values: NDArray[np.float32], shape: Any, axis: int) -> NDArray[np.float32]:
    """`values` hold the axes from `axis` on before the others."""
    return values.reshape(-1, math.prod(shape[:axis])).T.reshape(shape)

"""Reads the checkpoints of the original TensorFlow 1 code into our weight names."""

import re
from pathlib import Path

import numpy as np

from tfmd.errors import TfmdError, first_line
from tfmd.models.folder import Arrays
from tfmd.nn.backend import tf

_OPTIMISER_STATE = re.compile(r".*/Adam(_1)?|beta[12]_power|global_step")
_RENAMED = {
    r"lm_aggregation/lm_scores": "encoder/layer_mix/scores",
    r"lm_aggregation/lm_scaling": "encoder/layer_mix/scale",
    r"char_embeddings": "encoder/character_cnn/table",
    r"conv_(\d+)/w": r"encoder/character_cnn/filter_\1/kernel",
    r"conv_(\d+)/b": r"encoder/character_cnn/filter_\1/bias",
    r"layer_(\d+)/output_(weights|bias)": r"encoder/highway_\1/\2",
    r"candidate_(start|end)s_ffnn/output_(weights|bias)": r"scorer/\1/\2",
    r"Bilinear/bilinear_map": "scorer/bilinear",
    r"span_width_embeddings": "scorer/widths",
    r"head_scores/output_(weights|bias)": r"scorer/attention/\1",
    r"mention_scores/hidden_(weights|bias)_(\d+)": r"scorer/hidden_\2/\1",
    r"mention_scores/output_(weights|bias)": r"scorer/output/\1",
}


def read_checkpoint(prefix: Path) -> Arrays:
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        names = [n for n in reader.get_variable_to_shape_map() if not _OPTIMISER_STATE.fullmatch(n)]
        stored = {name: np.asarray(reader.get_tensor(name)) for name in names}
        weights = _take_lstms(stored)
    except (tf.errors.OpError, ValueError, KeyError, IndexError) as error:
        raise TfmdError(
            f"{prefix}: cannot be read ({first_line(error)}); copy all its files again"
        ) from error
    for name, value in stored.items():
        if name.startswith("conv_") and value.ndim == 3:
            value = value.reshape(-1, value.shape[-1])
        weights[_our_name(name)] = value
    return weights


def _our_name(name: str) -> str:
    for pattern, ours in _RENAMED.items():
        if match := re.fullmatch(pattern, name):
            return match.expand(ours).replace("/weights", "/kernel")
    return name


def _take_lstms(stored: Arrays) -> Arrays:
    """Join each layer's two directions, and split their matrix over `[x, h]` in two."""

    def take(layer: int, name: str) -> np.ndarray:
        return np.stack([stored.pop(f"layer_{layer}/{name.format(way)}") for way in ("fw", "bw")])

    weights: Arrays = {}
    layer = 0
    while f"layer_{layer}/fw_cell/lstm_initial_cell_state" in stored:
        kernels = take(layer, "bidirectional_rnn/{}/CustomLSTMCell/output_weights")
        size = kernels.shape[-1] // 3
        parts = {
            "input_kernel": np.concatenate(kernels[:, :-size], axis=1),
            "recurrent_kernel": kernels[:, -size:],
            "bias": take(layer, "bidirectional_rnn/{}/CustomLSTMCell/output_bias").ravel(),
            "initial_cell": take(layer, "{}_cell/lstm_initial_cell_state")[:, 0],
            "initial_hidden": take(layer, "{}_cell/lstm_initial_hidden_state")[:, 0],
        }
        weights |= {f"encoder/lstm_{layer}/{name}": value for name, value in parts.items()}
        layer += 1
    return weights

"""A BERT of which only some layers are kept, or trained."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import tfmd as package
from tfmd.models.folder import WEIGHTS, read_arrays

pytestmark = pytest.mark.usefixtures("workspace")
STILL = {"encoder": "bert", "max_step": 1, "learning_rate": 1e-12}


def test_it_has_the_lowest_layers_of_a_pretrained_or_a_trained_model(tfmd, tiny_bert):
    def trained(name, **settings):
        tfmd.must("train", "tiny", **STILL, **settings, log_root=name)
        return read_arrays(Path(name, "tiny", WEIGHTS))

    whole = trained("whole", bert_model=tiny_bert)
    lowest = {name for name in whole if ".layer.1." not in name}
    assert len(lowest) < len(whole)
    cut = trained("cut", bert_model=tiny_bert, bert_layers=1)
    onward = trained("onward", start_from="whole/tiny", bert_layers=1)
    inheriting = trained("inheriting", start_from="onward/tiny")
    for weights in (cut, onward, inheriting):
        assert weights.keys() == lowest
        for name in lowest:
            np.testing.assert_allclose(weights[name], whole[name], atol=1e-6)
    assert package.load("onward/tiny", ratio=1)("Ada met Tom.").mentions

    for start in ({"bert_model": tiny_bert}, {"start_from": "whole/tiny"}):
        error = tfmd("train", "tiny", **STILL, **start, bert_layers=3).error
        assert "has 2 layers; lower bert_layers" in error


def test_frozen_layers_stay_and_the_upper_ones_learn(tfmd, tiny_bert):
    tfmd.must("train", "tiny", encoder="bert", bert_model=tiny_bert, frozen_layers=1, max_step=2)
    before, after = (
        load_file(tiny_bert / "model.safetensors"),
        read_arrays(Path("logs/tiny", WEIGHTS)),
    )
    for name, stays in {
        "embeddings.position_embeddings.weight": True,
        "encoder.layer.0.output.dense.bias": True,
        "encoder.layer.1.output.dense.bias": False,
    }.items():
        assert np.array_equal(after[f"encoder/bert/{name}"], before[name]) == stays

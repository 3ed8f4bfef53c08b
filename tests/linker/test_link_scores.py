import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd import Document
from tfmd.linker.links.link_scores import right_links
from tfmd.metrics.calibration import fit_logistic
from tfmd.models.names import BUNDLED_MODELS

TEXT = "Ada Byrne bought a bicycle. Ada Byrne rode it to Holm. This was a mistake, they said."


def test_only_a_mention_in_a_chain_has_a_score_and_it_reaches_the_outputs(tfmd):
    document = package.load("english-2", chains=True)(TEXT)
    scored = {m.span: m.link_score for m in document.mentions if m.link_score is not None}
    assert scored.keys() == document.linked_spans != {m.span for m in document.mentions}
    assert scored[6, 7] > 0.9
    table = tfmd.must("predict", "--text", TEXT, "--model", "english-2", "--chains", "--to", "tsv")
    assert "link_score" in table.out and f"\t{scored[6, 7]}" in table.out


def test_a_link_is_right_if_its_entity_is_the_commonest_among_the_others():
    a, b, c, d, e, f, g = ((n, n) for n in range(7))
    gold = Document("d", [], clusters=[[a, b, c], [d, f], [g]])
    found = Document("d", [], clusters=[[a, b, c, d, e], [f, g]])
    verdicts = right_links(gold, found)
    assert verdicts == dict.fromkeys((a, b, c), True) | dict.fromkeys((d, e, f, g), False)


def test_the_regression_finds_the_weights_that_made_the_data():
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(20_000, 3)), [1.5, 0, -0.5]
    correct = rng.random(len(inputs)) < 1 / (1 + np.exp(-inputs @ weights))
    assert fit_logistic(inputs, correct, 5) == pytest.approx(weights, abs=0.06)


def test_a_linker_that_was_never_calibrated_still_gives_scores():
    shutil.copytree(BUNDLED_MODELS["english-2"].folders["chains"], "old")
    record = json.loads(Path("old/export.json").read_text())
    del record["files"]["link_scores.safetensors"]
    Path("old/export.json").write_text(json.dumps(record))
    shutil.move("old/link_scores.safetensors", "elsewhere")
    document = package.load("english-2", chains="old")(TEXT)
    assert [m.link_score > 0.8 for m in document.mentions if m.span == (6, 7)] == [True]

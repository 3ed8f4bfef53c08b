"""Equal arithmetic with the original TensorFlow 1 code, on its own checkpoints."""

import json
from pathlib import Path

import numpy as np
import pytest

from tfmd.detection.candidates import SpanScoring
from tfmd.detection.features import TrainingBatches
from tfmd.formats import read_documents
from tfmd.metrics.evaluation import Request
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import load_network, open_runner
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import load_experiment
from tfmd.workflows.evaluation import evaluate


def expected(name):
    return [
        json.loads(line) for line in Path(f"expected.{name}.jsonlines").read_text().splitlines()
    ]


@pytest.mark.parametrize("name", ["biaffinemd", "leemd"])
def test_logits_loss_and_spans_equal_the_originals(dali_md, name):
    experiment = load_experiment(name)
    model = find_model(experiment, RunOptions.of(experiment.settings))
    runner, documents = open_runner(model), read_documents("test.jsonlines")
    scored = SpanScoring(runner).whole(documents)
    for (_, candidates), record in zip(scored, expected(name), strict=True):
        starts, ends, logits = np.array(record["logits"]).T
        assert candidates.starts.tolist() == starts.tolist()
        assert candidates.ends.tolist() == ends.tolist()
        np.testing.assert_allclose(candidates.logits, logits, rtol=0, atol=1e-4)

    for mode in ("high_recall", "high_f1"):
        pairs = evaluate(experiment, Request(mode=mode)).pairs
        found = [[list(m.span) for m in predicted.mentions] for _, predicted in pairs]
        assert found == [sorted(record[mode]) for record in expected(name)]

    network = load_network(model)
    for document, record in zip(documents, expected(name), strict=True):
        vectors = runner.vectors_for([document])
        batches = TrainingBatches([document], model.description, runner.featurizer, vectors)
        loss = network.summed_loss(next(batches.starting_at(0)), training=False)
        assert float(loss) == pytest.approx(record["loss"], abs=1e-3)


def test_evaluate_works_in_the_originals_folder_and_changes_nothing(dali_md, tfmd):
    cache = Path("elmo_cache.hdf5").read_bytes()
    report = tfmd("evaluate", "biaffinemd", "--json", "--output", "found.jsonlines").json
    chosen = [set(map(tuple, record["high_recall"])) for record in expected("biaffinemd")]
    gold = [{m.span for m in d.mentions} for d in read_documents("test.jsonlines")]
    assert report["correct"] == sum(len(a & b) for a, b in zip(chosen, gold, strict=True))
    assert [{m.span for m in d.mentions} for d in read_documents("found.jsonlines")] == chosen
    assert tfmd("score", "test.jsonlines", "found.jsonlines", "--json").json["f1"] == report["f1"]
    assert Path("elmo_cache.hdf5").read_bytes() == cache


def test_training_does_not_overwrite_an_original_model(dali_md, tfmd):
    assert "--restart" in tfmd("train", "biaffinemd").error
    assert tfmd("train", "biaffinemd", "--restart", max_step=2).status == 0
    assert Path("logs/biaffinemd.old-1/model.max.ckpt.index").exists()


def test_settings_that_do_not_fit_the_checkpoint_name_the_weight(dali_md, tfmd):
    assert "'scorer/bilinear' has shape" in tfmd("evaluate", "biaffinemd", ffnn_size=9).error

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from stand_ins import with_invisible_tokens, write_bert, write_vectors

from tfmd.corpora.bert_files import find_bert
from tfmd.corpora.provenance import write_corpus
from tfmd.corpora.sample import SAMPLE_NAME, read_sample
from tfmd.features.cache import FeatureCache
from tfmd.formats import read_documents, write_documents
from tfmd.io.storage import exclusive
from tfmd.models.folder import (
    CHECKPOINT,
    WEIGHTS,
    read_arrays,
    read_description,
    read_notes,
    write_arrays,
)
from tfmd.nn.frozen_bert import FrozenBert
from tfmd.runtime.embedders import load_embedder, locate

FOLDER = Path("logs/tiny")
pytestmark = pytest.mark.usefixtures("workspace")


def assert_same_arrays(one, other):
    """Threads may add in another order, which moves a weight by 1e-6. One step moves it by 1e-2."""
    first, second = read_arrays(one), read_arrays(other)
    assert first.keys() == second.keys()
    for name in first:
        if first[name].dtype.kind == "f":
            np.testing.assert_allclose(first[name], second[name], 0, 1e-4, err_msg=name)
        else:
            np.testing.assert_array_equal(first[name], second[name], name)


def test_a_killed_run_ends_as_one_that_was_never_stopped(tfmd):
    sets = ["--set", "max_step=150", "--set", "checkpoint_seconds=0", "--set", "eval_frequency=7"]
    command = [sys.executable, ROOT / "train.py", "tiny", *sets]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (FOLDER / WEIGHTS).exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.kill()
        assert process.stderr.readline().startswith("Training logs/tiny"), "no start-up noise"
    assert "Resuming at step" in tfmd("train", "tiny", *sets).err
    tfmd.must("train", "tiny", *sets, log_root="unbroken")
    for name in (WEIGHTS, CHECKPOINT):
        assert_same_arrays(FOLDER / name, Path("unbroken/tiny") / name)
    assert not list(FOLDER.glob(".*partial"))


@pytest.mark.parametrize(("mode", "measure"), [("high_f1", "f1"), ("high_recall", "recall")])
def test_the_modes_measure_picks_the_model_and_patience_stops(tfmd, monkeypatch, mode, measure):
    from tfmd.metrics.mentions import Counts

    # Recall peaks at the second evaluation and F1 at the third.
    script = iter([Counts(10, 10, 2), Counts(10, 90, 9), Counts(10, 8, 8), *[Counts(10, 9, 1)] * 9])
    monkeypatch.setattr("tfmd.detection.train.count_mentions", lambda *_: next(script))
    options = {"mention_selection_method": mode, "patience": 2}
    tfmd.must("train", "tiny", **options, max_step=12)
    outcome = tfmd("train", "tiny", **options, max_step=99)  # the best score outlives a restart
    best = {"recall": 8, "f1": 12}[measure]
    assert "Stopped early" in outcome.err
    assert read_notes(FOLDER / WEIGHTS)["step"] == best
    assert read_notes(FOLDER / CHECKPOINT)["step"] == best + 8


def test_without_a_dev_set_the_final_model_counts_and_tensorboard_has_the_loss(tfmd):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert "step 12" in tfmd("train", "tiny", eval_path="", batching="document").out
    events = EventAccumulator(str(FOLDER / "tensorboard")).Reload()
    assert [event.step for event in events.Tensors("train/loss")] == [4, 8, 12]


def test_a_loss_that_is_not_finite_stops_training_and_keeps_the_model(tfmd):
    tfmd.must("train", "tiny")
    kept = (FOLDER / WEIGHTS).read_bytes()
    state = read_arrays(FOLDER / CHECKPOINT)
    state["weights/scorer/bilinear"] = state["weights/scorer/bilinear"] * np.nan
    write_arrays(FOLDER / CHECKPOINT, state, read_notes(FOLDER / CHECKPOINT))
    assert "not finite at step 13" in tfmd("train", "tiny", max_step=20).error
    assert (FOLDER / WEIGHTS).read_bytes() == kept


def test_a_run_never_goes_on_with_other_settings_or_data(tfmd):
    tfmd.must("train", "tiny")
    kept = (FOLDER / WEIGHTS).read_bytes()
    assert "had finished" in tfmd("train", "tiny").err
    assert "seed = 0, not 1" in tfmd("train", "tiny", seed=1).error
    assert "other data" in tfmd("train", "tiny", train_path="test.jsonlines").error
    assert tfmd("train", "tiny", "--restart", seed=1).status == 0
    assert Path("logs/tiny.old-1", WEIGHTS).read_bytes() == kept != (FOLDER / WEIGHTS).read_bytes()


def test_two_trainings_of_one_experiment_at_once(tfmd):
    with exclusive(FOLDER.with_name(".tiny.lock"), ""):
        assert "another process" in tfmd("train", "tiny").error


def test_unlabelled_mentions_cannot_train_labels(tfmd):
    Path("plain").write_text('{"sentences": [["Ada"]], "clusters": [[[0, 0]]]}')
    assert (
        "'Ada' in 'plain' has no label"
        in tfmd("train", "tiny", train_path="plain", use_labels="true").error
    )


def test_evaluate_reports_labels_writes_mentions_and_draws(tfmd):
    tfmd.must("train", "tiny", use_labels="true", max_step=40)
    flags = ("--split", "dev", "--breakdown", "--output", "found", "--plot", "curves.svg")
    report = tfmd("evaluate", "tiny", "--mode", "high_recall", "--json", *flags).json
    gold, found = read_documents("dev.jsonlines"), read_documents("found")
    assert [len(d.mentions) for d in found] == [d.token_count * 4 // 10 for d in gold]
    assert list(report["labels"]) == ["phrase", "word"]
    assert 0 < report["correct"] == sum(row["correct"] for row in report["labels"].values())
    assert report["correct"] == sum(row["correct"] for row in report["breakdown"]["width"].values())
    assert tfmd("score", "dev.jsonlines", "found", "--labels", "--json").json["f1"] == report["f1"]
    assert "threshold β" in Path("curves.svg").read_text("utf-8")
    table = tfmd("evaluate", "tiny", "--ratio", 0.4, "--split", "dev").out
    assert f"{100 * report['labels']['word']['f1']:.2f}" in table.split("\nword ")[1].split("\n")[0]
    assert "is also an input" in tfmd("evaluate", "tiny", "--output", "test.jsonlines").error


def test_gold_beyond_the_models_reach_is_missed_and_reported(tfmd):
    tfmd.must("train", "tiny")
    Path("cut").write_text('{"sentences": [["a"], ["b"]], "clusters": [[[0, 1]]]}')
    outcome = tfmd("evaluate", "tiny", "--data", "cut", "--json")
    assert (outcome.json["gold"], outcome.json["recall"]) == (1, 0)
    assert "1 gold mentions cross a sentence boundary" in outcome.err


def test_a_model_runs_only_on_its_own_word_vectors(tfmd):
    tfmd.must("train", "tiny")
    f1 = tfmd("evaluate", "tiny", "--json").json["f1"]
    shutil.move("vectors.txt", "moved.txt")
    write_vectors(Path("vectors.txt"), ["the"], size=12)
    assert "have changed" in tfmd("evaluate", "tiny").error
    assert tfmd("evaluate", "tiny", "--json", context_embeddings="moved.txt").json["f1"] == f1


def test_a_damaged_or_newer_model_is_refused(tfmd):
    tfmd.must("train", "tiny")
    weights = read_arrays(FOLDER / WEIGHTS)
    del weights["scorer/end/bias"]
    write_arrays(FOLDER / WEIGHTS, weights, {})
    assert "lacks the weight 'scorer/end/bias'" in tfmd("evaluate", "tiny").error
    (FOLDER / WEIGHTS).write_bytes(b"cut")
    assert "weights.safetensors: cannot be read" in tfmd("evaluate", "tiny").error
    (FOLDER / "model.json").write_text(json.dumps({"format_version": 99}))
    assert "version 99" in tfmd("evaluate", "tiny").error


def test_one_command_reruns_a_table(tfmd):
    with Path("experiments.conf").open("a") as config:
        config.write("biaffine_crac = ${tiny}\n")
    write_documents(read_documents("train.jsonlines"), "test.jsonlines")
    table = tfmd("reproduce", 2, "--only", "biaffine_crac").out
    flags = ("--mode", "high_recall", "--no-singletons", "--json")
    report = tfmd("evaluate", "biaffine_crac", *flags).json
    ours = " / ".join(f"{100 * report[key]:.2f}" for key in ("recall", "precision", "f1"))
    assert "97.2 / 35.0 / 51.5" in table
    assert table.splitlines()[1].endswith(ours)


def test_another_stand_in_is_refused_and_the_model_is_kept(tfmd, tiny_bert, tmp_path):
    tfmd.must("train", "tiny", embedder=tiny_bert, max_step=1)
    kept = (FOLDER / WEIGHTS).read_bytes()
    for other in (write_bert(tmp_path / "other", seed=1), "none"):
        refusal = tfmd("train", "tiny", embedder=other).error
        assert "other embeddings" in refusal and "--restart" in refusal
    assert (FOLDER / WEIGHTS).read_bytes() == kept and not list(Path("logs").glob("*.old-*"))


def test_other_layers_and_pooling_have_their_own_cache_and_stay_with_the_model(tfmd, tiny_bert):
    tfmd.must(
        "cache", "train.jsonlines", "dev.jsonlines", "test.jsonlines", "--embedder", tiny_bert
    )
    usual = Path("elmo_cache.hdf5").read_bytes()
    chosen = {"embedder": tiny_bert, "embedder_layers": 2, "embedder_pooling": "max"}
    tfmd.must("train", "tiny", **chosen, max_step=2)
    report = tfmd("evaluate", "tiny", "--json", "--mode", "high_recall", **chosen).json
    assert "with 2 layers and max pooling" in report["embeddings"]
    assert Path("elmo_cache.hdf5").read_bytes() == usual

    (path,) = Path().glob("elmo_cache.bert-*-2-layers-max-pooling.hdf5")
    document = next(iter(read_documents("test.jsonlines")))
    stored = read_description(FOLDER).embedder
    (wanted,) = FrozenBert(find_bert(str(tiny_bert)), 2, "max")([document])
    (without_cache,) = load_embedder(locate(stored))([document])
    cached = np.zeros_like(wanted[0])
    FeatureCache(path, stored).reader([document]).read(0, 0, 0, cached)
    np.testing.assert_allclose([cached, without_cache[0]], [wanted[0]] * 2, atol=1e-5)
    assert "embedder_pooling = max, not mean" in tfmd("train", "tiny", embedder=tiny_bert).error


def test_layers_and_pooling_that_the_embedder_lacks_are_refused(tfmd, tiny_bert, tiny_elmo):
    too_deep = tfmd("train", "tiny", embedder=tiny_bert, embedder_layers=4)
    assert "has 2 layers; lower embedder_layers" in too_deep.error
    no_pieces = tfmd("train", "tiny", embedder=tiny_elmo, embedder_pooling="max")
    assert "are for a BERT" in no_pieces.error
    assert not (FOLDER / "model.json").exists()


@pytest.mark.parametrize(
    ("before", "after", "anew"),
    [
        (("OntoGUM", "OntoNotes"), ("OntoNotes", ""), True),
        ((SAMPLE_NAME, "OntoNotes"), ("OntoGUM", "OntoNotes"), True),
        (("OntoGUM", "OntoNotes"), ("GUM", "ARRAU"), False),
        (("OntoGUM", "OntoNotes"), ("Mine", ""), False),
        ((SAMPLE_NAME, "OntoNotes"), ("Mine", ""), False),
    ],
)
def test_only_the_corpus_that_a_stand_in_stood_for_starts_training_anew(tfmd, before, after, anew):
    splits, chosen = read_sample(), {"train_path": "corpus/train.jsonlines", "max_step": 1}
    write_corpus(Path("corpus"), splits, *before)
    tfmd.must("train", "tiny", **chosen)
    write_corpus(Path("corpus"), splits | {"train": splits["train"][1:]}, *after)
    outcome = tfmd("train", "tiny", **chosen)
    assert ("starts anew" if anew else "other data") in outcome.err
    assert (outcome.status == 0) == anew == Path("logs/tiny.old-1").exists()


def test_evaluate_applies_refuses_or_reports_each_setting_that_it_is_given(tfmd):
    tfmd.must("train", "tiny", max_sentence_tokens=5)

    def widest(**overrides):
        outcome = tfmd("evaluate", "tiny", "--ratio", 2, "--output", "found", **overrides)
        spans = [m.span for document in read_documents("found") for m in document.mentions]
        return max(end - start + 1 for start, end in spans), outcome.err

    width, notes = widest()
    assert width == 5 and "max_sentence_tokens = 5, not 300, and is scored as it was" in notes
    for asked in (4, 5):
        width, notes = widest(max_sentence_tokens=asked, ffnn_size=16)
        assert width == asked and "was trained with" not in notes
    assert "seed = 0, not 3" in widest(seed=3)[1]
    for key in ("max_span_width", "max_bert_sent_len", "ffnn_size"):
        assert f"--set: tiny was trained with {key}" in tfmd("evaluate", "tiny", **{key: 7}).error


def test_invisible_tokens_change_nothing_in_training_evaluation_or_prediction(tfmd, tiny_bert):
    clean = read_documents("train.jsonlines")[:2]
    write_documents(clean, "clean")
    write_documents(map(with_invisible_tokens, clean), "soiled")
    found = {}
    for name in ("clean", "soiled"):
        chosen = {"train_path": name, "eval_path": name, "log_root": f"{name}_logs"}
        tfmd.must("train", "tiny", **chosen, embedder=tiny_bert, max_sentence_tokens=8)
        flags = ("--ratio", 2, "--split", "dev", "--output", "scored")
        tfmd.must("evaluate", "tiny", *flags, **chosen)
        tfmd.must("predict", name, "--model", f"{name}_logs/tiny", "--ratio", 2, "-o", "predicted")
        for path in ("scored", "predicted"):
            found[name, path] = [m.score for d in read_documents(path) for m in d.mentions]
    assert_same_arrays(Path("clean_logs/tiny", WEIGHTS), Path("soiled_logs/tiny", WEIGHTS))
    assert all(s == pytest.approx(found["clean", "scored"], abs=1e-5) for s in found.values())

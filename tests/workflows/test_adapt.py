import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import EXPORTED

import tfmd as package
from tfmd import Document, Mention
from tfmd.detection.starting import class_shares
from tfmd.formats import read_documents, write_documents
from tfmd.models.folder import WEIGHTS, read_arrays, read_description
from tfmd.models.names import DEFAULT_MODEL
from tfmd.nn.conversion.litert_weights import WEIGHT_PLACES, litert_weights
from tfmd.runtime.stored import find_model
from tfmd.workflows.adapt import adapting as adapt_module

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture(autouse=True)
def without_a_linker(monkeypatch):
    """The sample corpus has chains, and test_linker.py tries what becomes of them."""
    monkeypatch.setattr(adapt_module, "adapt_linker", lambda *_: None)


@pytest.mark.parametrize("scorer", ["biaffine", "ffnn"])
def test_a_model_goes_on_from_all_that_its_start_knew(tfmd, scorer):
    tfmd.must("train", "tiny", use_labels="true", scorer=scorer)
    frozen = {"learning_rate": 1e-12, "max_step": 1}
    assert tfmd("adapt", "dev.jsonlines", "--model", "logs/tiny", "-o", "new", **frozen).status == 0
    before, after = (package.load(m, ratio=1)("She sold the mill.") for m in ("logs/tiny", "new"))
    assert [(m.span, m.label, pytest.approx(m.score, abs=1e-5)) for m in before.mentions] == [
        (m.span, m.label, m.score) for m in after.mentions
    ]
    assert read_description(Path("new")).trained_on.endswith("onward from tiny (train.jsonlines)")


def test_labels_keep_their_scores_and_new_ones_start_at_the_mean():
    logits = np.array([1.0, 10, 20])
    assert list(logits @ class_shares(["a", "b"], ["b", "c"])) == [1, 20, 15]
    assert list(logits @ class_shares(["a", "b"], [])) == [14]
    assert list(logits[:1] @ class_shares([], ["a", "b"])) == [0, 1, 1]
    assert list(logits[:1] @ class_shares([], [])) == [1]


def test_a_model_learns_another_scheme_from_a_folder_of_corrections(tfmd):
    tfmd.must("train", "tiny")
    first = read_documents("train.jsonlines")[0]
    mine = first.with_mentions(replace(m, label="mine") for m in first.mentions if m.start < m.end)
    documents = [replace(mine, doc_key=key) for key in "abcde"] + [first.with_mentions([])]
    write_documents(documents, "corrected/", "webanno")
    quick = {"batch_words": 100, "max_epochs": 100, "eval_frequency": 300}
    quick |= dict.fromkeys(("lexical_dropout_rate", "lstm_dropout_rate", "dropout_rate"), 0)
    outcome = tfmd("adapt", "corrected", "--model", "logs/tiny", "-o", "new", **quick)
    assert "no mentions, so it is left out" in outcome.err
    assert "Held out to pick the best epoch: " in outcome.err
    write_documents([mine], "gold")
    tfmd.must("predict", "gold", "--model", "new", "-o", "found")
    assert tfmd("score", "gold", "found", "--labels", "--json").json["f1"] > 0.8


def test_what_cannot_be_adapted_is_refused_and_nothing_is_replaced(tfmd):
    tfmd.must("train", "tiny", max_step=1)
    adapt = ("adapt", "dev.jsonlines", "--model")
    assert "before exports could be trained" in tfmd(*adapt, EXPORTED, "-o", "new").error
    for place in ("new", "logs"):
        assert (
            "name a new folder" in tfmd(*adapt, "logs/tiny", "-o", "new", "--export", place).error
        )
    assert "is no model's folder" in tfmd(*adapt, "logs/tiny", "-o", "logs").error
    assert "holds the input" in tfmd(*adapt, "logs/tiny", "-o", ".").error
    assert "another folder" in tfmd(*adapt, "logs/tiny", "-o", "logs/tiny", "--restart").error
    assert "did you mean 'seed'" in tfmd(*adapt, "logs/tiny", "-o", "new", sed=1).error
    Path("plain.txt").write_text("Ada ran.")
    assert "has no mentions" in tfmd("adapt", "plain.txt", "-o", "new").error


@pytest.mark.parametrize("flags", [[], ["--quantize"]])
def test_an_export_gives_its_weights_back(tfmd, tiny_bert, flags):
    shaped = {"encoder": "bert", "bert_model": tiny_bert, "word_shapes": "true", "ffnn_size": 80}
    tfmd.must("train", "tiny", **shaped, use_labels="true", max_step=2)
    assert tfmd("export", "logs/tiny", "-o", "out", *flags).status == 0
    trained, found = read_arrays(Path("logs/tiny", WEIGHTS)), litert_weights(Path("out"))
    assert found.keys() == trained.keys()
    errors = [np.abs(found[name] - w).max() / np.abs(w).max() for name, w in trained.items()]
    assert 0 < max(errors) < 0.01 if flags else max(errors) == 0
    stored_twice = sum(weight.size for weight in read_arrays(Path("out", WEIGHT_PLACES)).values())
    assert stored_twice < 0.1 * sum(weight.size for weight in trained.values())


def test_it_starts_from_the_default_model_and_exports_for_the_light_install(tfmd):
    tfmd.must("predict", "train.jsonlines", "-o", "its_own")
    files = ("its_own", "--dev", "its_own", "-o", "new", "--export", "light")
    frozen = {"learning_rate": 1e-12, "scorer_learning_rate": 1e-12, "max_step": 1}
    outcome = tfmd("adapt", *files, **frozen)
    before, after = re.findall(r"(?:Before|After) training: .* with labels ([\d.]+)", outcome.out)
    assert float(before) == 100 and float(after) > 95
    assert read_description(Path("new")).settings.start_from == DEFAULT_MODEL
    assert find_model("light").runtime == "litert"
    found = package.load("light")("Ada sold her bicycle.").mentions
    assert [mention.text for mention in found] == ["Ada", "her", "her bicycle"]


def test_a_result_that_is_worse_than_its_start_gets_a_warning(tfmd):
    tfmd.must("train", "tiny", max_step=100, eval_frequency=100)
    first = read_documents("train.jsonlines")[0]
    write_documents([first.with_mentions([Mention(3, 9)])], "wrong")
    onward = ("--model", "logs/tiny", "--dev", "train.jsonlines", "-o")
    assert "is worse than" in tfmd("adapt", "wrong", *onward, "bad", eval_frequency=99).err
    outcome = tfmd("adapt", "train.jsonlines", *onward, "good", eval_frequency=99)
    assert outcome.status == 0 and "is worse than" not in outcome.err


def test_dev_documents_are_picked_by_the_seed_and_a_begun_run_keeps_its_own(tfmd):
    tfmd.must("train", "tiny", max_step=1)
    words = [[["She", "ran", *"." * number]] for number in range(20)]
    write_documents([Document(str(n), w, [Mention(0, 0)]) for n, w in enumerate(words)], "many")

    def held_out(*arguments, **chosen):
        outcome = tfmd("adapt", "many", *arguments, max_step=1, **chosen)
        assert outcome.status == 0, outcome.err
        return re.search("best epoch: (.*)", outcome.err)[1]

    start = ("--model", "logs/tiny", "-o")
    assert held_out(*start, "a") == held_out("-o", "a") != held_out(*start, "b", seed=1)
    assert held_out(*start, "a").count(", ") == 1

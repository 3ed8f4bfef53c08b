"""Every kind of model opens in the same way, by name or folder, wherever a model is wanted."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from conftest import EVERY_MODEL, EXPORTED, FIXTURES, ROOT

import tfmd as package
from tfmd.formats import read_documents
from tfmd.io.storage import atomic_folder
from tfmd.models import names
from tfmd.models.folder import read_description
from tfmd.runtime.litert import LiteRtFunction
from tfmd.runtime.scoring import open_runner
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import load_experiment

STORY = "Ada Byrne sold her bicycle on Friday. She missed it."
SAVED_MODEL = EXPORTED.with_name("savedmodel")
TRAINED = FIXTURES / "version_1" / "logs" / "pieces"


def test_the_models_are_listed_and_open_by_name(tfmd):
    assert tfmd("models").out.split()[:2] == ["english-3", "default"]
    wanted = tfmd("predict", "--text", STORY, "--singletons").json
    for name in ("english-3", "bundled"):
        flags = ("--model", name, "--singleton-model", name)
        assert tfmd("predict", "--text", STORY, *flags).json == wanted
    assert "did you mean 'english-1'" in tfmd("predict", "-", "--model", "english1").error


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_a_bundled_model_gets_its_own_singleton_model(name):
    assert package.load(name, singletons=True).stages[1].settings.token_model == name


def test_a_model_in_a_folder_of_a_bundled_name_is_still_opened(tfmd):
    shutil.copytree(EXPORTED, "bundled")
    shutil.copytree(EXPORTED, "english-3")
    outcome = tfmd("predict", "--text", STORY, "--model", "bundled")
    assert outcome.json == tfmd("predict", "--text", STORY, "--model", EXPORTED).json
    assert "Using the folder ./bundled" in outcome.err
    assert "person" in package.load().description.labels


def test_bundled_is_the_default_in_a_config_and_english_1_in_a_stored_folder(monkeypatch):
    monkeypatch.setattr("tfmd.features.settings.DEFAULT_MODEL", "english-9")
    assert load_experiment("singleton_bundled").settings.token_model == "english-9"
    folder = names.BUNDLED_MODELS["english-1"].folders["singletons"]
    assert json.loads((folder / "model.json").read_text())["settings"]["token_model"] == "bundled"
    assert read_description(folder).settings.token_model == "english-1"


def test_a_pickle_holds_the_name_and_opens_where_the_package_lies_elsewhere(tmp_path):
    detector = package.load(singletons=True, threads=1)
    stored = pickle.dumps(detector)
    assert b"english-3" in stored and b"pretrained" not in stored and len(stored) < 2000
    shutil.copytree(ROOT / "tfmd", tmp_path / "tfmd")
    program = (
        "import pickle, sys; detector = pickle.load(sys.stdin.buffer);"
        "print(detector.stages[0].model.folder, len(detector(sys.argv[1]).mentions))"
    )
    shown = subprocess.check_output([sys.executable, "-c", program, STORY], input=stored).decode()
    folder = tmp_path / "tfmd/pretrained/english-3/mentions"
    assert shown == f"{folder} {len(detector(STORY).mentions)}\n"


@pytest.mark.parametrize("model", ["bundled", "english-1", EXPORTED, SAVED_MODEL, TRAINED], ids=str)
def test_evaluate_scores_any_detector_as_predict_and_score_do(tfmd, workspace, model):
    tfmd.must("predict", "test.jsonlines", "--model", model, "--ratio", 0.4, "-o", "found")
    wanted = tfmd("score", "test.jsonlines", "found", "--json").json
    assert wanted["correct"]
    alone = ("--data", "test.jsonlines")
    for naming in ([model, *alone], ["--model", model, *alone], ["tiny", "--model", model]):
        report = tfmd("evaluate", *naming, "--ratio", 0.4, "--json").json
        assert report["spans"] == {key: wanted[key] for key in report["spans"]}


def test_an_export_in_an_experiments_folder_is_scored_and_never_trained_over(tfmd, workspace):
    shutil.copytree(EXPORTED, "logs/tiny")
    assert tfmd("evaluate", "tiny", "--json").json["embeddings"] == "bert, fine-tuned"
    assert "--restart" in tfmd("train", "tiny").error
    assert "nothing to score" in tfmd("evaluate").error


def test_evaluate_scores_other_tasks_models_by_their_folder_alone(tfmd, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "downstream_version_1", "stored"))
    wanted = {name: tfmd("evaluate", name, "--json").json for name in ("context", "resolver")}
    assert tfmd("evaluate", "logs/context", "--json").json == wanted["context"]
    assert "name a mention detector" in tfmd("evaluate", "finder", "--model", "logs/words").error
    assert "name a resolver" in tfmd("evaluate", "resolver", "--model", "bundled").error
    shutil.move("logs/resolver", "moved")
    shutil.rmtree("logs/context")
    Path("experiments.conf").unlink()
    assert tfmd("evaluate", "moved", "--json").json["conll_f1"] == wanted["resolver"]["conll_f1"]


def test_a_saved_model_is_trained_onward(tfmd, workspace):
    frozen = {"learning_rate": 1e-12, "max_step": 1}
    shutil.copy(FIXTURES / "version_1" / "text.jsonlines", "text")
    assert tfmd("adapt", "text", "--model", SAVED_MODEL, "-o", "new", **frozen).status == 0
    before, after = (package.load(m, ratio=1)(STORY).mentions for m in (SAVED_MODEL, "new"))
    assert [m.score for m in after] == pytest.approx([m.score for m in before], abs=1e-5)


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_bound_the_interpreters_and_change_no_result(tfmd, monkeypatch, threads):
    text = f"{STORY} " * 200
    wanted = package.load()(text).mentions
    made, new_runner = [], LiteRtFunction._new_runner
    monkeypatch.setattr(LiteRtFunction, "_new_runner", lambda f: made.append(1) or new_runner(f))
    monkeypatch.setattr(os, "environ", dict(os.environ))
    assert package.load(threads=threads)(text).mentions == wanted
    assert len(made) == threads
    tfmd.must("predict", "--text", text, "--threads", threads, "-o", "found")
    assert read_documents("found")[0].mentions == wanted and len(made) == 2 * threads


def test_overlapping_limits_leave_blas_as_it_was():
    from tfmd.runtime.threads import _blas, limited_blas

    def counts():
        return {library["num_threads"] for library in _blas().info()}

    with _blas().limit(limits=3):
        one, other = limited_blas(1), limited_blas(2)
        one.__enter__(), other.__enter__()
        assert counts() == {1}
        one.__exit__(None, None, None)
        assert counts() == {2}
        other.__exit__(None, None, None)
        assert counts() == {3}


def test_threads_bound_tensorflows_pools():
    program = (
        "import os, sys, tfmd; tfmd.load(sys.argv[1], threads=int(sys.argv[2]))('Ada ran.');"
        "print(len(os.listdir('/proc/self/task')))"
    )
    if not Path("/proc/self/task").is_dir():
        pytest.skip("this system does not list a process's threads")
    few, many = (
        int(subprocess.check_output([sys.executable, "-c", program, TRAINED, n])) for n in "19"
    )
    assert many - few > 12  # each of two pools grows by 8, and a passing thread may be counted


@pytest.mark.parametrize("threads", [0, -1, 1.5, True])
def test_a_wrong_number_of_threads_is_refused(tfmd, threads):
    with pytest.raises(package.TfmdError, match="whole number from 1"):
        package.load(threads=threads)
    assert "whole number from 1" in tfmd("predict", "-", "--threads", 0).error


def test_all_stages_share_one_pass_of_the_encoder(monkeypatch):
    @dataclass  # which makes it unhashable
    class Vectors(package.Stage):
        wants_token_vectors = True

        def pipe(self, documents):
            for document in documents:
                document.extra["shape"] = self.token_vectors(document).shape
                yield document

    passes, outputs = [], LiteRtFunction.outputs
    monkeypatch.setattr(LiteRtFunction, "outputs", lambda *a: passes.append(1) or outputs(*a))
    flagging = package.load(singletons=True)
    found = flagging.then(Vectors())(STORY)
    assert len(passes) == 1 and found.extra == {"shape": (12, 384)} and found.stage_vectors is None
    plain = flagging(STORY)
    assert [m.extra for m in found.mentions] == [m.extra for m in plain.mentions]
    assert not plain.extra, "the first pipeline is as it was"
    with pytest.raises(package.TfmdError, match="is no stage"):
        flagging.then(Vectors)


@pytest.mark.parametrize(
    ("pipe", "message"),
    [
        (package.Stage.pipe, "Mine has no method pipe"),
        (lambda self, documents: None, "Mine.pipe must yield one Document for each"),
        (lambda self, documents: next(documents), "Mine.pipe must yield"),
        (lambda self, documents: (d.mentions for d in documents), "Mine.pipe must yield"),
        (lambda self, documents: list(documents)[1:], "Mine.pipe must yield"),
        (lambda self, documents: list(documents) * 2, "Mine.pipe must yield"),
        (lambda self, documents: map(self.token_vectors, documents), "wants_token_vectors = True"),
    ],
    ids=range(7),
)
def test_a_mistake_in_a_stage_names_it(pipe, message):
    pipeline = package.load(EXPORTED).then(type("Mine", (package.Stage,), {"pipe": pipe})())
    with pytest.raises(package.TfmdError, match=message):
        list(pipeline.pipe([STORY, STORY]))


@pytest.mark.parametrize("keep", [True, False])
def test_a_folder_is_replaced_whole_or_not_at_all(keep):
    Path("out").mkdir()
    Path("out/old").touch()
    with pytest.raises(KeyboardInterrupt), atomic_folder(Path("out"), keep) as staged:
        (staged / "half").touch()
        raise KeyboardInterrupt
    assert list(Path("out").iterdir()) == [Path("out/old")]
    with atomic_folder(Path("out"), keep) as staged:
        (staged / "new").touch()
    assert list(Path("out").iterdir()) == [Path("out/new")]
    assert Path("out.old-1/old").exists() == keep


def test_an_interpreter_of_a_bilstm_is_replaced_as_it_ages_and_nothing_else_changes():
    runner = open_runner(find_model("english-large"), lambda documents: None)
    inputs = {
        "lengths": np.array([2], np.int32),
        "spans": np.array([[0, 1]], np.int32),
        "contextual": np.ones((1, 2, 768, 3), np.float32),
    }
    first = runner.score._idle.queue[0][0]
    assert len({runner.score(inputs).tobytes() for _ in range(40)}) == 1
    assert runner.score._idle.queue[0][0] is not first

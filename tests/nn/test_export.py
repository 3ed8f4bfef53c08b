import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import EXPORTED, FIXTURES

import tfmd as package
from tfmd.features.inputs import Featurizer
from tfmd.features.rows import make_rows
from tfmd.formats import read_documents, write_documents
from tfmd.metrics.calibration import calibration_error, fit_line
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import load_network, open_runner
from tfmd.runtime.stored import find_model


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(FIXTURES / "version_1", tmp_path, dirs_exist_ok=True)


CACHED = RunOptions(cache=Path("elmo_cache.hdf5"))


def served(folder):
    import tensorflow as tf

    model = tf.saved_model.load(folder)
    return lambda inputs: model.signatures["serving_default"](
        **{name: tf.constant(value) for name, value in inputs.items()}
    )


@pytest.mark.parametrize("runtime", ["litert", "savedmodel"])
@pytest.mark.parametrize("name", ["words", "pieces"])
def test_an_export_gives_the_keras_models_scores_and_token_vectors(tfmd, name, runtime):
    folder = Path("logs", name)
    assert tfmd("export", folder, "--to", runtime, "-o", "out").status == 0
    exported = (
        open_runner(find_model("out", CACHED)).score.outputs
        if runtime == "litert"
        else served("out/1")
    )
    model = find_model(folder, CACHED)
    network, runner = load_network(model), open_runner(model)
    documents = read_documents("text.jsonlines")
    contextual = runner.vectors_for(documents)
    rows = make_rows(documents, 300) + make_rows(documents, 4)
    for chosen in (rows, rows[-1:], rows[:2]):  # one export takes every shape
        inputs = runner.featurizer.batch(chosen, contextual).inputs
        outputs = exported(inputs)
        np.testing.assert_allclose(outputs["scores"], network(inputs), atol=1e-4)
        tokens = network.encoder(inputs).tokens
        np.testing.assert_allclose(outputs["token_vectors"], tokens, atol=1e-4)


def test_quantized_weights_are_smaller_and_score_nearly_alike(tfmd):
    assert tfmd("export", "logs/pieces", "--quantize", "-o", "out").status == 0
    assert Path("out/model.tflite").stat().st_size < (EXPORTED / "model.tflite").stat().st_size
    exact, rounded = (package.load(m, ratio=1)("Ada sold it") for m in ("logs/pieces", "out"))
    assert [m.span for m in rounded.mentions] == [m.span for m in exact.mentions]
    scores = [m.score for m in exact.mentions]
    assert [m.score for m in rounded.mentions] == pytest.approx(scores, abs=0.02)


def test_an_export_replaces_nothing_and_is_checked_when_opened(tfmd):
    assert "is no export" in tfmd("export", "logs/pieces", "-o", "logs/words").error
    shutil.copytree(EXPORTED, "out")
    assert "an export already" in tfmd("export", "out", "-o", "again").error
    assert tfmd("export", "logs/pieces", "--to", "savedmodel", "-o", "out").status == 0
    assert tfmd("predict", "--text", "Ada", "--model", "out").status == 0
    with Path("out.old-1/model.tflite").open("r+b") as file:
        file.seek(2000)
        file.write(b"damage")
    assert (
        "model.tflite: is missing or damaged" in tfmd("predict", "-", "--model", "out.old-1").error
    )
    Path("out/export.json").write_text('{"format_version": 2}')
    assert "format version 2" in tfmd("predict", "-", "--model", "out").error


def test_calibration_undoes_a_known_distortion():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 50_000)
    probabilities = 1 / (1 + np.exp(-truth))
    correct = rng.random(len(truth)) < probabilities
    assert fit_line(2 * truth + 1, correct) == pytest.approx((0.5, -0.5), abs=0.03)
    assert calibration_error(probabilities, correct) < 0.01
    assert calibration_error(np.array([0.95, 0.95, 0.2]), np.array([True, False, False])) == (
        pytest.approx(1.1 / 3)
    )


def test_a_calibrated_export_expects_as_many_right_mentions_as_there_are(tfmd):
    found = package.load("logs/pieces", ratio=2)(read_documents("text.jsonlines")[0])
    ranked = sorted(found.mentions, key=lambda mention: -mention.score)
    write_documents([found.with_mentions(ranked[:2])], "best")
    write_documents([found.with_mentions(ranked[-2:])], "worst")
    assert "cannot be cal" in tfmd("export", "logs/pieces", "--calibrate", "worst", "-o", "a").error
    assert tfmd("export", "logs/pieces", "--calibrate", "best", "-o", "out").status == 0
    after = package.load("out", ratio=2)(found).mentions
    fitted = [new.score for old, new in zip(found.mentions, after, strict=True) if old.score > 0.01]
    misses = len(fitted) - 2  # Platt's targets are 3/4 for two hits, and 1 / (misses + 2)
    assert sum(fitted) == pytest.approx(2 * 3 / 4 + misses / (misses + 2), abs=1e-3)


def test_a_saved_models_graph_is_never_loaded(tfmd):
    shutil.copytree(FIXTURES / "export_version_1" / "savedmodel", "out")
    Path("out/1/saved_model.pb").unlink()
    record = json.loads(Path("out/export.json").read_text())
    del record["files"]["1/saved_model.pb"]
    Path("out/export.json").write_text(json.dumps(record))
    found, wanted = (package.load(m, ratio=1)("Ada sold it") for m in ("out", "logs/pieces"))
    assert found.mentions == wanted.mentions != []


def test_an_export_keeps_the_window_that_it_is_given(tfmd):
    flags = ("logs/pieces", "-o", "out", "--window")
    assert tfmd("export", *flags, 2).error.startswith("error: max_sentence_tokens cannot be 2")
    assert tfmd("export", *flags, 4).status == 0
    found = package.load("out", ratio=2)("Ada sold it to a man in the old mill").mentions
    assert max(m.end - m.start for m in found) < 4


def test_the_featurizer_makes_an_exports_inputs():
    from ai_edge_litert.interpreter import Interpreter

    detector = package.load(EXPORTED, ratio=0.4)
    document = detector([["Ada", "sold", "it"]])
    batch = Featurizer(detector.description, {}).batch(make_rows([document], 300), None)
    run = Interpreter(model_path=str(EXPORTED / "model.tflite")).get_signature_runner()
    odds = np.exp(run(**batch.inputs)["scores"][0])
    (best,) = document.mentions
    assert (1 - odds[:, 0] / odds.sum(axis=1)).max() == pytest.approx(best.score, abs=1e-5)

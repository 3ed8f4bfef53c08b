"""What Spark's workers do with rows and models, as far as it runs without Spark."""

import pickle
import shutil
import sys
from pathlib import Path

import pyarrow
import pytest
from conftest import EXPORTED

import tfmd as package
from tfmd.formats.texts import text as text_format
from tfmd.integrations.spark import rows
from tfmd.integrations.spark.shipping import Recipe


def test_each_row_gets_its_mentions_a_null_or_its_error(monkeypatch):
    monkeypatch.setattr(text_format, "MAX_TEXT_CHARACTERS", 30)
    monkeypatch.setattr(rows, "_RUN_CHARACTERS", 100)
    detector, story = package.load(EXPORTED), "Ada sold her old bicycle."
    values = [None, story.encode(), b"a" * 31, b"caf\xe9", b"", [[b"Ada", b"ran", b"home"]], [None]]
    runs = list(rows.results(detector, values))
    null, found, long, latin, empty, tokens, gap = (
        result for run in runs for result in pyarrow.array(run, rows.RESULT).to_pylist()
    )
    assert len(runs) == 2
    assert null == {"mentions": None, "error": None, "quotations": None}
    assert empty == {"mentions": [], "error": None, "quotations": []}
    assert [(m["start_char"], m["text"], m["label"]) for m in found["mentions"]] == [
        (m.start_char, m.text, m.label) for m in detector(story).mentions
    ]
    assert found["mentions"] and tokens["mentions"][0]["start_char"] is None
    for refused, cause in (long, "limit of 30"), (latin, "byte 3 is no UTF-8"), (gap, "is null"):
        assert refused["mentions"] is None and cause in refused["error"]


def test_with_chains_a_mention_has_its_head_kind_and_entity():
    ((result,),) = rows.results(package.load(chains=True), [b"Ada sold her bicycle."])
    assert [(m["text"], m["head"], m["kind"], m["entity"]) for m in result["mentions"]] == [
        ("Ada", 0, "name", 0),
        ("her", 2, "pronoun", 0),
        ("her bicycle", 3, "nominal", 1),
    ]


def test_a_models_folder_travels_without_its_checkpoint():
    shutil.copytree(EXPORTED, "mine")
    Path("mine/checkpoint.safetensors").write_text("large")
    recipe = Recipe.of({"model": "mine", "singletons": "english-1", "ratio": 1})
    sent = pickle.dumps(recipe)
    Path("mine/notes.txt").write_text("changed")
    assert Recipe.of({"model": "mine", "singletons": "english-1", "ratio": 1}).key != recipe.key
    shutil.rmtree("mine")
    (worker := Path("worker")).mkdir()
    arguments = pickle.loads(sent).arguments(worker)
    assert arguments == recipe.arguments(worker) and arguments["singletons"] == "english-1"
    assert {path.name for path in arguments["model"].iterdir()} == {"export.json", "model.tflite"}
    assert package.load(arguments["model"])("Ada ran home.") == package.load(EXPORTED)(
        "Ada ran home."
    )


def test_without_pyspark_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(package.TfmdError, match=r"needs pyspark.*pip install '\.\[spark\]'"):
        package.spark.with_mentions(None, "text")

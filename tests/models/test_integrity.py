"""A stored model that is damaged is refused, and never gives other results."""

import copy
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from conftest import EXPORTED, FIXTURES

import tfmd as package
from tfmd import TfmdError
from tfmd.models.export import read_export
from tfmd.models.folder import CHECKSUMS, read_arrays, read_description, read_notes, write_arrays
from tfmd.models.names import BUNDLED_MODELS

ARRAYS = {"b": np.arange(6, dtype=np.float32).reshape(2, 3).T, "é": np.array(7), "c": np.zeros(0)}
NOTES = {"step": 12}


def test_arrays_are_plain_safetensors_and_always_the_same_bytes():
    contents = set()
    for _ in range(12):
        write_arrays(Path("w"), ARRAYS, NOTES)
        contents.add(Path("w").read_bytes())
    assert len(contents) == 1 and read_notes(Path("w")) == NOTES
    np.testing.assert_equal(safetensors.numpy.load_file("w"), ARRAYS)


@pytest.mark.parametrize("bit", [1, 16])
def test_any_changed_byte_is_refused(bit):
    write_arrays(Path("w"), ARRAYS, NOTES)
    whole = Path("w").read_bytes()
    for place, byte in enumerate(whole):
        Path("w").write_bytes(whole[:place] + bytes([byte ^ bit]) + whole[place + 1 :])
        for read in (read_arrays, read_notes):
            with pytest.raises(TfmdError, match="w: (is damaged|cannot be read)"):
                read(Path("w"))


@pytest.mark.parametrize("name", ["weights", "projection"])
def test_the_bundled_singleton_model_has_checksums(tfmd, name):
    folder = shutil.copytree(BUNDLED_MODELS["english-1"].folders["singletons"], Path("copy"))
    path = folder / f"{name}.safetensors"
    whole = path.read_bytes()
    path.write_bytes(whole[:-4] + bytes([whole[-4] ^ 1]) + whole[-3:])
    refusal = tfmd("predict", "--text", "Ada ran.", "--singleton-model", folder).error
    assert f"{name}.safetensors: is damaged (its checksum is wrong)" in refusal
    (folder / CHECKSUMS).unlink()  # as the first release had it
    assert package.load_singletons(folder).description.settings.task == "singletons"
    for number in (np.nan, np.inf, 3e38):
        path.write_bytes(whole[:-4] + np.float32(number).tobytes())
        with pytest.raises(TfmdError, match="numbers that no training gives"):
            package.load_singletons(folder)


def key_paths(record, above=()):
    for key, value in record.items():
        yield (*above, key)
        if isinstance(value, dict):
            yield from key_paths(value, (*above, key))


@pytest.mark.parametrize(
    "source",
    [
        EXPORTED / "export.json",
        FIXTURES / "version_1/logs/words/model.json",
        FIXTURES / "downstream_version_1/logs/resolver/model.json",
        FIXTURES / "downstream_version_1/logs/context/model.json",
    ],
    ids=lambda path: path.parent.name,
)
def test_every_missing_key_and_every_value_of_another_kind_is_refused(source):
    folder, record = shutil.copytree(source.parent, Path("model")), json.loads(source.read_text())
    read = read_export if source.name == "export.json" else read_description
    # This export is from between the earliest models, which had no teacher, and the release.
    optional = {"teacher", "teacher_weight", "unlabelled_paths"} if read is read_export else ()
    for *above, key in key_paths(record):
        for is_missing in [False] if key in optional else [True, False]:
            changed = inner = copy.deepcopy(record)
            for step in above:
                inner = inner[step]
            inner.pop(key) if is_missing else inner.update({key: [[]]})
            (folder / source.name).write_text(json.dumps(changed))
            with pytest.raises(TfmdError, match="damaged"):
                read(folder)


@pytest.mark.parametrize(
    "change",
    [
        {"bert": None},
        {"wordpieces": None},
        {"wordpieces": {"pieces": [], "lowercase": True, "strip_accents": None}},
        {"calibration": {"scale": float("nan"), "shift": 0, "fitted_on": ""}},
        {"calibration": {}},
    ],
)
def test_a_description_that_could_not_run_is_refused(change):
    path = shutil.copytree(EXPORTED, Path("model")) / "export.json"
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"model": record["model"] | change}))
    with pytest.raises(TfmdError, match="export.json: is damaged"):
        package.load("model")

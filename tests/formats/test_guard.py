"""No command writes over an input, and no detector passes the input's chains off as its own."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import EXPORTED

import tfmd as package
from tfmd import TfmdError
from tfmd.formats import WRITERS, read_documents
from tfmd.formats.guard import protect_inputs

GOLD = {"sentences": [["Ada", "fed", "her"]], "clusters": [[[0, 0], [2, 2]]]}
MODEL = ("--model", EXPORTED, "--ratio", 2)


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def shelf():
    Path("d/b").mkdir(parents=True)
    for name in ("d/a.txt", "d/b.txt", "d/b/c.txt", "pair.txt"):
        Path(name).write_text("Ada ran.")
    Path("pair.ann").write_text("T1\tperson 0 3\tAda\n")
    Path("link").symlink_to("d/a.txt")
    Path("door").symlink_to("d")
    os.link("d/a.txt", "twin")


@pytest.mark.parametrize("command", ["convert", "predict"])
@pytest.mark.parametrize(
    "arguments",
    [
        "d -o d/b.txt",
        "d -o d/b/",
        "d -o door/b/ --to brat",
        "d/a.txt -o link",
        "link -o d/a.txt",
        "d/a.txt -o twin",
        "d/a.txt -o new/../d/a.txt",
        "pair.ann -o pair.txt",
        "pair.txt --from brat -o pair.ann",
        "pair.ann --to brat -o ./",
    ],
)
def test_an_input_is_refused_as_an_output_by_any_name(tfmd, shelf, command, arguments):
    before = everything()
    assert "input" in tfmd(command, *arguments.split(), *MODEL * (command == "predict")).error
    assert everything() == before


def test_a_redirection_counts_too(shelf):
    def run(*arguments, **streams):
        command = [sys.executable, "-m", "tfmd", "convert", *arguments]
        return subprocess.run(command, stderr=subprocess.PIPE, text=True, **streams).stderr

    with Path("d/a.txt").open("r+") as file:
        assert "is also an input" in run("-", "-o", "d/a.txt", stdin=file)
        assert "standard output: is also an input" in run("d/a.txt", stdout=file)
    assert Path("d/a.txt").read_text() == "Ada ran."


def test_new_files_may_go_beside_the_inputs(tfmd, shelf):
    assert tfmd("convert", "d", "-o", "d/all.jsonlines").status == 0
    assert len(read_documents("d/all.jsonlines")) == 3
    assert tfmd("convert", "d/a.txt", "--to", "brat", "-o", "d/").status == 0
    assert Path("d/a.ann").exists()


def test_a_models_files_are_protected_and_the_rest_of_its_folder_is_not():
    Path("model/export").mkdir(parents=True)
    for name in ("model.json", "found.jsonlines", "export/export.json"):
        Path("model", name).touch()
    protect_inputs([], ["model/found.jsonlines", "model/export"], ["model"])
    for output in ("model/model.json", "model", "."):
        with pytest.raises(TfmdError, match="input"):
            protect_inputs([], [output], ["model"])


@pytest.mark.parametrize(
    "format", sorted(WRITERS.keys() - {"text", "html", "csv", "tsv", "parquet"})
)
def test_a_detectors_output_has_no_chains_in_any_format(tfmd, format):
    mentions = [{"start": n, "end": n, "score": 0.9} for n in (0, 2)]  # as a resolver leaves them
    Path("gold.jsonlines").write_text(json.dumps(GOLD | {"mentions": mentions}))
    tfmd.must("predict", "gold.jsonlines", "-o", "found.jsonlines", *MODEL)
    (found,) = read_documents("found.jsonlines")
    assert {(0, 0), (2, 2)} <= {mention.span for mention in found.mentions}
    assert found.clusters == [[(0, 0), (2, 2)]] and found.has_input_clusters
    assert tfmd("convert", "found.jsonlines", "--to", format, "-o", "out/").status == 0
    (again,) = read_documents("out")
    assert again.has_input_clusters if format == "jsonlines" else not again.chains


def test_given_mentions_keep_their_chains_and_a_stage_owns_those_that_it_makes(tfmd):
    Path("gold.jsonlines").write_text(json.dumps(GOLD))
    tfmd.must("predict", "gold.jsonlines", "--given-mentions", "--singletons", "-o", "out.conll")
    assert read_documents("out.conll")[0].chains == [[(0, 0), (2, 2)]]
    found = package.load(EXPORTED)(read_documents("gold.jsonlines")[0])
    assert found.has_input_clusters
    assert not replace(found, clusters=[[(0, 0), (1, 1)]]).has_input_clusters

"""The manual's tables of the papers are those of `tfmd reproduce --stored`, from results/rows."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import ROOT

from tfmd.metrics.significance import Estimate
from tfmd.workflows.reproduce.cells import cells_of, verdict
from tfmd.workflows.reproduce.claims import CLAIMS
from tfmd.workflows.reproduce.reproduction import Reproduction
from tfmd.workflows.reproduce.row_files import read_run
from tfmd.workflows.reproduce.tables import TABLES

ROWS = ROOT / "results" / "rows"
MANUAL = (ROOT / "docs" / "reproduction.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def before_the_set_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("table", sorted({*TABLES, "claims"} - {"5-full"}))
def test_the_command_prints_the_manuals_table(table, tfmd):
    printed = tfmd("reproduce", table, "--stored", "--results", ROWS).out.split("\n\n")[0]
    made = MANUAL.split(f"<!-- made from reproduce:{table} -->")[1].split("<!--")[0]
    shown = [line for line in made.splitlines() if line.startswith("| ")]
    for ours, manuals in zip(printed.splitlines(), shown, strict=True):
        assert ours.split() == re.sub("[|`]", "", manuals).replace("−", "-").split()


def test_the_embeddings_of_averaged_models_are_named(tfmd):
    sources = tfmd("reproduce", 6, "--stored", "--results", ROWS).out.split("Ours:")[1]
    assert "roberta-base" in sources
    assert "all-MiniLM-L12-v2, fine-tuned" in sources


def test_every_file_is_of_a_row_with_todays_settings():
    stored = Reproduction(ROWS, make=False)
    shown = [run for table in TABLES for runs in stored.table(table).values() for run in runs]
    assert [path.name for path in ROWS.iterdir() if read_run(path) not in shown] == []


def test_runs_on_other_corpora_are_not_mixed_and_a_missing_test_set_is_named(tfmd):
    stored = Path(shutil.copy(next(ROWS.glob("biaffine_genia90.*")), "."))
    assert "With categories" in tfmd("reproduce", 8, "--missing", "--results", ".").out
    assert "genia90/test.jsonlines: no such file" in Path(tfmd("reproduce", 8).error).as_posix()
    run = json.loads(stored.read_text("utf-8"))
    run["recipe"]["corpora"]["train_path"] = "another"
    Path("biaffine_genia90.other.json").write_text(json.dumps(run))
    assert "different corpora" in tfmd("reproduce", 8, "--stored", "--results", ".").error


@pytest.mark.parametrize(
    ("expects", "verdicts"),
    [
        ("gain", ["No", "Not shown", "Yes"]),
        ("loss", ["Yes", "Not shown", "No"]),
        ("no gain", ["Yes", "Yes", "No"]),
    ],
)
def test_a_claim_is_judged_by_its_interval(expects, verdicts):
    claim = replace(CLAIMS[0], expects=expects)
    gains = [Estimate(value, (value - 0.01, value + 0.01), 0.5) for value in (-0.02, 0.005, 0.02)]
    assert [verdict(claim, gain) for gain in gains] == verdicts


def test_a_papers_figure_is_reached_by_the_figure_that_is_shown():
    claim = next(claim for claim in CLAIMS if claim.row.paper.endswith("78.2"))
    scores = [Estimate(value, (0.7, 0.8), 0.0) for value in (0.7819, 0.78199)]
    assert [verdict(claim, score) for score in scores] == ["Not reached", "Reached"]


def test_a_claim_says_when_a_row_lacks_some_of_its_seeds_or_all():
    claim = CLAIMS[0]
    stored = Reproduction(ROWS, make=False).table("2")

    def shown(seeds):
        results = {claim.row: stored[claim.row], claim.against: stored[claim.against][:seeds]}
        cells = cells_of("claims", results)[0]
        return cells["Seeds"], cells["Held"]

    assert shown(3) == ("3, 3", "Yes")
    assert shown(2) == ("3, 2 of 3", "Yes, so far")
    assert shown(0) == ("3, not run", "Not tested")

"""`tfmd reproduce` keeps each row in a file, from which tables and tests are made."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import FIXTURES

from tfmd.metrics.measures import MEASURES
from tfmd.metrics.significance import compare, estimate
from tfmd.settings.experiments import load_experiment
from tfmd.workflows.reproduce.row_files import mean_score, read_run
from tfmd.workflows.reproduce.tables import TABLES, Row

RANKER = """ranker { task = berkeley, train_path = train.jsonlines, test_path = dev.jsonlines
  mention_source = gold, max_epochs = 2 }
idle = ${ranker} { max_epochs = 1, learning_rate = 0.01, false_new_cost = 0 }
sieve { task = corenlp, train_path = train.jsonlines, test_path = dev.jsonlines }
"""
SINGLETONS = """alone { task = singletons, singleton_model = context, token_model = english-2
  train_path = train.jsonlines, eval_path = train.jsonlines, test_path = dev.jsonlines
  vector_size = 16, learning_rate = 0.01, max_epochs = 10 }
"""


@pytest.fixture
def table(workspace, monkeypatch, parser_stand_in):
    with Path("experiments.conf").open("a") as config:
        config.write(RANKER)
    rows = [Row("base", "idle"), Row("better", "ranker", "61.71", "base", seeds=3)]
    monkeypatch.setitem(TABLES, "haagsma-3", rows)
    return rows


def files(pattern="*"):
    return sorted(Path("results/rows").glob(pattern))


def test_every_row_has_its_experiment_and_the_row_that_it_is_tested_against():
    for rows in TABLES.values():
        names = [row.name for row in rows]
        assert len(set(names)) == len(names)
        for row in (row for row in rows if row.experiment):
            overrides = row.settings + row.overrides
            assert load_experiment(row.experiment, overrides=overrides).settings.test_path
            assert not row.against or row.against in names


@pytest.mark.usefixtures("table")
def test_a_table_is_made_in_parts_without_the_earlier_parts_models(tfmd):
    assert tfmd("reproduce", "haagsma-3", "--only", "ranker", "--seeds", 2).status == 0
    shutil.rmtree("logs")
    partial = tfmd("reproduce", "haagsma-3", "--stored").out.splitlines()
    assert partial[1].split() == ["base", "not", "run"]
    assert partial[2].split()[:6] == ["better", "base", "2", "of", "3", "61.71"]
    assert not Path("logs").exists()
    whole = tfmd("reproduce", "haagsma-3", "--missing").out
    assert sorted(path.name for path in Path("logs").glob("[a-z]*")) == ["idle", "ranker_seed2"]
    assert tfmd("reproduce", "haagsma-3").out == whole
    names = "ranker", "ranker_seed1", "ranker_seed2"
    scores = [tfmd("evaluate", f"logs/{n}", "--json").json["conll_f1"] for n in names]
    assert len(set(scores)) > 1
    tested = tfmd("compare-rows", *files("ranker.*"), "--against", *files("idle.*"), "--json").json
    assert tested["a"] == pytest.approx(np.mean(scores))
    assert whole.splitlines()[2].split()[-5::4] == [
        f"{100 * tested['difference']:+.2f}",
        f"{tested['bootstrap_p']:.2g}",
    ]


@pytest.mark.usefixtures("table")
def test_a_row_of_other_settings_or_data_is_neither_reused_nor_replaced(tfmd):
    def is_stored(**overrides):
        return "not run" not in tfmd(*idle, "--stored", **overrides).out

    idle = "reproduce", "haagsma-3", "--only", "idle"
    assert tfmd(*idle).status == 0
    shutil.copyfile("dev.jsonlines", "moved.jsonlines")
    assert is_stored(test_path="moved.jsonlines", log_root="elsewhere")
    assert not is_stored(l1_penalty=0.1)
    assert not is_stored(train_path="dev.jsonlines")
    assert tfmd(*idle, test_path="test.jsonlines").status == 0
    first, second = files()
    assert "one test set" in tfmd("compare-rows", first, "--against", second).error


def test_a_row_that_departs_from_its_experiment_has_its_own_model(table, tfmd):
    table[1:] = [Row("longer", "idle", settings=("max_epochs=2",))]
    assert tfmd("reproduce", "haagsma-3").status == 0
    assert sorted(read_run(path).recipe["settings"]["max_epochs"] for path in files()) == [1, 2]
    assert len(list(Path("logs").glob("idle*"))) == 2


def test_a_singleton_row_has_the_scores_at_the_dev_sets_threshold(workspace, tfmd, monkeypatch):
    with Path("experiments.conf").open("a") as config:
        config.write(SINGLETONS)
    monkeypatch.setitem(TABLES, "haagsma-1", [Row("a", "alone")])
    printed = tfmd("reproduce", "haagsma-1").out.splitlines()[1]
    on_dev = tfmd("evaluate", "alone", "--split", "dev", "--json").json["high_precision"]
    test = tfmd("evaluate", "alone", "--threshold", on_dev["threshold"], "--json").json
    scores = " / ".join(f"{100 * test[key]:.2f}" for key in ("precision", "recall"))
    assert printed.endswith(f"{scores} ({on_dev['threshold']:.3f})")


def test_rows_that_cannot_be_made_here_get_a_notice_and_the_others_are_made(
    table, tfmd, monkeypatch
):
    monkeypatch.setenv("PATH", "")
    table[1:] = [Row("rules", "sieve"), Row("newer", "unknown")]
    outcome = tfmd("reproduce", "haagsma-3")
    assert outcome.status == 0 and outcome.out.count("not run") == 2
    assert "install a JDK" in outcome.err and "no experiment 'unknown'" in outcome.err
    assert "install a JDK" in tfmd("reproduce", "haagsma-3", "--only", "sieve").error


def test_the_counts_of_labels_and_the_size_are_the_models(workspace, tfmd, monkeypatch):
    with Path("experiments.conf").open("a") as config:
        config.write("typed = ${tiny} { use_labels = true, test_path = train.jsonlines }\n")
    monkeypatch.setitem(TABLES, "4", [Row("a", "typed", mode="high_recall", timed=True)])
    log = tfmd("reproduce", 4).err
    run = read_run(*files())
    assert f"{run.report['parameters']:,} parameters" in log
    report = tfmd("evaluate", "typed", "--mode", "high_recall", "--json").json
    assert mean_score([run], "f1") == pytest.approx(report["f1"])
    for label, scores in report["labels"].items():
        assert mean_score([run], "precision", label) == pytest.approx(scores["precision"])
    assert mean_score([run], "span_f1") == pytest.approx(report["spans"]["f1"])
    assert report["spans"]["f1"] > report["f1"] > 0
    compared = "compare-rows", *files(), "--against", *files()
    assert "no counts of chains" in tfmd(*compared, "--measure", "conll_f1").error


def test_a_version_1_file_is_read_and_a_damaged_one_is_refused(tfmd):
    stored = json.loads((FIXTURES / "row_version_1.json").read_text("utf-8"))
    assert mean_score([read_run(FIXTURES / "row_version_1.json")], "conll_f1") == pytest.approx(
        stored["report"]["conll_f1"]
    )
    for change, message in (
        ({"documents": ["one"]}, "is damaged"),
        ({"counts": {"chains": "none"}}, "is damaged"),
        ({"recipe": {}}, "is damaged"),
        ({"format_version": 2}, "upgrade tfmd"),
    ):
        Path("row.json").write_text(json.dumps(stored | change))
        assert message in tfmd("compare-rows", "row.json", "--against", "row.json").error


def test_rows_of_one_experiment_are_told_apart_when_they_are_compared(tfmd):
    stored = json.loads((FIXTURES / "row_version_1.json").read_text("utf-8"))
    row = {"experiment": "one", "mode": None, "singletons": True, "overrides": []}
    other = row | {"mode": "balance", "singletons": False, "overrides": ["a=1"]}
    Path("a.json").write_text(json.dumps(stored | {"row": row}))
    Path("b.json").write_text(json.dumps(stored | {"row": other}))
    lines = tfmd.must("compare-rows", "a.json", "--against", "b.json").out.splitlines()
    names = [line.split("  ")[0] for line in lines[1:3]]
    assert names == ["A: one", "B: one balance a=1, without singletons"]


def test_one_seed_is_the_paired_bootstrap_and_seeds_that_differ_widen_the_interval():
    rng, score = np.random.default_rng(0), MEASURES["recall"].score
    hits = rng.integers(40, 60, 30)

    def run(gain):
        return np.array([[n + gain, 100, 0, 1] for n in hits], float)

    noisy = run(0) + np.outer(rng.integers(-5, 7, 30), [1, 0, 0, 0])
    one, paired = estimate(noisy[None], run(0)[None], score), compare(noisy, run(0), score)
    assert (one.value, *one.interval) == pytest.approx((paired.difference, *paired.interval))
    assert one.p == paired.bootstrap_p
    # Each document gains alike, so all the spread is that of drawing two of the two seeds.
    seeds = estimate(np.array([run(-2), run(6)]), run(0)[None], score)
    assert (seeds.value, *seeds.interval) == pytest.approx((0.02, -0.02, 0.06))
    assert seeds.p == pytest.approx(0.5, abs=0.03)

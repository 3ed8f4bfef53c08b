import json
import random
import tracemalloc
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from tfmd import Document
from tfmd.corpora.sample import read_sample
from tfmd.formats import write_documents
from tfmd.metrics.alignment import best_alignment
from tfmd.metrics.report import coreference_report

OFFICIAL_NAMES = {"muc": "muc", "b_cubed": "bcub", "ceaf_e": "ceafe"}
partitions = st.lists(st.integers(0, 5), min_size=9, max_size=9)  # 0 is no mention


def clustered(entities, key="d"):
    clusters = [[(t, t) for t, e in enumerate(entities) if e == n] for n in set(entities) - {0}]
    return Document(key, [[f"{key}{t}" for t in range(len(entities))]], clusters=clusters)


def test_every_case_of_the_official_scorer(tfmd, shared):
    folder = shared / "reference" / "conll-scorer"
    cases = json.loads((folder / "expected.json").read_text())
    assert cases.keys() == {path.name for path in folder.glob("*.response")}
    for response, wanted in cases.items():
        found = tfmd("score", folder / wanted["key"], folder / response, "--coref", "--json").json
        for ours, theirs in OFFICIAL_NAMES.items():
            assert found[ours] == pytest.approx(wanted[theirs], abs=1e-6), (response, ours)
        mean = sum(wanted[name]["f1"] for name in OFFICIAL_NAMES.values()) / 3
        assert found["conll_f1"] == pytest.approx(mean, abs=1e-6)


def by_definition(key, response):
    """Recall by Vilain et al. (1995), Bagga and Baldwin (1998) and Luo (2005)."""

    def parts(entity):
        return {next((r for r in response if m in r), m) for m in entity}

    def share(above, below):
        return above / below if below else 0

    padded = response + [frozenset()] * (len(key) - len(response))
    best = max(
        sum(2 * len(k & r) / (len(k) + len(r)) for k, r in zip(key, order, strict=True))
        for order in permutations(padded, len(key))
    )
    per_mention = [len(k & r) / len(k) for k in key for m in k for r in response if m in r]
    return {
        "muc": share(sum(len(k) - len(parts(k)) for k in key), sum(len(k) - 1 for k in key)),
        "b_cubed": share(sum(per_mention), sum(map(len, key))),
        "ceaf_e": share(best, len(key)),
    }


@given(partitions, partitions, st.booleans())
def test_scores_are_their_definitions(gold, predicted, singletons):
    pair = clustered(gold), clustered(predicted)
    key, response = ([frozenset(c) for c in d.clusters if singletons or len(c) > 1] for d in pair)
    report = coreference_report([pair], singletons)
    for side, wanted in (
        ("recall", by_definition(key, response)),
        ("precision", by_definition(response, key)),
    ):
        assert {metric: report[metric][side] for metric in wanted} == pytest.approx(wanted)


def test_documents_are_pooled_and_singletons_leave_both_sides(tfmd):
    write_documents([clustered([1, 1, 1, 2], "a"), clustered([1, 1, 0, 0], "b")], "gold")
    write_documents([clustered([1, 1, 1, 0], "a"), clustered([1, 2, 3, 0], "b")], "found")
    kept = tfmd("score", "gold", "found", "--coref", "--json").json
    left_out = tfmd("score", "gold", "found", "--coref", "--no-singletons", "--json").json
    assert kept["muc"]["recall"] == left_out["muc"]["recall"] == pytest.approx(2 / 3)
    assert (kept["b_cubed"]["precision"], left_out["b_cubed"]["precision"]) == (5 / 6, 1)
    assert (kept["b_cubed"]["recall"], left_out["b_cubed"]["recall"]) == (4 / 6, 3 / 5)
    assert (
        f"CoNLL F1: {100 * kept['conll_f1']:.2f}" in tfmd("score", "gold", "found", "--coref").out
    )
    compared = tfmd("compare", "gold", "found", "gold", "--coref", "--no-singletons", "--json").json
    assert (compared["a"], compared["b"]) == (pytest.approx(left_out["conll_f1"]), 1)


@pytest.mark.parametrize("values", [(0.5,), (1 / 3, 2 / 3, 1), tuple(np.linspace(0.01, 1, 97))])
def test_the_alignment_is_as_good_as_scipys(values):
    rng = random.Random(0)
    for _ in range(150):
        table = np.zeros((rng.randint(1, 40), rng.randint(1, 40)))
        cells = {tuple(map(rng.randrange, table.shape)) for _ in range(rng.randint(1, 150))}
        for cell in cells:
            table[cell] = rng.choice(values)
        rows, columns = zip(*best_alignment({cell: table[cell] for cell in cells}), strict=True)
        assert len(set(rows)) == len(set(columns)) == len(rows)
        best = table[linear_sum_assignment(table, maximize=True)].sum()
        assert table[rows, columns].sum() == pytest.approx(best, abs=1e-9)


def test_chains_that_errors_connect_take_memory_by_their_mentions():
    count = 5000  # a square table of them would have 200 MB
    gold, predicted = (
        Document("d", [], clusters=[[(t, t), (t + 1, t + 1)] for t in range(first, 2 * count, 2)])
        for first in (0, 1)
    )
    tracemalloc.start()
    report = coreference_report([(gold, predicted)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report["ceaf_e"]["f1"] == 0.5 and peak < 15e6


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_detector_gets_no_credit_for_its_inputs_chains(tfmd, is_marked):
    write_documents(read_sample()["dev"][:2], "gold")
    tfmd.must("predict", "gold", "--threshold", 0.01 if is_marked else 0.99, "-o", "found")
    records = [json.loads(line) for line in Path("found").read_text().splitlines()]
    assert all(record["clusters"] for record in records)
    if not is_marked:  # as the first release wrote it
        for record in records:
            del record["clusters_from_input"]
        Path("found").write_text("\n".join(map(json.dumps, records)))
    for flags in ([], ["--no-singletons"], ["--common"]):
        outcome = tfmd("score", "gold", "found", "--coref", "--json", *flags)
        assert outcome.json["conll_f1"] == 0 < outcome.json["f1"]
        assert "only a resolver predicts" in outcome.err and "no predicted chains" in outcome.err
    compared = tfmd("compare", "gold", "found", "gold", "--coref", "--json").json
    assert (compared["a"], compared["b"], compared["without_predictions"]) == (0, 1, ["a"])


def test_gold_chains_beside_e2e_corefs_predictions_are_not_scored(tfmd):
    record = {"sentences": [["a", "b"]], "clusters": [[[0, 0], [1, 1]]], "predicted_clusters": []}
    Path("found").write_text(json.dumps(record))
    assert "'predicted_clusters' is not read" in tfmd("score", "found", "found", "--coref").error

import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfmd import Document
from tfmd.formats import write_documents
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


def test_a_detectors_output_is_not_taken_for_perfect_chains_in_silence(tfmd, workspace):
    tfmd("predict", "dev.jsonlines", "--threshold", 0.99, "-o", "found")
    assert "only a resolver predicts" in tfmd("score", "dev.jsonlines", "found", "--coref").err

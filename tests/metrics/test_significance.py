from itertools import product

import numpy as np
import pytest

from tfmd import Document, Mention
from tfmd.formats import write_documents
from tfmd.metrics.significance import compare

A = np.array([[9, 10], [4, 8], [7, 7], [2, 9], [12, 20], [3, 3]])  # right, of so many
B = np.array([[6, 10], [5, 8], [4, 7], [2, 9], [9, 20], [2, 3]])


def accuracy(sums):
    return sums[..., 0] / sums[..., 1]


def difference(a, b):
    return accuracy(a.sum(axis=0)) - accuracy(b.sum(axis=0))


def test_both_tests_come_near_their_exhaustive_versions():
    swaps = [np.array(swap)[:, None] for swap in product([False, True], repeat=len(A))]
    shuffled = np.array([difference(np.where(s, B, A), np.where(s, A, B)) for s in swaps])
    draws = np.array(list(product(range(len(A)), repeat=len(A))))
    drawn = accuracy(A[draws].sum(axis=1)) - accuracy(B[draws].sum(axis=1))
    result = compare(A, B, accuracy, samples=100_000)
    exact = np.mean(np.abs(shuffled) >= difference(A, B) - 1e-9)
    assert result.randomisation_p == pytest.approx(exact, abs=0.005)
    assert result.bootstrap_p == pytest.approx(2 * np.mean(drawn <= 1e-9), abs=0.003)
    assert result.interval == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.005)
    mirrored = compare(B, A, accuracy, samples=100_000)
    assert (result.difference, mirrored.difference) == pytest.approx((9 / 57, -9 / 57))
    assert (mirrored.bootstrap_p, mirrored.randomisation_p) == (
        result.bootstrap_p,
        result.randomisation_p,
    )


@pytest.mark.parametrize(("a", "b"), [(A, A), (A[:1], B[:1])], ids=["the same", "one document"])
def test_nothing_is_significant_without_evidence(a, b):
    result = compare(a, b, accuracy)
    assert (result.bootstrap_p, result.randomisation_p) == (1, 1)


def marked(number, tokens):
    document = Document(f"d{number}", [[f"w{number}", "a", "b", "c"]], clusters=[[(0, 0), (1, 1)]])
    return document.with_mentions(
        Mention(token, token).with_singleton_probability(p) for token, p in tokens.items()
    )


def test_compare_scores_as_score_does_whatever_the_order_of_documents(tfmd):
    write_documents([marked(n, {0: 0, 1: 0, 2: 1}) for n in range(20)], "gold")
    write_documents([marked(n, {0: 0.1, 1: 0.6, 2: 0.9}) for n in range(20)], "a")
    write_documents([marked(n, {0: 0.7, 3: 0.4}) for n in reversed(range(20))], "b")
    result = tfmd("compare", "gold", "a", "b", "--json").json
    assert (result["a"], result["b"]) == (1, pytest.approx(2 / 5))
    assert result["b"] == pytest.approx(tfmd("score", "gold", "b", "--json").json["f1"])
    assert (result["samples"], result["randomisation_p"]) == (10_000, 1 / 10_001)
    by_accuracy = "compare", "gold", "a", "b", "--measure", "singleton_accuracy", "--json"
    assert [tfmd(*by_accuracy).json[side] for side in "ab"] == [2 / 3, 0]
    assert [tfmd(*by_accuracy, "--threshold", 0.8).json[side] for side in "ab"] == [1, 1 / 2]
    assert "+60.00" in tfmd("compare", "gold", "a", "b").out
    assert "'conll_f1'?" in tfmd("compare", "gold", "a", "b", "--measure", "conll").error
    assert "--samples" in tfmd("compare", "gold", "a", "b", "--samples", 0).error

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfmd.detection.decoding import Candidates, Selection, mention_logits, select
from tfmd.detection.settings import DetectionSettings
from tfmd.errors import TfmdError


def brute_force(spans, logits, count, percent, threshold):
    """The original's order: take the best uncrossed spans, and only then apply the threshold."""
    taken = []
    for index in sorted(range(len(spans)), key=lambda i: -logits[i]):
        a, b = spans[index]
        crossing = any(a < c <= b < d or c < a <= d < b for c, d in (spans[i] for i in taken))
        if not crossing and len(taken) < count * percent // 100:
            taken.append(index)
    return [i for i in taken if 1 / (1 + math.exp(-logits[i])) >= threshold]


@given(
    st.integers(0, 14),
    st.integers(0, 10**6),
    st.sampled_from([(20, 0), (29, 0), (40, 0), (300, 0), (100, 0.5), (100, 0.1), (100, 1)]),
)
def test_selection_equals_brute_force(count, seed, limits):
    spans = [(a, b) for a in range(count) for b in range(a, count)]
    logits = np.random.default_rng(seed).integers(-12, 8, len(spans)).astype(np.float32) / 2  # ties
    starts, ends = np.array(spans, np.int32).reshape(-1, 2).T
    candidates = Candidates(count, starts, ends, logits, np.zeros_like(starts))
    chosen = select(candidates, Selection("any", limits[0] / 100, limits[1]))
    assert chosen.tolist() == brute_force(spans, logits.tolist(), count, *limits)


def test_a_labelled_spans_probability_is_that_of_any_label():
    scores = np.log(np.array([[0.4, 0.25, 0.35], [0.9, 0.07, 0.03]], np.float32)) + 50
    logits, labels = mention_logits(scores)
    np.testing.assert_allclose(1 / (1 + np.exp(-logits)), [0.6, 0.1], atol=1e-5)
    assert labels.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("given_options", "wanted"),
    [
        ({}, ("high_recall", 0.4, 0)),
        ({"mode": "balance"}, ("balance", 0.2, 0)),
        ({"mode": "high_f1"}, ("high_f1", 1, 0.5)),
        ({"threshold": 0.0}, ("high_f1", 1, 0)),
        ({"ratio": 0.3}, ("high_recall", 0.3, 0)),
    ],
)
def test_modes(given_options, wanted):
    assert Selection.choose(DetectionSettings(), **given_options) == Selection(*wanted)


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "high_f1", "ratio": 0.3},
        {"ratio": 0.3, "threshold": 0.5},
        {"ratio": math.nan},
        {"threshold": 50},
    ],
)
def test_an_option_that_would_be_ignored_or_is_out_of_range_is_refused(options):
    with pytest.raises(TfmdError):
        Selection.choose(DetectionSettings(), **options)

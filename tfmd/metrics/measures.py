"""Every measure as counts per document and a score of their sums, for significance tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError, suggest
from tfmd.metrics.coreference import CONLL_METRICS, METRICS, coreference_counts
from tfmd.metrics.mentions import Counts, Pair, count_mentions
from tfmd.metrics.significance import Score
from tfmd.metrics.singletons import Decisions, Judged


@dataclass(frozen=True)
class Options:
    labelled: bool = False
    singletons: bool = True
    threshold: float = 0.5
    """From which probability a mention counts as a singleton."""
    match: str = "exact"
    """When a mention of a chain counts as found."""


@dataclass(frozen=True)
class Measure:
    count: Callable[[Pair, Options], Sequence[float]]
    score: Score

    def counts(self, pairs: Sequence[Pair], options: Options) -> NDArray[np.float64]:
        return np.array([self.count(pair, options) for pair in pairs], float)


def _ratio(above: NDArray[Any], below: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(above / np.where(below > 0, below, np.inf))


def _fraction(name: str, first: int, sums: NDArray[Any]) -> NDArray[Any]:
    """From `first` on come recall's numerator and denominator, and then precision's."""
    recall, precision = (_ratio(sums[..., n], sums[..., n + 1]) for n in (first, first + 2))
    f1 = _ratio(2 * recall * precision, recall + precision)
    return {"recall": recall, "precision": precision, "f1": f1}[name]


def _fractions(counts: Counts) -> list[int]:
    return [counts.correct, counts.gold, counts.correct, counts.predicted]


def _count_mentions(pair: Pair, options: Options) -> list[int]:
    gold, predicted = pair
    gold = gold if options.singletons else gold.without_singletons()
    return _fractions(count_mentions([(gold, predicted)], options.labelled))


def _count_spans(pair: Pair, options: Options) -> list[int]:
    return _count_mentions(pair, replace(options, labelled=False))


def decision_counts(decisions: Decisions) -> list[int]:
    return [*_fractions(decisions.singletons), decisions.right, decisions.mentions]


def _count_singletons(pair: Pair, options: Options) -> list[int]:
    return decision_counts(Judged.of([pair]).decisions(options.threshold))


def _count_chains(pair: Pair, options: Options) -> list[float]:
    return coreference_counts(pair, options.singletons, options.match)


def _conll_f1(sums: NDArray[Any]) -> NDArray[Any]:
    f1s = [_fraction("f1", 4 * METRICS.index(metric), sums) for metric in CONLL_METRICS]
    return np.asarray(np.mean(f1s, axis=0))


FRACTIONS = ("precision", "recall", "f1")
COREFERENCE_MEASURES = {
    "conll_f1": Measure(_count_chains, _conll_f1),
    **{
        f"{metric}_{name}": Measure(_count_chains, partial(_fraction, name, 4 * index))
        for index, metric in enumerate(METRICS)
        for name in FRACTIONS
    },
}
MEASURES = {
    **{name: Measure(_count_mentions, partial(_fraction, name, 0)) for name in FRACTIONS},
    **{f"span_{name}": Measure(_count_spans, partial(_fraction, name, 0)) for name in FRACTIONS},
    "singleton_accuracy": Measure(_count_singletons, lambda s: _ratio(s[..., 4], s[..., 5])),
    **{f"singleton_{n}": Measure(_count_singletons, partial(_fraction, n, 0)) for n in FRACTIONS},
    **COREFERENCE_MEASURES,
}


def find_measure(name: str) -> Measure:
    if name not in MEASURES:
        raise TfmdError(f"there is no measure '{name}'; {suggest(name, MEASURES)}")
    return MEASURES[name]

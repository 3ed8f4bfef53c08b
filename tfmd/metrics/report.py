"""All the scores that `evaluate` and `score` give, as one JSON value."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfmd.document import Document
from tfmd.metrics.breakdown import recall_breakdown
from tfmd.metrics.coreference import METRICS
from tfmd.metrics.measures import FRACTIONS, MEASURES, Options
from tfmd.metrics.mentions import Pair, count_by_label, count_mentions

log = logging.getLogger(__name__)


def score_report(
    pairs: Sequence[Pair], labelled: bool = False, singletons: bool = True, breakdown: bool = False
) -> dict[str, Any]:
    if not singletons:
        pairs = without_gold_singletons(pairs)
    report: dict[str, Any] = {**count_mentions(pairs, labelled).as_dict(), "singletons": singletons}
    if not report["gold"]:
        log.warning("there are no gold mentions to score, so every score is 0")
    if labelled:
        report["labels"] = {name: row.as_dict() for name, row in count_by_label(pairs).items()}
        report["spans"] = count_mentions(pairs).as_dict()
    if breakdown:
        report["breakdown"] = recall_breakdown(pairs, labelled)
    return report


def coreference_report(pairs: Sequence[Pair], singletons: bool = True) -> dict[str, Any]:
    """Unless `singletons`, they are left out of both sides."""
    nothing = Document("", [])
    counts = MEASURES["conll_f1"].counts(
        pairs or [(nothing, nothing)], Options(singletons=singletons)
    )

    def score(name: str) -> float:
        return float(MEASURES[name].score(counts.sum(axis=0)))

    report = {metric: {n: score(f"{metric}_{n}") for n in FRACTIONS} for metric in METRICS}
    return report | {"conll_f1": score("conll_f1")}


def without_gold_singletons(pairs: Sequence[Pair]) -> list[Pair]:
    """The predictions stay as they are, as in the paper's Table 2."""
    return [(gold.without_singletons(), predicted) for gold, predicted in pairs]


def with_gold(pairs: Sequence[Pair], singletons: bool = True) -> list[Document]:
    """The predictions, each with the gold mentions that it is scored against."""
    pairs = pairs if singletons else without_gold_singletons(pairs)
    return [replace(predicted, gold=gold.mentions) for gold, predicted in pairs]

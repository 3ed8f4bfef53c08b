"""Our Table 5: what a resolver gains from a detector's mentions and a singleton model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tfmd.config import load_experiment
from tfmd.errors import TfmdError
from tfmd.metrics.measures import MEASURES, Options
from tfmd.metrics.significance import Comparison, compare
from tfmd.workflows.evaluate_resolver import evaluate_resolver
from tfmd.workflows.tasks import train_needs, train_task


@dataclass(frozen=True)
class ResolverRow:
    name: str
    experiment: str
    against: str = ""
    """The name of the row that it is tested against."""
    overrides: tuple[str, ...] = ()
    """For evaluation alone."""


@dataclass(frozen=True)
class ResolverResult:
    row: ResolverRow
    report: dict[str, Any]
    comparison: Comparison | None


def _filter_row(what: str, names: bool, below: float) -> ResolverRow:
    name = f"filter {what} below {below}, {'with' if names else 'not'} names"
    values = {"singleton_filter": what, "filter_names": names, "likely_singleton_below": below}
    overrides = tuple(f"{key}={str(value).lower()}" for key, value in values.items())
    return ResolverRow(name, "coref_ontogum_balance", "2018, balance", overrides)


ROWS = [
    ResolverRow("2018, own", "coref_ontogum"),
    ResolverRow("2018, high_recall", "coref_ontogum_high_recall", "2018, own"),
    ResolverRow("2018, balance", "coref_ontogum_balance", "2018, own"),
    ResolverRow("2018, joint", "coref_ontogum_joint", "2018, own"),
    ResolverRow("2018, gold", "coref_ontogum_gold", "2018, own"),
    ResolverRow("2017, own", "coref2017_ontogum"),
    ResolverRow("2017, high_recall", "coref2017_ontogum_high_recall", "2017, own"),
    *(_filter_row(*how) for how in product(("mentions", "pairs"), (True, False), (0.5, 0.15))),
    ResolverRow("singleton features", "coref_ontogum_features", "2018, balance"),
]


def run_table5(
    config: Path | None = None, overrides: Sequence[str] = (), only: str = "", split: str = "test"
) -> list[ResolverResult]:
    """Train, resume or reuse each experiment, and score it."""
    rows = [row for row in ROWS if only in row.experiment]
    if not rows:
        raise TfmdError(f"no experiment of Table 5 has '{only}' in its name; change --only")
    trained = {row.experiment: load_experiment(row.experiment, config, overrides) for row in rows}
    for experiment in trained.values():
        train_task(experiment, config)
    measure = MEASURES["conll_f1"]
    results, counts = [], {}
    for row in rows:
        experiment = load_experiment(row.experiment, config, [*overrides, *row.overrides])
        train_needs(experiment, config)
        evaluation = evaluate_resolver(experiment, split)
        counts[row.name] = measure.counts(evaluation.pairs, Options(singletons=False))
        comparison = None
        if row.against in counts:
            comparison = compare(counts[row.name], counts[row.against], measure.score)
        results.append(ResolverResult(row, evaluation.report, comparison))
    return results

"""The detectors' rows of the paper's tables, and how to make each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tfmd.config import load_experiment
from tfmd.decoding import Selection
from tfmd.errors import TfmdError
from tfmd.metrics.mentions import Counts, count_by_label, count_mentions
from tfmd.metrics.report import without_gold_singletons
from tfmd.workflows.evaluate import evaluate
from tfmd.workflows.train import train


@dataclass(frozen=True)
class TableRow:
    experiment: str
    mode: str
    paper: tuple[float, float, float]
    """Recall, precision and F1."""
    singletons: bool = True
    label: str | None = None


@dataclass(frozen=True)
class Result:
    row: TableRow
    counts: Counts
    context: dict[str, str]


def _by_label(experiment: str, **figures: tuple[float, float, float]) -> list[TableRow]:
    return [TableRow(experiment, "high_f1", paper, label=label) for label, paper in figures.items()]


TABLES = {
    "2": [
        TableRow("lee_conll", "high_recall", (97.3, 28.4, 44.0)),
        TableRow("biaffine_conll", "high_recall", (97.5, 28.5, 44.1)),
        TableRow("bert_conll", "high_recall", (97.3, 28.4, 44.0)),
        TableRow("lee_crac", "high_recall", (96.9, 35.0, 51.4), singletons=False),
        TableRow("biaffine_crac", "high_recall", (97.2, 35.0, 51.5), singletons=False),
        TableRow("bert_crac", "high_recall", (96.2, 34.7, 51.0), singletons=False),
    ],
    "3": [
        TableRow("biaffine_conll", "high_recall", (97.5, 28.5, 44.1)),
        TableRow("biaffine_conll", "high_f1", (76.0, 82.6, 79.1)),
        TableRow("biaffine_conll", "balance", (90.6, 53.0, 66.9)),
        TableRow("biaffine_crac", "high_recall", (95.3, 74.2, 83.5)),
        TableRow("biaffine_crac", "high_f1", (87.9, 89.7, 88.8)),
    ],
    "6": [
        TableRow("biaffine_genia81", "high_f1", (78.5, 77.8, 78.2)),
        TableRow("biaffine_genia81_boundary", "high_f1", (80.0, 82.3, 81.1)),
    ],
    "7": _by_label(
        "biaffine_genia81",
        DNA=(74.0, 75.3, 74.6),
        RNA=(85.3, 84.5, 84.9),
        protein=(82.6, 78.5, 80.5),
        cell_line=(70.1, 77.4, 73.6),
        cell_type=(72.1, 78.3, 75.1),
    ),
    "8": [TableRow("biaffine_genia90", "high_f1", (78.0, 79.1, 78.6))],
    "9": _by_label(
        "biaffine_genia90",
        DNA=(72.4, 78.9, 75.5),
        RNA=(88.1, 86.5, 87.3),
        protein=(82.2, 79.5, 80.8),
        cell_line=(67.4, 80.0, 73.2),
        cell_type=(74.4, 75.4, 74.9),
    ),
}


def run_table(
    number: str, config: Path | None = None, overrides: Sequence[str] = (), only: str = ""
) -> list[Result]:
    """Train, resume or reuse each experiment, and score it on test."""
    rows = [row for row in TABLES[number] if only in row.experiment]
    if not rows:
        raise TfmdError(f"no experiment of Table {number} has '{only}' in its name; change --only")
    experiments = {r.experiment: load_experiment(r.experiment, config, overrides) for r in rows}
    results = []
    for name, own_rows in groupby(rows, key=lambda row: row.experiment):
        train(experiments[name])
        evaluation = evaluate(experiments[name])
        for row in own_rows:
            pairs = evaluation.pairs(Selection.choose(experiments[name].settings, row.mode))
            pairs = pairs if row.singletons else without_gold_singletons(pairs)
            if row.label:
                counts = count_by_label(pairs).get(row.label, Counts())
            else:
                counts = count_mentions(pairs, evaluation.labelled)
            results.append(Result(row, counts, evaluation.context))
    return results

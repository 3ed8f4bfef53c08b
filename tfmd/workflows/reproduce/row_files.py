"""One scored run of a table's row as a file, with its counts for each document."""

import json
import os
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError, suggest
from tfmd.io.storage import atomic_write
from tfmd.metrics.evaluation import Evaluation
from tfmd.metrics.measures import COREFERENCE_MEASURES, MEASURES, Options, find_measure
from tfmd.metrics.mentions import Pair
from tfmd.metrics.significance import Estimate, estimate
from tfmd.models.folder import read_versioned
from tfmd.workflows.reproduce.recipes import without_data

FORMAT_VERSION = 1
_REMEDY = "delete it and make the row again"
_WIDTHS = {"mentions": 4, "spans": 4, "singletons": 6, "chains": 16}


@dataclass(frozen=True)
class Run:
    row: dict[str, Any]
    """The `experiment`, `mode`, `singletons`, `overrides` and `timed` of the rows that it makes."""
    seed: int
    recipe: dict[str, Any]
    test_set: str
    """The digest of the file that was scored."""
    made_with: dict[str, Any]
    report: dict[str, Any]
    documents: list[str]
    counts: dict[str, list[list[float]]]
    """By kind, a row for each document. `mentions:DNA` is a kind with a label."""

    @property
    def name(self) -> str:
        """Several rows may score one experiment, each in its own way."""
        mode, without = self.row.get("mode"), not self.row.get("singletons", True)
        parts = self.row["experiment"], mode, *self.row.get("overrides", ())
        return " ".join(map(str, filter(None, parts))) + ", without singletons" * without

    def counts_for(self, measure: str, label: str = "") -> NDArray[np.float64]:
        find_measure(measure)
        kind = "singletons" if measure.startswith("singleton_") else "mentions"
        if measure.startswith("span_") and "labels" in self.report and not label:
            kind = "spans"
        kind = ("chains" if measure in COREFERENCE_MEASURES else kind) + f":{label}" * bool(label)
        if kind not in self.counts:
            remedy = suggest(kind, self.counts)
            raise TfmdError(f"{self.row['experiment']}: has no counts of {kind}; {remedy}")
        return np.array(self.counts[kind], float)


def run_of(evaluation: Evaluation, **known: Any) -> Run:
    """A resolver's `mentions` are the spans that it kept for linking."""
    report, pairs = evaluation.report, evaluation.pairs
    options = Options("labels" in report, report.get("singletons", True))
    if "accuracy" in report:
        options = replace(options, threshold=report["threshold"])
        counts = {"singletons": MEASURES["singleton_accuracy"].counts(pairs, options)}
    else:
        counts = {"mentions": MEASURES["f1"].counts(evaluation.considered or pairs, options)}
    if "conll_f1" in report:
        counts["chains"] = MEASURES["conll_f1"].counts(pairs, options)
    if options.labelled:
        counts["spans"] = MEASURES["span_f1"].counts(pairs, options)
    for label in report.get("labels", ()):
        counts[f"mentions:{label}"] = MEASURES["f1"].counts(_only(label, pairs), options)
    machine = {"processor": platform.machine(), "cores": os.cpu_count()}
    return Run(
        **known,
        made_with=machine,
        report=report,
        documents=[gold.doc_key for gold, _ in pairs],
        counts={
            kind: [[int(n) if n.is_integer() else n for n in row] for row in rows.round(9).tolist()]
            for kind, rows in counts.items()
        },
    )


def _only(label: str, pairs: Sequence[Pair]) -> list[Any]:
    return [
        tuple(replace(d, mentions=[m for m in d.mentions if m.label == label]) for d in pair)
        for pair in pairs
    ]


def write_run(path: Path, run: Run) -> None:
    stored = {"format_version": FORMAT_VERSION, **asdict(run)}
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items())
    with atomic_write(path) as stream:
        stream.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_run(path: Path) -> Run:
    stored = read_versioned(path, FORMAT_VERSION, "name a file that tfmd reproduce made")
    try:
        run = Run(**stored)
        shapes = {kind: np.array(rows, float).shape for kind, rows in run.counts.items()}
        wanted = {kind: (len(run.documents), _WIDTHS[kind.partition(":")[0]]) for kind in shapes}
        is_whole = shapes and shapes == wanted and run.row["experiment"] and run.report["corpus"]
        is_whole = is_whole and without_data(run.recipe)
    except (AttributeError, KeyError, TypeError, ValueError):
        is_whole = False
    if not is_whole:
        raise TfmdError(f"{path}: is damaged, or is no row's file; {_REMEDY}")
    return run


def mean_score(runs: Sequence[Run], measure: str, label: str = "") -> float:
    sums = np.array([run.counts_for(measure, label).sum(axis=0) for run in runs])
    return float(MEASURES[measure].score(sums).mean())


def estimate_of(
    runs: Sequence[Run], measure: str, against: Sequence[Run] = (), label: str = ""
) -> Estimate:
    """Of the runs' mean score, or of its gain over the others'."""
    first = runs[0]
    for run in (*runs, *against):
        if run.test_set != first.test_set:
            raise TfmdError(
                f"{first.row['experiment']} was scored on {first.report['corpus']}, and "
                f"{run.row['experiment']} on another file ({run.report['corpus']}); compare rows "
                "of one test set"
            )
    a, b = ([run.counts_for(measure, label) for run in side] for side in (runs, against))
    return estimate(np.array(a), np.array(b) if b else None, MEASURES[measure].score)

"""Draws scores against the ratio and against the threshold."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tfmd.decoding import Selection
from tfmd.errors import TfmdError
from tfmd.metrics.mentions import Counts, count_mentions
from tfmd.metrics.report import without_gold_singletons
from tfmd.metrics.singletons import Judged
from tfmd.storage import atomic_write
from tfmd.workflows.evaluate import Evaluation

_AXES = {
    "ratio λ (mentions per word)": {
        step / 20: Selection("high_recall", ratio=step / 20) for step in range(1, 13)
    },
    "threshold β": {step / 20: Selection("high_f1", threshold=step / 20) for step in range(1, 20)},
}
_MEASURES = {"recall": "recall", "precision": "precision", "f1": "F1"}


def picture_format(path: Path) -> str:
    ending = path.suffix.lower().removeprefix(".")
    if ending not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise TfmdError(f"{path}: is no picture's name; end it in .png, .svg or .pdf")
    return ending


def measure_curves(evaluation: Evaluation, singletons: bool) -> dict[str, dict[float, Counts]]:
    def counts(selection: Selection) -> Counts:
        pairs = evaluation.pairs(selection)
        pairs = pairs if singletons else without_gold_singletons(pairs)
        return count_mentions(pairs, evaluation.labelled)

    return {
        axis: {value: counts(selection) for value, selection in selections.items()}
        for axis, selections in _AXES.items()
    }


def draw_curves(curves: dict[str, dict[float, Counts]], title: str, path: Path) -> None:
    with _panels(len(curves), title, path) as panels:
        for panel, (axis, points) in zip(panels, curves.items(), strict=True):
            for measure, name in _MEASURES.items():
                percentages = [100 * getattr(counts, measure) for counts in points.values()]
                panel.plot(list(points), percentages, marker=".", label=name)
            panel.set_xlabel(axis)
        panels[0].set_ylabel("%")
        panels[-1].legend(loc="lower center")


def draw_singleton_curves(judged: Judged, title: str, path: Path) -> None:
    thresholds, precisions, recalls = judged.curve()
    with _panels(2, title, path) as (trade, by_threshold):
        trade.plot(100 * recalls, 100 * precisions, label="model")
        baseline = judged.baseline.singletons
        trade.plot(100 * baseline.recall, 100 * baseline.precision, "s", label="pronoun baseline")
        if strict := judged.at_precision():
            label = f"90% precision, from {strict['threshold']:.2f}"
            trade.plot(100 * strict["recall"], 100 * strict["precision"], "o", label=label)
        trade.set(xlabel="singleton recall, %", ylabel="singleton precision, %")
        by_threshold.plot(thresholds, 100 * precisions, label="precision")
        by_threshold.plot(thresholds, 100 * recalls, label="recall")
        by_threshold.set(xlabel="threshold on singleton_probability", ylabel="%")
        for panel in (trade, by_threshold):
            panel.legend(loc="lower left")


@contextmanager
def _panels(count: int, title: str, path: Path) -> Iterator[Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4), layout="constrained")
    figure.suptitle(title, fontsize=10, parse_math=False)
    panels = figure.subplots(1, count, sharey=True)
    for panel in panels:
        panel.grid(alpha=0.3)
    yield panels
    with atomic_write(path) as stream:
        figure.savefig(stream, format=picture_format(path), dpi=110)

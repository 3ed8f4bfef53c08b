"""Scores as a table for people, or as JSON."""

import json
from collections.abc import Sequence
from typing import Any

_FRACTIONS = {"recall": "Recall", "precision": "Precision", "f1": "F1"}
_COUNTS = {"gold": "Gold", "predicted": "Predicted", "correct": "Correct"}
_CONTEXT = {
    "experiment": "Model",
    "trained_on": "Trained on",
    "embeddings": "Embeddings",
    "corpus": "Scored on",
    "selection": "Mode",
}


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report))
        return
    context = [(title, report[key]) for key, title in _CONTEXT.items() if key in report]
    if not report["singletons"]:
        context.append(("Gold", "without singletons"))
    for title, value in context:
        print(f"{title + ':':<12}{value}")
    if context:
        print()
    if "labels" in report:
        totals = [("All labels", report), ("Spans alone", report["spans"])]
        _print_scores("", [*report["labels"].items(), *totals])
    else:
        _print_scores("", [("Mentions", report)])
    for axis, bands in report.get("breakdown", {}).items():
        if bands:
            print()
            _print_scores(axis.capitalize(), list(bands.items()))


def print_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Align the first `text_columns` to the left and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())


def _print_scores(corner: str, rows: list[tuple[str, dict[str, Any]]]) -> None:
    columns = {key: title for key, title in (_FRACTIONS | _COUNTS).items() if key in rows[0][1]}
    table = [[corner, *columns.values()]]
    for name, scores in rows:
        cells = (f"{100 * scores[k]:.2f}" if k in _FRACTIONS else str(scores[k]) for k in columns)
        table.append([name, *cells])
    print_table(table)

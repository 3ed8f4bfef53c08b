"""Scores as a table for people, or as JSON."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from tfmd.errors import printable

log = logging.getLogger(__name__)

_FRACTIONS = {"recall": "Recall", "precision": "Precision", "f1": "F1"}
_COUNTS = {"gold": "Gold", "predicted": "Predicted", "correct": "Correct"}
_COREFERENCE = {"muc": "MUC", "b_cubed": "B-cubed", "ceaf_e": "CEAF-e", "lea": "LEA"}
_CONTEXT = {
    "experiment": "Model",
    "trained_on": "Trained on",
    "embeddings": "Embeddings",
    "averaged_with": "Mean with",
    "corpus": "Scored on",
    "mentions_from": "Mentions",
    "singletons_from": "Singletons",
    "selection": "Mode",
}


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, allow_nan=False))
    elif "voices" in report:
        _print_context(report, [])
        print_table(
            [
                ["", "Mean over the documents"],
                *([m, f"{100 * v:.2f}"] for m, v in report["voices"].items()),
            ]
        )
    elif "accuracy" in report:
        _print_decisions(report)
    else:
        _print_spans(report)
    print_cautions(report, as_json)


def print_cautions(report: dict[str, Any], as_json: bool) -> None:
    """Below a table, or as notices beside the JSON, which has the counts."""
    if as_json:
        for caution in _cautions(report):
            log.warning("%s", caution)
    elif lines := [*_match(report), *_singletons(report), *_cautions(report)]:
        print("", *lines, sep="\n")


def _match(report: dict[str, Any]) -> Iterator[str]:
    if "match" in report:
        what = "Mentions" if "f1" in report and "conll_f1" not in report else "Chains"
        yield f"{what} are scored by {report['match']} match."


def _singletons(report: dict[str, Any]) -> Iterator[str]:
    if "singletons" not in report:
        return
    if not report["singletons"]:
        also = ", and out of the predicted clusters" * ("gold_chains" in report)
        yield f"Singletons are left out of gold{also}."
    elif count := report["gold_singletons"]:
        yield f"Singletons are counted. Gold spans that are in no chain: {count:,}."
    else:
        yield "Singletons are counted, but gold has none, so finding them lowers the precision."


def _cautions(report: dict[str, Any]) -> Iterator[str]:
    if any((left_out := report.get("left_out", {})).values()):
        counts = ", ".join(f"{count:,} of {side}" for side, count in left_out.items())
        yield f"Documents in common: {report['documents']:,}. Left out: {counts}."
    if "accuracy" in report:
        if not report["mentions"]:
            yield "There are no predicted mentions, so every score is 0."
        return
    if report.get("gold") == 0:
        yield "There are no gold mentions to score, so every score is 0."
    if report.get("predicted") == 0:
        yield "There are no predicted mentions, so every mention score is 0."
    for name in report.get("without_predictions", ()):
        yield f"There are no predictions in {name} for this measure."
    if count := report.get("repeated_gold_spans"):
        yield (
            f"Gold spans that are repeated: {count:,}. Each counts once, in its first cluster, "
            "or once for each label where labels are scored."
        )
    for side, count in report.get("without_heads", {}).items():
        if count:
            yield (
                f"{side.capitalize()} mentions of several words that have no head: {count:,}. "
                "The first word counts as the head."
            )
    for side in ("gold", "predicted"):
        if report.get(f"{side}_chains") == 0:
            yield f"There are no {side} chains, so no link can be right."


def _print_spans(report: dict[str, Any]) -> None:
    _print_context(report, [] if report["singletons"] else [("Gold", "without singletons")])
    if "labels" in report:
        totals = [("All labels", report), ("Spans alone", report["spans"])]
        _print_scores("", [*report["labels"].items(), *totals])
    else:
        kept = [("Kept for linking", report["kept"])] if "kept" in report else []
        _print_scores("", [("Mentions", report), *kept])
    if "conll_f1" in report:
        print()
        _print_scores("", [(title, report[key]) for key, title in _COREFERENCE.items()])
        print(f"\nCoNLL F1: {100 * report['conll_f1']:.2f}")
    if shares := report.get("heads"):
        heads, kinds = (f"{100 * shares[name]:.2f}%" for name in ("heads", "kinds"))
        print(f"Of the gold mentions, {heads} get the right head, and {kinds} the right kind.")
    for axis, bands in report.get("breakdown", {}).items():
        if bands:
            print()
            _print_scores(axis.capitalize(), list(bands.items()))


def _print_decisions(report: dict[str, Any]) -> None:
    _print_context(report, [])
    rows = [(f"Singleton from {report['threshold']:g}", report)]
    if strict := report["high_precision"]:
        rows.append((f"From {strict['threshold']:.3f}, for 90% precision", strict))
    rows.append(("Baseline: all but pronouns", report["baseline"]))
    for place, sides in report.get("unknown_words", {}).items():
        rows.append((f"Unknown word in the {place}", sides["with"]))
        rows.append((f"None in the {place}", sides["without"]))
    keys = ("accuracy", "precision", "recall", "f1")
    table = [["", *(key.capitalize() for key in keys), "Mentions"]]
    for name, row in rows:
        cells = (f"{100 * row[key]:.2f}" if row["mentions"] else "-" for key in keys)
        table.append([name, *cells, str(row["mentions"])])
    print_table(table)
    print(f"\nThe majority class is {100 * report['majority']:.2f}% of the mentions.")
    if not strict:
        print("No threshold gives 90% precision.")
    if comparison := report.get("against_baseline"):
        print(f"Accuracy against the baseline: {describe_difference(comparison)}")


def describe_difference(comparison: dict[str, Any]) -> str:
    if comparison["documents"] == 1:
        return f"{100 * comparison['difference']:+.2f}; one document is too few for a test"
    low, high = (100 * edge for edge in comparison["interval"])
    return (
        f"{100 * comparison['difference']:+.2f} (95%: {low:+.2f} to {high:+.2f}); "
        f"p = {comparison['bootstrap_p']:.4f} by paired bootstrap, "
        f"{comparison['randomisation_p']:.4f} by approximate randomisation"
    )


def _print_context(report: dict[str, Any], more: list[tuple[str, str]]) -> None:
    context = [(title, report[key]) for key, title in _CONTEXT.items() if key in report] + more
    for title, value in context:
        print(f"{title + ':':<12}{printable(str(value))}")
    if context:
        print()


def print_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Align the first `text_columns` to the left and the rest to the right."""
    rows = [list(map(printable, row)) for row in rows]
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

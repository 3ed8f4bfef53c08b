"""A table's cells, from the runs of its rows. The command prints them, and the manual has them."""

from collections.abc import Sequence
from decimal import Decimal
from statistics import fmean
from typing import Any

from tfmd.metrics.significance import Estimate
from tfmd.workflows.reproduce.claims import CLAIMS, CLAIMS_TABLE, Claim
from tfmd.workflows.reproduce.row_files import Run, estimate_of, mean_score
from tfmd.workflows.reproduce.tables import Row, row_named

Results = dict[Row, list[Run]]
"""Each row, with a run for each of its seeds that has been made."""
Cells = dict[str, str]
"""By the column's title. The first is the row's name."""
_RESOLVER_TABLES = "5", "5-full", "haagsma-2", "haagsma-3"


def cells_of(table: str, results: Results) -> list[Cells]:
    if table == CLAIMS_TABLE:
        return [_claim(c, results) for c in CLAIMS if c.row in results or c.against in results]
    if table in _RESOLVER_TABLES:
        return [_resolver(table, row, results) for row in results]
    scores = {"4": _speed, "haagsma-1": _singletons, "haagsma-unknown": _accuracy}
    return [
        {
            "Row": row.name,
            "Experiment": " ".join((row.experiment, *row.settings, *row.overrides)),
            "Corpus": _corpus(runs),
            "Seeds": _seeds(row, runs),
            **scores.get(table, _detector)(row, runs),
        }
        for row, runs in results.items()
    ]


def _detector(row: Row, runs: list[Run]) -> Cells:
    measures = "recall", "precision", "f1"
    ours = _reported(runs, row.part, *measures) if row.part else _counted(runs, *measures)
    return {"Paper: R / P / F1": row.paper, "Ours": ours}


def _speed(row: Row, runs: list[Run]) -> Cells:
    ours = [
        f"{run.report['parameters'] / 1e6:.1f} / {run.report['documents_per_second']:.1f}"
        for run in runs
    ]
    return {"Paper: M parameters / documents per second": row.paper, "Ours": ", ".join(ours)}


def _accuracy(row: Row, runs: list[Run]) -> Cells:
    return {"Paper: accuracy": row.paper, "Ours": _reported(runs, row.part, "accuracy")}


def _singletons(row: Row, runs: list[Run]) -> Cells:
    def at(part: str, *keys: str) -> str:
        found = [] if row.part else _parts(runs, part)
        threshold = f" ({fmean(scores['threshold'] for scores in found):.3f})" if found else ""
        return threshold and _reported(runs, part, *keys) + threshold

    shares = [_percent(s["gold"] / (s["mentions"] or 1)) for s in _parts(runs, "baseline")]
    return {
        "Paper: accuracy / P / R / F1": row.paper,
        "Ours": _reported(runs, row.part, "accuracy", "precision", "recall", "f1"),
        "R at 90% P": at("high_precision", "recall"),
        "P / R at dev's threshold": at("at_dev_threshold", "precision", "recall"),
        "% singletons": shares[0] if shares and row.part else "",
    }


def _resolver(table: str, row: Row, results: Results) -> Cells:
    other = row_named(table, row.against) if row.against else None
    runs, others = results[row], results.get(other) if other else None
    gain = estimate_of(runs, "conll_f1", others) if runs and others else None
    papers_gain = _papers_gain(row, other, "conll_f1")
    return {
        "Row": row.name,
        "Against": row.against,
        "Seeds": _seeds(row, runs),
        "Paper": row.paper + f" ({papers_gain})" * bool(papers_gain),
        "Kept: recall": _counted(runs, "recall"),
        "MUC / B-cubed / CEAF-e": _counted(runs, "muc_f1", "b_cubed_f1", "ceaf_e_f1"),
        "CoNLL F1": _counted(runs, "conll_f1"),
        "Gain (95%)": _with_interval(gain, signed=True) if gain else "",
        "p": f"{gain.p:.2g}" if gain else "",
    }


def _claim(claim: Claim, results: Results) -> Cells:
    sides = {row: results.get(row, []) for row in (claim.row, claim.against) if row}
    paper = _papers_gain(claim.row, claim.against, claim.measure)
    cells = {
        "Claim": claim.text,
        "Corpus": _corpus(sides[claim.row]),
        "Seeds": ", ".join(_seeds(row, runs) for row, runs in sides.items()),
        "Paper": paper if claim.against else str(_papers(claim.row, claim.measure)),
    }
    if not all(sides.values()):
        return cells | {"Ours (95%)": "", "Held": "Not tested"}
    ours = _estimate(claim, *sides.values())
    lacks_seeds = any(len(runs) < row.seeds for row, runs in sides.items())
    return cells | {
        "Ours (95%)": _with_interval(ours, signed=bool(claim.against)),
        "Held": verdict(claim, ours) + ", so far" * lacks_seeds,
    }


def _estimate(claim: Claim, runs: list[Run], others: Sequence[Run] = ()) -> Estimate:
    if claim.against and claim.against.part == "baseline":  # its run's report has the test
        tested = runs[0].report["against_baseline"]
        return Estimate(tested["difference"], tested["interval"], tested["bootstrap_p"])
    return estimate_of(runs, claim.measure, others)


def verdict(claim: Claim, ours: Estimate) -> str:
    if not claim.against:
        is_reached = Decimal(_percent(ours.value)) >= _papers(claim.row, claim.measure)
        return "Reached" if is_reached else "Not reached"
    low, high = ours.interval
    shown = "gain" if low > 0 else "loss" if high < 0 else ""
    if claim.expects == "no gain":
        return "No" if shown == "gain" else "Yes"
    return "Yes" if shown == claim.expects else "No" if shown else "Not shown"


def _papers(row: Row, measure: str) -> Decimal:
    return Decimal(row.paper.split(" / ")[-1 if measure.endswith("f1") else 0])


def _papers_gain(row: Row, other: Row | None, measure: str) -> str:
    if not (other and row.paper and other.paper):
        return ""
    return f"{_papers(row, measure) - _papers(other, measure):+}"


def _seeds(row: Row, runs: list[Run]) -> str:
    if not runs:
        return "not run" if row.experiment else "quoted"
    return str(len(runs)) + f" of {row.seeds}" * (len(runs) < row.seeds)


def _corpus(runs: list[Run]) -> str:
    return runs[0].report["corpus"].partition(" (stand-in")[0] if runs else ""


def _counted(runs: list[Run], *measures: str) -> str:
    return " / ".join(_percent(mean_score(runs, measure)) for measure in measures if runs)


def _reported(runs: list[Run], part: str, *keys: str) -> str:
    found = _parts(runs, part)
    return " / ".join(_percent(fmean(scores[key] for scores in found)) for key in keys if found)


def _parts(runs: list[Run], part: str) -> list[dict[str, Any]]:
    """There are none if a report lacks it, as one that an earlier release wrote may."""
    found = [run.report for run in runs]
    for key in filter(None, part.split(".")):
        found = [report.get(key) or {} for report in found]
    return found if all(found) else []


def _with_interval(estimate: Estimate, signed: bool) -> str:
    low, high = map(_percent, estimate.interval)
    return "+" * (signed and estimate.value > 0) + f"{_percent(estimate.value)} ({low} to {high})"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:z.2f}"

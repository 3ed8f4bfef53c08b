"""The cells of the manual's tables that are computed from the files in results/rows.

Such a cell names a row by its table, `of`, and by any other fields that tell it apart. `show` is a
measure, a list of measures, `gain` or `p`. With `interval = true`, a measure gets its interval.
A gain is in `measure`, which is CoNLL F1 unless it is given, over the row `against`, which is the
row's own unless it is given. `seeds` says that fewer seeds were run than the row asks for.
"""

from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from tfmd.workflows.reproduce.reproduction import identity_of
from tfmd.workflows.reproduce.row_files import Run, estimate_of, mean_score, read_run
from tfmd.workflows.reproduce.tables import TABLES, Row

ROWS = Path(__file__).resolve().parents[1] / "results" / "rows"


def computed(cell: dict[str, Any]) -> Any:
    """Return the cell as it would be written out."""
    row, runs = _found(cell)
    show = cell["show"]
    if isinstance(show, list):
        return [_percent(mean_score(runs, measure, row.label)) for measure in show]
    if show in ("gain", "p"):
        own = {key: cell[key] for key in ("of", "seeds") if key in cell} | {"name": row.against}
        others = _found(cell.get("against", own))[1]
        gain = estimate_of(runs, cell.get("measure", "conll_f1"), others, row.label)
        if show == "p":
            return Decimal(f"{gain.p:.2g}")
        return {"gain": _percent(gain.value), "interval": list(map(_percent, gain.interval))}
    if not cell.get("interval"):
        return _percent(mean_score(runs, show, row.label))
    score = estimate_of(runs, show, label=row.label)
    return "{} ({} to {})".format(*map(_percent, (score.value, *score.interval)))


def _found(cell: dict[str, Any]) -> tuple[Row, list[Run]]:
    wanted = {key: cell[key] for key in ("name", "experiment", "mode") if key in cell}
    (row,) = (row for row in TABLES[cell["of"]] if wanted.items() <= vars(row).items())
    runs = [run for run in _stored() if run.row == identity_of(row)]
    if sorted(run.seed for run in runs) != list(range(cell.get("seeds", row.seeds))):
        raise ValueError(f"{ROWS} must have one file for each of the seeds of {row}")
    return row, runs


@cache
def _stored() -> list[Run]:
    return [read_run(path) for path in sorted(ROWS.glob("*.json"))]


def _percent(fraction: float) -> Decimal:
    return Decimal(f"{100 * fraction:.2f}") + 0  # which makes -0.00 into 0.00

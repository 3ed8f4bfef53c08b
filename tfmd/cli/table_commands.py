"""`tfmd reproduce` and `tfmd compare-rows`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command
from tfmd.cli.printing import print_table
from tfmd.errors import TfmdError, printable
from tfmd.workflows.reproduce.tables import RESOLVER_TABLES, TABLES

if TYPE_CHECKING:
    from tfmd.workflows.reproduce.reproduction import Results

_CHAIN_MEASURES = {
    "recall": "Kept: recall",
    "muc_f1": "MUC",
    "b_cubed_f1": "B-cubed",
    "ceaf_e_f1": "CEAF-e",
    "conll_f1": "CoNLL",
}


def add_commands(commands: Any) -> None:
    parser = add_command(commands, reproduce, shared.add_threads)
    parser.add_argument("table", choices=tuple(TABLES), help="Yu et al.'s number, or Haagsma's")
    parser.add_argument("--only", metavar="TEXT", help="only experiments whose name holds this")
    parser.add_argument("--seeds", type=int, metavar="N", help="for the rows that have several")
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("results/rows"),
        metavar="FOLDER",
        help="where the rows' files are kept; default: results/rows",
    )
    stored = parser.add_mutually_exclusive_group()
    stored.add_argument("--missing", action="store_true", help="make only the rows that it lacks")
    stored.add_argument("--stored", action="store_true", help="make none, and show what it has")
    shared.add_configuration(parser)

    parser = add_command(commands, compare_rows)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="one for each seed")
    parser.add_argument("--against", nargs="+", type=Path, required=True, metavar="FILE")
    parser.add_argument("--measure", help="as for compare; default: the rows' main score")
    parser.add_argument("--label", default="", help="score only the mentions with this label")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def reproduce(options: Namespace) -> None:
    """Rerun one of the papers' tables, training whatever is not yet trained."""
    from tfmd.workflows.reproduce.reproduction import Reproduction

    if options.seeds is not None and options.seeds < 1:
        raise TfmdError(f"--seeds cannot be {options.seeds}; make it 1 or more")
    how = options.config, options.set, options.seeds, options.missing, not options.stored
    results = Reproduction(options.results, *how).table(options.table, options.only or "")
    if options.table in RESOLVER_TABLES:
        _print_resolvers(results)
    else:
        _print_others(options.table, results)
    print("\nThe paper's figures compare with ours only on its own corpora and embeddings. Ours:")
    for name, report in {row.experiment: runs[0].report for row, runs in results if runs}.items():
        sources = f"{name}: {report['corpus']}; {report['embeddings']}; {report['trained_on']}"
        print(printable(sources))


def _print_others(name: str, results: "Results") -> None:
    from tfmd.workflows.reproduce.row_files import mean_score

    title, measures = "R / P / F1", ["recall", "precision", "f1"]
    if name == "haagsma-1":
        title = "accuracy / P / R / F1"
        measures = [f"singleton_{m}" for m in ("accuracy", "precision", "recall", "f1")]
    elif name == "4":
        title = "M parameters / documents per second"
    table = [["Experiment", "Row", f"Paper {title}", f"Ours {title}"]]
    for row, runs in results:
        if runs and row.timed:
            ours = [runs[0].report["parameters"] / 1e6, runs[0].report["documents_per_second"]]
        elif runs and row.label and row.label not in runs[0].report.get("labels", ()):
            ours = [0.0] * len(measures)
        else:
            ours = [100 * mean_score(runs, m, row.label) for m in measures if runs]
        lack = "not run" if row.experiment else "quoted"
        table.append([row.experiment, row.name, _joined(row.paper), _joined(ours) or lack])
    print_table(table, text_columns=2)


def _joined(figures: Sequence[float]) -> str:
    return " / ".join(f"{figure:.1f}" for figure in figures)


def _print_resolvers(results: "Results") -> None:
    from tfmd.workflows.reproduce.row_files import estimate_of, mean_score

    table = [["Row", "Against", "Paper", "Seeds", *_CHAIN_MEASURES.values(), "95%", "Gain", "p"]]
    runs_of = {row.name: runs for row, runs in results}
    for row, runs in results:
        others = runs_of.get(row.against) if runs else None
        cells = [row.name, row.against if others else "", "".join(map(str, row.paper))]
        cells += [str(len(runs)) if runs else "not run"]
        cells += [f"{100 * mean_score(runs, measure):.2f}" for measure in _CHAIN_MEASURES if runs]
        if others:
            gain = estimate_of(runs, "conll_f1", others)
            cells += [_edges(gain.interval), f"{100 * gain.value:+.2f}", f"{gain.p:.4f}"]
        table.append(cells + [""] * (len(table[0]) - len(cells)))
    print_table(table, text_columns=2)
    print("\nMean F1. A gain's interval and p are by paired bootstrap over documents and seeds.")


def _edges(interval: tuple[float, float]) -> str:
    return " to ".join(f"{100 * edge:+.2f}" for edge in interval)


def compare_rows(options: Namespace) -> None:
    """Test two rows that reproduce has made against each other, from their files alone."""
    from tfmd.workflows.reproduce.row_files import estimate_of, mean_score, read_run

    a, b = ([read_run(path) for path in side] for side in (options.files, options.against))
    main = {"chains": "conll_f1", "singletons": "singleton_accuracy"}
    shared_kinds = (m for kind, m in main.items() if all(kind in run.counts for run in a + b))
    measure = options.measure or next(shared_kinds, "f1")
    gain = estimate_of(a, measure, b, options.label)
    means = {"a": mean_score(a, measure, options.label), "b": mean_score(b, measure, options.label)}
    if options.json:
        tested = {"difference": gain.value, "interval": gain.interval, "bootstrap_p": gain.p}
        print(json.dumps({"measure": measure, **means, **tested}))
        return
    rows = [
        [f"{side.upper()}: {runs[0].row['experiment']}", str(len(runs)), f"{100 * means[side]:.2f}"]
        for side, runs in {"a": a, "b": b}.items()
    ]
    print_table([["", "Seeds", measure], *rows])
    print(f"\nA - B: {100 * gain.value:+.2f} (95%: {_edges(gain.interval)}); p = {gain.p:.4f}")
    print(printable(f"Scored on {a[0].report['corpus']}, in {len(a[0].documents):,} documents."))

"""`tfmd reproduce` and `tfmd compare-rows`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command
from tfmd.cli.printing import print_table
from tfmd.errors import TfmdError, printable
from tfmd.workflows.reproduce.claims import CLAIMS_TABLE
from tfmd.workflows.reproduce.tables import TABLES


def add_commands(commands: Any) -> None:
    parser = add_command(commands, reproduce, shared.add_threads)
    parser.add_argument(
        "table",
        choices=(*TABLES, CLAIMS_TABLE),
        help="Yu et al.'s number, Haagsma's, or the claims of both",
    )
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
    from tfmd.workflows.reproduce.cells import cells_of
    from tfmd.workflows.reproduce.reproduction import Reproduction

    if options.seeds is not None and options.seeds < 1:
        raise TfmdError(f"--seeds cannot be {options.seeds}; make it 1 or more")
    how = options.config, options.set, options.seeds, options.missing, not options.stored
    results = Reproduction(options.results, *how).table(options.table, options.only or "")
    rows = cells_of(options.table, results)
    print_table([list(rows[0]), *(list(row.values()) for row in rows)], text_columns=2)
    print("\nScores are means over seeds, and intervals are by bootstrap over documents and seeds.")
    print("The paper's figures compare with ours only on its own corpora and embeddings. Ours:")
    reports = {row.experiment: runs[0].report for row, runs in results.items() if runs}
    for name, report in reports.items():
        sources = f"{name}: {report['corpus']}; {report['embeddings']}; {report['trained_on']}"
        print(printable(sources))
    partners = (runs[0].report.get("averaged_with") for runs in results.values() if runs)
    for named in dict.fromkeys(filter(None, partners)):
        print(printable(f"Averaged with {named}"))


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
        [f"{side.upper()}: {runs[0].name}", str(len(runs)), f"{100 * means[side]:.2f}"]
        for side, runs in {"a": a, "b": b}.items()
    ]
    print_table([["", "Seeds", measure], *rows])
    print(f"\nA - B: {100 * gain.value:+.2f} (95%: {_edges(gain.interval)}); p = {gain.p:.4f}")
    print(printable(f"Scored on {a[0].report['corpus']}, in {len(a[0].documents):,} documents."))

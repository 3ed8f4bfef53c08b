"""`tfmd train`, `tfmd adapt`, `tfmd evaluate` and `tfmd reproduce`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.cli.arguments import (
    Commands,
    add_command,
    add_configuration,
    add_overrides,
    add_reading,
    add_scoring,
    add_selection,
    reading,
)
from tfmd.cli.evaluate_command import evaluate
from tfmd.cli.printing import print_table

if TYPE_CHECKING:
    from tfmd.model_folder import Description


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "train", train)
    parser.add_argument("experiment", metavar="EXPERIMENT")
    parser.add_argument("--restart", action="store_true", help="set an earlier run aside")
    add_configuration(parser)
    add_reading(parser)

    parser = add_command(commands, "adapt", adapt)
    parser.add_argument("files", nargs="+", metavar="FILE", help="annotated, or a folder of such")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("--model", metavar="FOLDER", help="go onward from this trained model")
    origin.add_argument(
        "--encoder", metavar="NAME", help="a BERT's name or folder; default: all-MiniLM-L6-v2"
    )
    parser.add_argument("--dev", metavar="FILE", help="default: a tenth of the documents")
    parser.add_argument("--from", dest="source_format", metavar="FORMAT", help="of the files")
    parser.add_argument("--restart", action="store_true", help="set an earlier run aside")
    add_overrides(parser)
    add_reading(parser)

    parser = add_command(commands, "evaluate", evaluate)
    parser.add_argument("experiment", metavar="EXPERIMENT")
    add_selection(parser)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="default: test")
    parser.add_argument("--data", metavar="FILE", help="score this file instead of a split")
    parser.add_argument(
        "--output", metavar="FILE", help="write the mentions, in the format of its ending"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="PICTURE", help="draw the scores against ratio and threshold"
    )
    add_scoring(parser)
    add_configuration(parser)
    add_reading(parser)

    parser = add_command(commands, "reproduce", reproduce)
    parser.add_argument(
        "table", choices=("2", "3", "5", "6", "7", "8", "9"), help="the paper's number"
    )
    parser.add_argument("--only", metavar="TEXT", help="only experiments whose name holds this")
    add_configuration(parser)


def train(options: Namespace) -> None:
    """Train an experiment's model, or go on where an earlier run stopped."""
    from tfmd.config import load_experiment
    from tfmd.workflows.tasks import train_task

    experiment = load_experiment(options.experiment, options.config, options.set)
    trained = train_task(experiment, options.config, restart=options.restart, **reading(options))
    print_trained(experiment.folder, *trained)


def adapt(options: Namespace) -> None:
    """Train a model on your own annotated files, with no experiment to write."""
    from tfmd.workflows.adapt import adapt as run

    chosen = {name: getattr(options, name) for name in ("model", "encoder", "dev", "restart")}
    chosen |= {"overrides": options.set, "format": options.source_format, **reading(options)}
    print_trained(options.output, *run(options.files, options.output, **chosen))


def print_trained(folder: Path, description: "Description", best: dict[str, Any]) -> None:
    print(f"{folder}: the model of step {best['step']}, with {description.embeddings}")
    if best["dev"]:
        scores = ", ".join(f"{name} {100 * value:.2f}" for name, value in best["dev"].items())
        print(f"{description.dev_corpus}: {scores}")


def reproduce(options: Namespace) -> None:
    """Rerun one of the paper's tables, training whatever is not yet trained."""
    from tfmd.workflows.tables import run_table

    if options.table == "5":
        _reproduce_table5(options)
        return
    results = run_table(options.table, options.config, options.set, options.only or "")
    table = [["Experiment", "Row", "Paper R / P / F1", "Ours R / P / F1"]]
    for result in results:
        row, counts = result.row, result.counts
        ours = (100 * counts.recall, 100 * counts.precision, 100 * counts.f1)
        figures = (" / ".join(f"{value:.1f}" for value in side) for side in (row.paper, ours))
        table.append([row.experiment, row.label or row.mode, *figures])
    print_table(table, text_columns=2)
    print("\nThe paper's figures compare with ours only on its own corpora and embeddings. Ours:")
    for name, context in {result.row.experiment: result.context for result in results}.items():
        print(f"{name}: {context['corpus']}; {context['embeddings']}")


def _reproduce_table5(options: Namespace) -> None:
    from tfmd.metrics.coreference import METRICS
    from tfmd.workflows.table5 import run_table5

    results = run_table5(options.config, options.set, options.only or "")
    table = [["Row", "Against", "Kept: recall", "MUC", "B-cubed", "CEAF-e", "CoNLL", "Gain", "p"]]
    for result in results:
        report, tested = result.report, result.comparison
        scores = (report["kept"]["recall"], *(report[m]["f1"] for m in METRICS), report["conll_f1"])
        gain = (
            (f"{100 * tested.difference:+.2f}", f"{tested.bootstrap_p:.4f}") if tested else ("", "")
        )
        against = result.row.against if tested else ""
        table.append([result.row.name, against, *(f"{100 * s:.2f}" for s in scores), *gain])
    print_table(table, text_columns=2)
    print("\nF1, with p by paired bootstrap over documents.")
    for name, report in {result.row.experiment: result.report for result in results}.items():
        print(f"{name}: {report['corpus']}; {report['embeddings']}; {report['trained_on']}")

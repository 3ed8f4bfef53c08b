"""`tfmd convert` and `tfmd score`."""

from argparse import Namespace
from pathlib import Path

from tfmd.cli.arguments import (
    Commands,
    add_command,
    add_input_and_output,
    add_reading,
    add_scoring,
    reading,
)
from tfmd.cli.printing import print_report
from tfmd.errors import TfmdError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "convert", convert)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, or - for stdin")
    add_input_and_output(parser, "else jsonlines")
    add_reading(parser)

    parser = add_command(commands, "score", score)
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("predicted", metavar="PREDICTED")
    parser.add_argument("--from", dest="source_format", metavar="FORMAT", help="of both files")
    parser.add_argument("--labels", action="store_true", help="labels must be right too")
    parser.add_argument("--html", metavar="PAGE", help="show hits, misses and false alarms")
    add_scoring(parser)
    add_reading(parser)


def convert(options: Namespace) -> None:
    """Convert annotated files to another format."""
    from tfmd.formats import output_format, read_documents
    from tfmd.formats.folders import find_inputs
    from tfmd.formats.output import Output
    from tfmd.workflows.files import FileRun, output_paths

    inputs = find_inputs(options.files, options.output)
    output = Output(output_format(options.output, options.to), [Path(f.path) for f in inputs])
    run = FileRun(
        inputs, lambda f: read_documents(f.path, options.source_format, **reading(options))
    )
    run.write(output, output_paths(inputs, options.output, output))


def score(options: Namespace) -> None:
    """Score one file's mentions against another's."""
    from tfmd.formats import read_documents, write_documents
    from tfmd.metrics.pairing import pair_documents
    from tfmd.metrics.report import score_report, with_gold

    paths = options.gold, options.predicted
    gold, predicted = (read_documents(p, options.source_format, **reading(options)) for p in paths)
    if options.labels and not any(document.labels for document in gold):
        raise TfmdError(f"{options.gold}: has no labels; leave out --labels")
    pairs = pair_documents(gold, predicted, *paths)
    report = score_report(pairs, options.labels, not options.no_singletons, options.breakdown)
    if options.html:
        write_documents(with_gold(pairs, report["singletons"]), options.html, "html")
    print_report(report, options.json)

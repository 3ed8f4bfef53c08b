"""`tfmd convert` and `tfmd score`."""

from argparse import Namespace

from tfmd.cli.arguments import Commands, add_command, add_reading, add_scoring, reading
from tfmd.cli.printing import print_report
from tfmd.errors import TfmdError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "convert", convert)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or - for standard input")
    parser.add_argument(
        "--from",
        dest="source_format",
        metavar="FORMAT",
        help="text, jsonlines, conll, conllu, crac, genia or iob; default: found from the file",
    )
    parser.add_argument("--to", required=True, metavar="FORMAT", help="jsonlines, html or text")
    parser.add_argument("-o", "--output", default="-", metavar="PATH", help="default: stdout")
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
    from tfmd.formats import read_documents, write_documents

    documents = (
        document
        for path in options.files
        for document in read_documents(path, options.source_format, **reading(options))
    )
    write_documents(documents, options.output, options.to)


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

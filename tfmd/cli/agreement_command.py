"""`tfmd agreement`."""

import json
import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading
from tfmd.cli.printing import print_table
from tfmd.document import Document
from tfmd.errors import TfmdError, refuse_options

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = add_command(commands, agreement, shared.add_input_format, shared.add_reading)
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a file or folder for each annotator, or one export that names its annotators",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def agreement(options: Namespace) -> None:
    """Measure how far annotators agree on spans and on labels."""
    from tfmd.formats.guard import protect_inputs
    from tfmd.metrics.agreement import agreement_report

    protect_inputs(options.files, ["-"])
    report = agreement_report(_read_work(options))
    if not report["pairs"]:
        raise TfmdError(
            f"{', '.join(options.files)}: no two annotators have a document with the same text; "
            "give them some to share"
        )
    compared = {pair[side] for pair in report["pairs"] for side in "ab"}
    for name in (name for name in report["annotators"] if name not in compared):
        log.warning("%s shares no document with another annotator, and is left out", name)
    if options.json:
        print(json.dumps(report, allow_nan=False))
    else:
        _print(report)


def _read_work(options: Namespace) -> dict[str, list[Document]]:
    from tfmd.formats import documents_by_annotator, read_documents

    files, how = options.files, reading(options)
    if len(files) > 1:
        names = _short_names(files)
        found = (read_documents(file, options.input_format, **how) for file in files)
        return dict(zip(names, found, strict=True))
    refuse_options(options, "annotator", "to the agreement within one export")
    work = documents_by_annotator(files[0], options.input_format, **how)
    if len(work) < 2:
        held = f"has only the work of {next(iter(work))}" if work else "names no annotators"
        raise TfmdError(f"{files[0]}: {held}; name a file or folder for each annotator")
    return work


def _short_names(files: list[str]) -> list[str]:
    if len({Path(file).resolve() for file in files}) < len(files):
        raise TfmdError("a file is named twice; name each annotator's work once")
    names = [Path(file).name.partition(".")[0] for file in files]
    return names if all(names) and len(set(names)) == len(names) else files


def _print(report: dict[str, Any]) -> None:
    table = [["A", "B", "Documents", "Left out", "Of A", "Of B", "Of both", "Span F1", "Label F1"]]
    for pair in report["pairs"]:
        spans, labels = pair["spans"], pair["labels"] or {"f1": None}
        counts = pair["documents"], pair["left_out"], spans["a"], spans["b"], spans["both"]
        f1s = spans["f1"], labels["f1"]
        table.append([pair["a"], pair["b"], *map(str, counts), *map(_percent, f1s)])
    if len(report["pairs"]) > 1:
        means = report["spans_f1"], report["labels_f1"]
        table.append(["Mean", *[""] * 6, *map(_percent, means)])
    print_table(table, text_columns=2)
    if by_label := report["by_label"]:
        print()
        print_table([["Label", "F1"], *([name, _percent(f1)] for name, f1 in by_label.items())])
    print("\nLabel F1 needs the same span and label. A document that only one has is left out.")


def _percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.2f}"

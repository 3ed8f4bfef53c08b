"""`tfmd entities` and `tfmd quotes`."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command
from tfmd.cli.printing import print_table
from tfmd.errors import TfmdError, printable

if TYPE_CHECKING:
    from tfmd.document import Document, Entity
    from tfmd.workflows.entities import EntityListing
    from tfmd.workflows.files import FileRun

_TABLES = ("csv", "tsv", "parquet")
_ROWS_SHOWN, _NARROWEST = 30, 7
_COUNTS = ("Mentions", "Names", "Nominals", "Pronouns", "Speeches")


def add_commands(commands: Any) -> None:
    formats, default = ("text", *_TABLES), "text in a terminal, else csv"
    add = add_listing(commands, entities, formats, default).add_argument
    add("--types", metavar="A,B", help="list only entities of these types")
    add("--min-mentions", type=int, default=1, metavar="N", help="list only those with this many")
    add("--named", action="store_true", help="list only those that have a name")
    add("--across", action="store_true", help="one row for a named entity in all the documents")
    add_listing(commands, quotes, formats, default)


def add_listing(
    commands: Any, run: Callable[[Namespace], None], formats: Sequence[str], default: str
) -> ArgumentParser:
    """For a command that works on chains, and predicts them where a file has none."""
    parser = add_command(commands, run, shared.add_reading, shared.add_threads)
    shared.add_texts_and_model(parser)
    shared.add_linker(parser)
    shared.add_input_format(parser)
    parser.add_argument("--to", choices=formats, help=f"default: by the output's ending, {default}")
    parser.add_argument(
        "-o", "--output", default="-", metavar="PATH", help="a file, or FOLDER/ for several"
    )
    shared.add_force(parser)
    shared.add_embeddings(parser)
    shared.add_selection(parser)
    return parser


def entities(options: Namespace) -> None:
    """List who and what a text is about, with a row for each entity."""
    from tfmd.formats.tables.entity_table import entity_table
    from tfmd.workflows.entities import EntityListing

    wanted = options.types, options.min_mentions, options.named
    listing = EntityListing(options.model, options.linker, shared.loading(options), *wanted)
    if options.across:
        _list_across(options, listing)
        return
    table = entity_table(listing.wants)
    _list(options, listing, table, lambda d: _print(list(filter(listing.wants, d.entities))))


def quotes(options: Namespace) -> None:
    """List who says what to whom, with a row for each quotation or turn."""
    from tfmd.formats.tables.quotation_table import QUOTATION_TABLE
    from tfmd.workflows.entities import EntityListing

    loading = shared.loading(options)
    listing = EntityListing(options.model, options.linker, loading, needs_voices=True)
    _list(options, listing, QUOTATION_TABLE, _print_quotations)


def plan_listing(options: Namespace, listing: "EntityListing", format: str) -> "FileRun":
    from tfmd.cli.predict_command import plan_run
    from tfmd.formats.output import is_folder

    if getattr(options, "across", False) and is_folder(options.output):
        raise TfmdError(f"{options.output}: --across makes one file of all the inputs; name a file")
    models = [options.model, options.linker, options.speaker_model]
    run = plan_run(options, lambda *_: format, models, unannotated=listing.needs_voices)
    run.read_for(listing.description, options.language)
    return run


def _list_across(options: Namespace, listing: "EntityListing") -> None:
    from tfmd.formats.tables.shared_entity_table import shared_entity_table

    run = plan_listing(options, listing, format := _format(options))
    if format in _TABLES:
        run.write(listing.process, table=shared_entity_table(listing.across))
    else:
        rows = [
            ([e.name, "; ".join(e.other_names), e.label], [e.mentions, len(e.counts)])
            for _, e in listing.across(run.results(listing.process))
        ]
        _print_rows(["Name", "Other names", "Type", "Mentions", "Documents"], rows)
        run.report_failures()
    listing.finish()


def _list(options: Namespace, listing: Any, table: Any, show: "Callable[[Document], None]") -> None:
    run = plan_listing(options, listing, format := _format(options))
    if format in _TABLES:
        run.write(listing.process, table=table)
    else:
        for index, document in enumerate(run.results(listing.process)):
            print("\n" * bool(index) + printable(document.doc_key))
            show(document)
        run.report_failures()
    listing.finish()


def _print_quotations(document: "Document") -> None:
    for q in (quotations := document.quotations):
        to = f" to {q.addressee.name}" if q.addressee else ""
        print(printable(f"{q.speaker_name or '?'}{to}: {' '.join(q.text.split())}"))
    if not quotations:
        print("There are no quotations.")


def _format(options: Namespace) -> str:
    from tfmd.formats.catalogue import output_format

    if options.output == "-":
        return str(options.to or ("text" if sys.stdout.isatty() else "csv"))
    by_ending = output_format(options.output, options.to)
    format = {"webanno": "tsv"}.get(by_ending, by_ending)
    if not options.to and (options.output.endswith("/") or not Path(options.output).suffix):
        return "csv"
    if format not in _TABLES:
        raise TfmdError(
            f"{options.output}: this is written as a table; end the name in .csv, .tsv or "
            ".parquet, or for other formats use tfmd predict --chains"
        )
    return format


def _print(entities: "list[Entity]") -> None:
    rows = [
        (
            [e.name, "; ".join(e.other_names), " ".join(e.pronouns), e.label],
            [len(e.mentions), *e.kinds.values(), e.speeches],
        )
        for e in entities
    ]
    _print_rows(["Name", "Other names", "Called", "Type", *_COUNTS], rows)


def _print_rows(header: list[str], entities: list[tuple[list[Any], list[int]]]) -> None:
    """Each has its words and its counts. In a terminal, only what fits a screen is shown."""
    if not entities:
        print("There are no such entities.")
        return
    on_terminal = sys.stdout.isatty()
    shown = entities[:_ROWS_SHOWN] if on_terminal else entities
    rows = [header]
    for words, counts in shown:
        rows.append([*(printable(text or "") for text in words), *(f"{n:,}" for n in counts)])
    fitted = _fitted(rows, shutil.get_terminal_size().columns) if on_terminal else rows
    print_table(fitted, len(entities[0][0]))
    if more := len(entities) - len(shown):
        print(f"There are {more:,} more; -o entities.csv writes them all.")


def _fitted(rows: list[list[str]], room: int) -> list[list[str]]:
    """The widest of the first three columns gives way, but the name last."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[:3] = (min(width, room) for width in widths[:3])
    while sum(widths) + 2 * (len(widths) - 1) > room and max(widths[:3]) > _NARROWEST:
        widths[max(range(3), key=lambda n: (widths[n] > _NARROWEST, widths[n] * (n + 2)))] -= 1
    return [
        [c if len(c) <= n else c[: n - 1] + "…" for c, n in zip(row, widths, strict=True)]
        for row in rows
    ]

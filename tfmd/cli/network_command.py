"""`tfmd network`."""

from argparse import Namespace
from pathlib import PurePath
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.listing_commands import add_listing, plan_listing
from tfmd.errors import TfmdError

_FORMATS = ("gexf", "graphml", "csv", "tsv", "parquet")


def add_commands(commands: Any) -> None:
    add = add_listing(commands, network, _FORMATS, "else csv").add_argument
    add("--kind", choices=("speaks_to", "named_with"), help="only edges of this kind")
    add("--by-chapter", action="store_true", help="an edge for each chapter, or each page of a PDF")
    add("--across", action="store_true", help="one node for a named entity in all the documents")
    add("--types", metavar="A,B", help="the entities of these types; default: persons")
    add("--min-mentions", type=int, default=1, metavar="N", help="only entities with this many")
    add("--min-weight", type=int, default=1, metavar="N", help="only edges with this many passages")


def network(options: Namespace) -> None:
    """Write who speaks to whom, and who is named with whom."""
    from tfmd.document.network import EDGE_KINDS
    from tfmd.formats.answers.graph import Wanted, edge_table
    from tfmd.workflows.entities import EntityListing

    if options.min_weight < 1:
        raise TfmdError(f"--min-weight cannot be {options.min_weight}; make it 1 or more")
    if options.across and options.by_chapter:
        raise TfmdError("documents do not share their chapters; leave out --across or --by-chapter")
    loading, format = shared.loading(options), _format(options)
    listing = EntityListing(
        options.model, options.linker, loading, options.types, options.min_mentions
    )
    wanted = Wanted(
        *([options.kind] if options.kind else EDGE_KINDS, listing.wanted_types),
        *(options.min_mentions, options.min_weight, options.by_chapter, options.across),
        listing.corrections,
    )
    writing = {"wanted": wanted} if format in _FORMATS[:2] else {"table": edge_table(wanted)}
    plan_listing(options, listing, format).write(listing.process, None, **writing)
    listing.finish()


def _format(options: Namespace) -> str:
    from tfmd.formats.output import is_folder
    from tfmd.formats.source import unpacked_name

    ending = "" if is_folder(options.output) else PurePath(unpacked_name(options.output)).suffix
    if (format := options.to or ending.lower().lstrip(".") or "csv") not in _FORMATS:
        raise TfmdError(
            f"{options.output}: a network is not written as {ending}; end the name in .gexf, "
            ".graphml or .csv, or to see it drawn use tfmd predict --chains -o PAGE.html"
        )
    return str(format)

"""`tfmd resolve`."""

from argparse import Namespace
from pathlib import PurePath
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.listing_commands import add_listing, plan_listing
from tfmd.document.resolving.replacing import MIN_SCORE
from tfmd.errors import TfmdError
from tfmd.settings.language_codes import ENGLISH, language_code

_OWN_WRITERS = {"text": "resolved", "jsonlines": "resolved_records"}
_FORMATS = (*_OWN_WRITERS, "csv", "tsv", "parquet")


def add_commands(commands: Any) -> None:
    add = add_listing(commands, resolve, _FORMATS, "else text").add_argument
    help = "leave a pronoun whose link is less sure; default: %(default)s"
    add("--min-score", type=float, default=MIN_SCORE, metavar="P", help=help)
    help = "cut the text into passages of up to this length, which can be read alone"
    add("--passages", type=int, metavar="WORDS", help=help)


def resolve(options: Namespace) -> None:
    """Write the text with its pronouns replaced by what they mean."""
    from tfmd.document.resolving.passages import require_length
    from tfmd.document.resolving.replacing import require_score
    from tfmd.formats.answers.resolved import Resolving
    from tfmd.workflows.entities import EntityListing

    require_score(options.min_score)
    require_length(1 if options.passages is None else options.passages)
    resolving, format = Resolving(options.min_score, options.passages), _format(options)
    listing = EntityListing(options.model, options.linker, shared.loading(options))
    if language_code(options.language or listing.description.settings.language) != ENGLISH:
        raise TfmdError("only English pronouns can be replaced; use tfmd predict --chains instead")
    writing = {"resolving": resolving} if format in _OWN_WRITERS else {"table": resolving.table}
    run = plan_listing(options, listing, _OWN_WRITERS.get(format, format))
    run.write(listing.process, None, **writing)
    listing.finish()


def _format(options: Namespace) -> str:
    from tfmd.formats.catalogue import output_format
    from tfmd.formats.output import is_folder
    from tfmd.formats.source import unpacked_name

    ending = "" if is_folder(options.output) else PurePath(unpacked_name(options.output)).suffix
    if options.to or ending.lower() in ("", ".txt", ".md"):
        return str(options.to or "text")
    if (format := output_format(options.output).replace("webanno", "tsv")) not in _FORMATS:
        raise TfmdError(
            f"{options.output}: a resolved text is not written as {ending}; end the name in .txt, "
            ".jsonlines, .csv or .parquet"
        )
    return format

"""Arguments that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfmd.detection.settings import MODES
from tfmd.models.names import DEFAULT_MODEL

_FORMATS = (
    "text, jsonlines, csv, tsv, parquet, html, conll, conllu, crac, iob, brat, webanno, xmi, "
    "casjson, labelstudio, doccano, prodigy"
)
_READ_ONLY = "xml, genia, transcript, vtt, srt"
_CHOICES = {
    "text_column": ("NAME", "of a table or a JSON record; default: the one that holds text"),
    "id_column": ("NAME", "names each row's document; default: doc_key or id"),
    "speaker_column": ("NAME", "makes a table's rows the turns of a transcript"),
    "records": ("KEY", "under which a JSON object holds the documents"),
    "annotator": ("A,B", "whose work in an export is read; default: the curated or only version"),
    "offsets": ("UNIT", "what spans in JSON count: characters or utf-16; default: what fits"),
    "layer": ("NAME", "of WebAnno TSV or a CAS; default: one whose name suggests mentions"),
    "language": ("CODE", "of the text, such as no or nl; default: the model's, or else en"),
    "tag_column": ("N,M", "of an IOB file, from 1; default: all that hold tags, but chunks"),
}


def add_command(commands: Any, run: Callable[[Namespace], None], *shared: Any) -> ArgumentParser:
    """The function gives the command its name and help, and imports what it needs when it runs.

    `shared` are functions of this module, which add their arguments.
    """
    parser: ArgumentParser = commands.add_parser(run.__name__.replace("_", "-"), help=run.__doc__)
    parser.description = run.__doc__
    parser.set_defaults(run=run)
    for add in shared:
        add(parser)
    return parser


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: by the cores")


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument("--encoding", help="of input files that are not UTF-8 or UTF-16")
    group.add_argument("--strict", action="store_true", help="refuse unbalanced brackets")
    group.add_argument("--lines", action="store_true", help="each line of a text is one sentence")
    group.add_argument(
        "--header", action=BooleanOptionalAction, help="whether a table's first row holds names"
    )
    for name, (metavar, help) in _CHOICES.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=help)


def reading(options: Namespace) -> dict[str, Any]:
    """The arguments of `read_documents`."""
    chosen = {name: value for name in (*_CHOICES, "lines") if (value := getattr(options, name))}
    chosen |= {} if options.header is None else {"header": options.header}
    return {"encoding": options.encoding, "strict": options.strict, **chosen}


def loading(options: Namespace) -> dict[str, Any]:
    """Those arguments of `load` that `add_selection`, `add_embeddings` and `add_linker` add."""
    names = ("mode", "ratio", "threshold", "embedder", "word_vectors", "narrator", "speaker_model")
    return {name: getattr(options, name) for name in (*names, "corrections")}


def add_texts_and_model(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="or a folder; default: stdin")
    parser.add_argument("--text", metavar="STRING", help="read this instead of files")
    parser.add_argument(
        "--model",
        metavar="NAME_OR_FOLDER",
        help=f"from tfmd models, or made by tfmd train, adapt or export; default: {DEFAULT_MODEL}",
    )


def add_linker(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--linker", metavar="NAME_OR_FOLDER", help="default: the model's own, else the bundled one"
    )
    parser.add_argument("--narrator", metavar="NAME", help="who says I; default: found in the text")
    parser.add_argument("--speaker-model", metavar="FOLDER", help="default: the bundled one")
    add_corrections(parser)


def add_corrections(parser: ArgumentParser) -> None:
    help = "joins, splits, renames or drops entities, and sets speakers"
    parser.add_argument("--corrections", metavar="FILE", help=help)


def add_later_stages(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--chains", action="store_true", help="link the mentions, and give each a head and a kind")
    add_linker(parser)
    add("--singletons", action="store_true", help="give each mention a singleton_probability")
    add("--singleton-model", metavar="NAME_OR_FOLDER", help="default: the bundled one")
    add("--drop-singletons", type=float, metavar="P", help="leave out mentions from P upward")


def add_embeddings(parser: ArgumentParser) -> None:
    parser.add_argument("--embedder", metavar="SOURCE", help="where its ELMo or BERT now is")
    parser.add_argument("--word-vectors", metavar="FILE", help="where its word vectors now are")


def add_types(parser: ArgumentParser) -> None:
    parser.add_argument("--types", metavar="A,B", help="keep only mentions of these types")


def add_input_format(parser: ArgumentParser) -> None:
    help = f"{_FORMATS}, {_READ_ONLY}; default: found from the file"
    parser.add_argument("--from", dest="input_format", metavar="FORMAT", help=help)


def add_input_and_output(parser: ArgumentParser, default_format: str) -> None:
    add_input_format(parser)
    parser.add_argument(
        "--to",
        metavar="FORMAT",
        help=f"those but {_READ_ONLY}; default: by the output's ending, {default_format}",
    )
    parser.add_argument(
        "-o", "--output", default="-", metavar="PATH", help="a file, or FOLDER/ for several"
    )
    add_force(parser)


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that a person may have corrected"
    )


def add_configuration(parser: ArgumentParser) -> None:
    default = "default: experiments.conf in the working folder, else the package's"
    parser.add_argument("--config", type=Path, metavar="FILE", help=default)
    add_overrides(parser)


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting"
    )


def add_scoring(parser: ArgumentParser, breakdown: bool = True) -> None:
    parser.add_argument(
        "--no-singletons", action="store_true", help="leave singletons out of the gold mentions"
    )
    if breakdown:
        parser.add_argument(
            "--breakdown", action="store_true", help="add recall by span width and nesting depth"
        )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_selection(parser: ArgumentParser) -> None:
    parser.add_argument("--mode", choices=MODES, help="default: the one that it was trained for")
    parser.add_argument("--ratio", type=float, metavar="R", help="mentions per word")
    parser.add_argument("--threshold", type=float, metavar="B", help="lowest probability kept")

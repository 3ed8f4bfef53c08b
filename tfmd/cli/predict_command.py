"""`tfmd predict` and `tfmd export`."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfmd.cli.arguments import (
    Commands,
    add_command,
    add_input_and_output,
    add_reading,
    add_selection,
    reading,
    refuse,
)
from tfmd.document import Document
from tfmd.errors import TfmdError

if TYPE_CHECKING:
    from tfmd.workflows.files import Process

log = logging.getLogger(__name__)

_SLIDER_FLOOR = 0.05  # a page holds mentions down to this score, for its slider to bring in


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "predict", predict)
    parser.add_argument("files", nargs="*", metavar="FILE", help="or a folder; default: stdin")
    parser.add_argument("--text", metavar="STRING", help="read this instead of files")
    parser.add_argument(
        "--model",
        metavar="FOLDER",
        help="from tfmd train, adapt or export; default: the bundled one",
    )
    add_selection(parser)
    parser.add_argument(
        "--singletons", action="store_true", help="give each mention a singleton_probability"
    )
    parser.add_argument(
        "--singleton-model", metavar="FOLDER", help="from tfmd train; default: the bundled one"
    )
    parser.add_argument(
        "--drop-singletons",
        type=float,
        metavar="P",
        help="leave out mentions from this probability",
    )
    parser.add_argument(
        "--given-mentions", action="store_true", help="work on the input's mentions, and find none"
    )
    add_input_and_output(parser, "text in a terminal, else jsonlines")
    _add_embeddings(parser)
    add_reading(parser)

    parser = add_command(commands, "export", export)
    parser.add_argument("model", type=Path, metavar="FOLDER", help="made by tfmd train")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument(
        "--to", choices=("litert", "savedmodel"), default="litert", help="default: litert"
    )
    parser.add_argument("--quantize", action="store_true", help="int8 weights, for LiteRT")
    parser.add_argument(
        "--calibrate", metavar="FILE", help="make the scores probabilities on these documents"
    )
    parser.add_argument(
        "--window", type=int, metavar="TOKENS", help="read longer sentences in windows of this size"
    )
    _add_embeddings(parser)
    add_reading(parser)


def _add_embeddings(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--embedder", metavar="SOURCE", help="where the model's ELMo or BERT now is"
    )
    parser.add_argument("--word-vectors", metavar="FILE", help="where its word vectors now are")


def predict(options: Namespace) -> None:
    """Find the mentions in text or in annotated files."""
    from tfmd.formats import output_format, read_documents
    from tfmd.formats.folders import InputFile, find_inputs
    from tfmd.formats.output import Output
    from tfmd.formats.text import from_text
    from tfmd.workflows.files import FileRun, output_paths

    if options.files and options.text is not None:
        raise TfmdError("there are both files and --text; give one of them")
    if not options.files and options.text is None and sys.stdin.isatty():
        raise TfmdError("there is nothing to read; name a file, or give --text 'Ada ran.'")
    for_person = options.output == "-" and sys.stdout.isatty()
    format = output_format(options.output, options.to or ("text" if for_person else None))
    inputs = find_inputs(options.files or ["-"], options.output)

    def read(file: InputFile) -> list[Document]:
        if options.text is not None:
            return [from_text(options.text)]
        return read_documents(
            file.path, options.source_format, **reading(options), otherwise="text"
        )

    only_scoring = options.given_mentions and not options.model
    process, writing = (_scorer(options), {}) if only_scoring else _finder(options, format)
    if options.given_mentions:
        refuse(options, "text", "with --given-mentions")
        process = partial(_noting_bare_documents, process)
    output = Output(format, [Path(file.path) for file in inputs], **writing)
    FileRun(inputs, read, process).write(output, output_paths(inputs, options.output, output))


def _finder(options: Namespace, format: str) -> tuple["Process", dict[str, float]]:
    """Return what finds the mentions, and the writer's options."""
    from tfmd.inference.public import load
    from tfmd.inference.resolver import Resolver

    names = ("mode", "ratio", "threshold", "embedder", "word_vectors", "drop_singletons")
    chosen = {name: getattr(options, name) for name in (*names, "given_mentions")}
    detector = load(
        options.model, singletons=options.singleton_model or options.singletons, **chosen
    )
    if isinstance(detector, Resolver):
        return detector.pipe, {"chains": True} if format == "text" else {}
    if format != "html":
        return detector.pipe, {}
    threshold = detector.selection.threshold
    detector.selection = replace(detector.selection, threshold=min(threshold, _SLIDER_FLOOR))
    return detector.pipe, {"threshold": threshold}


def _scorer(options: Namespace) -> "Process":
    from tfmd.inference.public import check_drop, load_singletons
    from tfmd.inference.singletons import without_likely_singletons

    refuse(options, "mode ratio threshold", "with --given-mentions")
    if not (options.singletons or options.singleton_model or options.drop_singletons is not None):
        raise TfmdError("--given-mentions leaves nothing to predict; add --singletons or --model")
    check_drop(options.drop_singletons)
    moved = {"embedder": options.embedder, "word_vectors": options.word_vectors}
    model = load_singletons(options.singleton_model, **moved)

    def process(documents: Iterable[Document], done: Callable[[int], object]) -> Iterator[Document]:
        for document in model.pipe(documents, done):
            yield without_likely_singletons(document, options.drop_singletons)

    return process


def _noting_bare_documents(
    process: "Process", documents: Iterable[Document], done: Callable[[int], object]
) -> Iterator[Document]:
    def noted() -> Iterator[Document]:
        for document in documents:
            if not document.mentions:
                key = document.doc_key
                log.warning("'%s' has no mentions; leave out --given-mentions to find some", key)
            yield document

    return process(noted(), done)


def export(options: Namespace) -> None:
    """Write a trained model for LiteRT, which needs no TensorFlow, or for TF Serving."""
    from tfmd.workflows.data import read_corpus
    from tfmd.workflows.export import export as run

    held_out = options.calibrate and read_corpus(options.calibrate, "file", **reading(options))
    chosen = {name: getattr(options, name) for name in ("window", "embedder", "word_vectors")}
    run(options.model, options.output, options.to, options.quantize, held_out or None, **chosen)
    size = sum(path.stat().st_size for path in options.output.rglob("*") if path.is_file())
    print(f"{options.output}: {options.to}, {size / 1e6:.1f} MB")

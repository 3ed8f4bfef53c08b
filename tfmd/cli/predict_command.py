"""`tfmd predict`, `tfmd models` and `tfmd export`."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading
from tfmd.cli.printing import print_table
from tfmd.document import Document
from tfmd.errors import TfmdError, refuse
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_MODEL
from tfmd.tasks import MENTIONS

if TYPE_CHECKING:
    from tfmd.workflows.files import FileRun, Process

log = logging.getLogger(__name__)

_SLIDER_FLOOR = 0.05  # a page holds mentions down to this score, for its slider to bring in


def add_commands(commands: Any) -> None:
    parser = add_command(
        commands, predict, shared.add_reading, shared.add_threads, shared.add_types
    )
    shared.add_texts_and_model(parser)
    parser.add_argument(
        "--chains", action="store_true", help="link the mentions, and give each a head and a kind"
    )
    shared.add_linker(parser)
    parser.add_argument(
        "--singletons", action="store_true", help="give each mention a singleton_probability"
    )
    parser.add_argument(
        "--singleton-model", metavar="NAME_OR_FOLDER", help="default: the bundled one"
    )
    parser.add_argument(
        "--drop-singletons", type=float, metavar="P", help="leave out mentions from P upward"
    )
    parser.add_argument(
        "--given-mentions", action="store_true", help="work on the input's mentions, and find none"
    )
    shared.add_input_and_output(parser, "text in a terminal, else jsonlines")
    shared.add_embeddings(parser)
    shared.add_selection(parser)

    add_command(commands, models)

    parser = add_command(commands, export, shared.add_reading)
    parser.add_argument("model", metavar="FOLDER", help="made by tfmd train")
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
    shared.add_embeddings(parser)


def predict(options: Namespace) -> None:
    """Find the mentions in text or in annotated files."""
    from tfmd.workflows.files import chosen_format, keeping_types

    if options.given_mentions and not options.files:
        refuse(options, "text", "with --given-mentions")
    for_person = options.output == "-" and sys.stdout.isatty()
    named = options.to or ("text" if for_person else None)
    models = [options.model, options.singleton_model, options.linker]
    run = plan_run(options, partial(chosen_format, options.output, named), models)
    is_linked = options.model or options.chains or options.linker
    if not options.given_mentions:
        process, writing = _finder(options, run)
        run.write(process, **writing)
        return
    read = run.read
    run.read = lambda file: map(_noted_if_bare, read(file))
    process, writing = _finder(options, run) if is_linked else (_scorer(options, run), {})
    run.write(keeping_types(process, options.types), **writing)


def plan_run(
    options: Namespace, format_for: Callable[[list[str], Any], str], models: list[Any]
) -> "FileRun":
    """Over the files, `--text` or standard input. `format_for` gets them and how they are read."""
    from tfmd.formats.guard import protect_inputs
    from tfmd.formats.output import is_folder
    from tfmd.formats.text import as_chosen
    from tfmd.workflows.files import FileRun

    if options.files and options.text is not None:
        raise TfmdError("there are both files and --text; give one of them")
    if not options.files and options.text is None and sys.stdin.isatty():
        raise TfmdError("there is nothing to read; name a file, or give --text 'Ada ran.'")
    files = options.files or ["-"]
    how = reading(options) | {"format": options.input_format, "otherwise": "text"}
    format = format_for(files, how)
    protect_inputs([options.word_vectors], [] if is_folder(options.output) else [options.output])
    run = FileRun.plan(files, options.output, format, how, models, options.force)
    if options.text is not None:
        run.read = lambda _: [as_chosen(options.text, "text", run.reader.choices)]
    return run


def _noted_if_bare(document: Document) -> Document:
    if not document.mentions:
        key = document.doc_key
        log.warning("'%s' has no mentions; leave out --given-mentions to find some", key)
    return document


def _finder(options: Namespace, run: "FileRun") -> tuple["Process", dict[str, float]]:
    """Return what finds the mentions, and the writer's options."""
    from tfmd.api import load

    names = ("mode", "ratio", "threshold", "embedder", "word_vectors", "drop_singletons")
    chosen = {name: getattr(options, name) for name in (*names, "given_mentions")}
    chosen["singletons"] = options.singleton_model or options.singletons
    chosen["chains"] = options.linker or options.chains
    chosen["types"] = None if options.given_mentions else options.types
    detector = load(options.model, **chosen)
    detector.checks_language = False
    run.read_for(detector.description, options.language)
    format = run.format
    is_detector = detector.description.settings.task == MENTIONS
    if format != "html" or not is_detector:
        has_chains = bool(chosen["chains"]) or not is_detector
        return detector.pipe, {"chains": has_chains} if format == "text" else {}
    threshold = detector.selection.threshold
    detector.selection = replace(detector.selection, threshold=min(threshold, _SLIDER_FLOOR))
    for stage in detector.stages[1:]:
        if hasattr(stage, "counts_from"):
            stage.counts_from = threshold
    return detector.pipe, {"threshold": threshold}


def _scorer(options: Namespace, run: "FileRun") -> "Process":
    from tfmd.api import load_singletons
    from tfmd.runtime.stages import run_stages
    from tfmd.singletons.predict import DropSingletons

    refuse(options, "mode ratio threshold", "with --given-mentions")
    drop = options.drop_singletons
    if not (options.singletons or options.singleton_model or drop is not None):
        raise TfmdError(
            "--given-mentions leaves nothing to predict; add --chains, --singletons or --model"
        )
    dropping = [] if drop is None else [DropSingletons(drop, from_chains=True)]
    moved = {"embedder": options.embedder, "word_vectors": options.word_vectors}
    scorer = load_singletons(options.singleton_model, **moved)
    run.read_for(scorer.description, options.language)
    return partial(run_stages, [scorer, *dropping])


def models(options: Namespace) -> None:
    """List the models that come with tfmd."""
    marks = {DEFAULT_MODEL: "default"}
    print_table([[name, marks.get(name, ""), m.summary] for name, m in BUNDLED_MODELS.items()], 3)


def export(options: Namespace) -> None:
    """Write a trained model for LiteRT, which needs no TensorFlow, or for TF Serving."""
    from tfmd.corpora.reading import read_corpus
    from tfmd.formats.guard import protect_inputs
    from tfmd.runtime.options import RunOptions
    from tfmd.runtime.stored import find_model, meant_by
    from tfmd.workflows.export import export as run

    protect_inputs([options.calibrate, options.word_vectors], [options.output], [options.model])
    moved = RunOptions.given(options.embedder, options.word_vectors)
    model = find_model(meant_by(options.model), moved)
    how = {"language": model.description.settings.language} | reading(options)
    held_out = options.calibrate and read_corpus(options.calibrate, "file", **how)
    run(model, options.output, options.to, options.quantize, held_out or None, options.window)
    size = sum(path.stat().st_size for path in options.output.rglob("*") if path.is_file())
    kind = options.to if model.task == MENTIONS else "a linker"
    print(f"{options.output}: {kind}, {size / 1e6:.1f} MB")

"""`tfmd predict`, `tfmd models` and `tfmd export`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading
from tfmd.cli.printing import print_table
from tfmd.errors import TfmdError, refuse_options
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_MODEL
from tfmd.settings.tasks import MENTIONS, TASKS

if TYPE_CHECKING:
    from tfmd.workflows.files import FileRun


def add_commands(commands: Any) -> None:
    parser = add_command(
        commands, predict, shared.add_reading, shared.add_threads, shared.add_types
    )
    shared.add_texts_and_model(parser)
    shared.add_later_stages(parser)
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
    from tfmd.workflows.files import chosen_format
    from tfmd.workflows.predict import predict_files, score_singletons

    if options.given_mentions and not options.files:
        refuse_options(options, "text", "with --given-mentions")
    for_person = options.output == "-" and sys.stdout.isatty()
    named = options.to or ("text" if for_person else None)
    models = [options.model, options.singleton_model, options.linker, options.speaker_model]
    run = plan_run(
        options, partial(chosen_format, options.output, named), models, not options.given_mentions
    )
    singletons = options.singleton_model or options.singletons
    needs_chains = options.narrator or options.speaker_model or options.corrections
    chains = options.linker or options.chains or bool(needs_chains)
    how = shared.loading(options)
    if not options.given_mentions or options.model or chains:
        how |= {name: getattr(options, name) for name in ("drop_singletons", "given_mentions")}
        how |= {"model": options.model, "singletons": singletons, "chains": chains}
        predict_files(run, options.types, options.language, how)
        return
    refuse_options(options, "mode ratio threshold", "with --given-mentions")
    if not singletons and options.drop_singletons is None:
        raise TfmdError(
            "--given-mentions leaves nothing to predict; add --chains, --singletons or --model"
        )
    how = {"embedder": options.embedder, "word_vectors": options.word_vectors}
    how["model"] = options.singleton_model
    score_singletons(run, options.types, options.language, options.drop_singletons, how)


def plan_run(
    options: Namespace,
    format_for: Callable[[list[str], Any], str],
    models: list[Any],
    unannotated: bool = False,
) -> "FileRun":
    """Over the files, `--text` or standard input. `format_for` gets them and how they are read."""
    from tfmd.formats.guard import protect_inputs
    from tfmd.formats.output import is_folder
    from tfmd.formats.texts.text import as_chosen
    from tfmd.workflows.files import FileRun

    if options.files and options.text is not None:
        raise TfmdError("there are both files and --text; give one of them")
    if not options.files and options.text is None and sys.stdin.isatty():
        raise TfmdError("there is nothing to read; name a file, or give --text 'Ada ran.'")
    files = options.files or ["-"]
    how = reading(options) | {"format": options.input_format, "otherwise": "text"}
    how["unannotated"] = unannotated
    format = format_for(files, how)
    protect_inputs([options.word_vectors], [] if is_folder(options.output) else [options.output])
    run = FileRun.plan(
        files, options.output, format, how, models, options.force, options.corrections
    )
    if options.text is not None:
        run.read = lambda _: [as_chosen(options.text, "text", run.reader.choices)]
    return run


def models(options: Namespace) -> None:
    """List the models that come with tfmd."""
    marks = {DEFAULT_MODEL: "default"}
    print_table([[name, marks.get(name, ""), m.summary] for name, m in BUNDLED_MODELS.items()], 3)


def export(options: Namespace) -> None:
    """Write a trained model for LiteRT, which needs no TensorFlow, or for TF Serving."""
    from tfmd.corpora.reading import read_corpus
    from tfmd.formats.guard import protect_inputs
    from tfmd.runtime.options import RunOptions
    from tfmd.runtime.stored import expand_model_name, find_model
    from tfmd.workflows.export import export as run

    protect_inputs([options.calibrate, options.word_vectors], [options.output], [options.model])
    moved = RunOptions.given(options.embedder, options.word_vectors)
    model = find_model(expand_model_name(options.model), moved)
    how = {"language": model.description.settings.language} | reading(options)
    held_out = options.calibrate and read_corpus(options.calibrate, "file", **how)
    run(model, options.output, options.to, options.quantize, held_out or None, options.window)
    size = sum(path.stat().st_size for path in options.output.rglob("*") if path.is_file())
    kind = options.to if model.task == MENTIONS else f"a {TASKS[model.task].model_noun}"
    print(f"{options.output}: {kind}, {size / 1e6:.1f} MB")

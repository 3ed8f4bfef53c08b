"""`tfmd train`, `tfmd adapt`, `tfmd label` and `tfmd evaluate`."""

from argparse import Namespace
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading
from tfmd.cli.evaluate_command import evaluate
from tfmd.models.description import Description
from tfmd.models.names import DEFAULT_MODEL


def add_commands(commands: Any) -> None:
    parser = add_command(commands, train, shared.add_reading, shared.add_threads)
    parser.add_argument("experiment", metavar="EXPERIMENT")
    parser.add_argument("--restart", action="store_true", help="set an earlier run aside")
    shared.add_configuration(parser)

    parser = add_command(
        commands, adapt, shared.add_input_format, shared.add_reading, shared.add_threads
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="annotated, or a folder of such")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--model", metavar="NAME_OR_FOLDER", help=f"go onward from this; default: {DEFAULT_MODEL}"
    )
    origin.add_argument("--encoder", metavar="NAME", help="start cold from this BERT or its folder")
    parser.add_argument(
        "--export", type=Path, metavar="FOLDER", help="also write a copy that needs no TensorFlow"
    )
    parser.add_argument("--dev", metavar="FILE", help="default: a tenth of the documents")
    parser.add_argument(
        "--no-chains", action="store_true", help="learn nothing from the files' chains"
    )
    parser.add_argument("--restart", action="store_true", help="set an earlier run aside")
    shared.add_overrides(parser)

    parser = add_command(commands, label, shared.add_reading, shared.add_threads)
    parser.add_argument("files", nargs="+", metavar="FILE", help="text, or a folder of it")
    parser.add_argument("--model", required=True, metavar="NAME_OR_FOLDER", help="the teacher")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument(
        "--quantize", action="store_true", help="run its frozen BERT with int8 weights, for speed"
    )
    parser.add_argument("--chains", action="store_true", help="store its linker's links too")
    shared.add_embeddings(parser)

    parser = add_command(commands, evaluate, shared.add_reading, shared.add_threads)
    parser.add_argument("experiment", nargs="?", metavar="EXPERIMENT", help="or a model")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="score this model instead")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="default: test")
    parser.add_argument("--data", metavar="FILE", help="score this file instead of a split")
    parser.add_argument("--output", metavar="FILE", help="write the predictions to this file")
    parser.add_argument("--to", metavar="FORMAT", help="of that file; default: by its ending")
    shared.add_force(parser)
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help="draw the scores as curves")
    shared.add_selection(parser)
    shared.add_scoring(parser)
    shared.add_configuration(parser)


def train(options: Namespace) -> None:
    """Train an experiment's model, or go on where an earlier run stopped."""
    from tfmd.settings.experiments import load_experiment
    from tfmd.workflows.training import train_task

    language = [f"language={options.language}"] if options.language else []
    experiment = load_experiment(options.experiment, options.config, [*language, *options.set])
    trained = train_task(experiment, options.config, restart=options.restart, **reading(options))
    print_trained(experiment.folder, *trained)


def adapt(options: Namespace) -> None:
    """Train a model on your own annotated files, with no experiment to write."""
    from tfmd.formats.guard import protect_inputs
    from tfmd.runtime.stored import find_model
    from tfmd.workflows.adapt.adapting import adapt as run
    from tfmd.workflows.adapt.adapting import describe_scores
    from tfmd.workflows.export import export, require_free

    protect_inputs([*options.files, options.dev], [options.output, options.export])
    if options.export:
        require_free(options.export, options.output)
    chosen = {name: getattr(options, name) for name in ("model", "encoder", "dev", "restart")}
    chosen |= {"overrides": options.set, "format": options.input_format, **reading(options)}
    adapted = run(options.files, options.output, chains=not options.no_chains, **chosen)
    print_trained(options.output, *adapted.trained)
    for when, scores in (("Before", adapted.before), ("After", adapted.after)):
        if scores:
            print(f"{when} training: {describe_scores(scores)}")
    if singletons := adapted.singletons:
        print(f"{options.output}: has a singleton model of its own, which --singletons uses")
        if scores := singletons[1]["dev"]:
            print(f"Singleton accuracy: {100 * scores['accuracy']:.2f}")
    if linker := adapted.linker:
        print(f"{options.output}: has a linker of its own, which --chains uses")
        if linker.own is not None:
            line = f"CoNLL F1: {100 * linker.own:.2f}"
            if linker.bundled is not None:
                line += f"; with the bundled linker {100 * linker.bundled:.2f}"
            print(line)
    if options.export:
        export(find_model(options.output), options.export, quantized=True)
        needs = "no TensorFlow" if adapted.trained[0].bert else "its embeddings"
        print(f"{options.export}: a quantized export, which needs {needs}")


def label(options: Namespace) -> None:
    """Store a teacher's probabilities for text, or go on where an earlier run stopped."""
    from tfmd.detection.distillation.labelling import Labeller
    from tfmd.features.settings import InputSettings
    from tfmd.formats import stream_documents
    from tfmd.formats.folders import find_inputs
    from tfmd.linker.labelling import LinkTeacher
    from tfmd.runtime.options import RunOptions
    from tfmd.runtime.stored import expand_model_name, find_model

    moved = RunOptions.given(options.embedder, options.word_vectors)
    moved = replace(moved, cache=Path(InputSettings.lm_path), quantized_embedder=options.quantize)
    model = find_model(expand_model_name(options.model), moved)
    files = find_inputs(options.files, str(options.output))
    how = {"language": model.description.settings.language, "otherwise": "text"} | reading(options)
    found = (stream_documents(file.path, unannotated=True, **how) for file in files)
    linking = LinkTeacher(model) if options.chains else None
    words = Labeller(model, options.output, linking).add(chain.from_iterable(found))
    print(f"{options.output}: {words:,} words newly labelled by {model.name}")


def print_trained(folder: Path, description: Description, best: dict[str, Any]) -> None:
    print(f"{folder}: the model of step {best['step']}, with {description.embeddings}")
    if best["dev"]:
        scores = ", ".join(f"{name} {100 * value:.2f}" for name, value in best["dev"].items())
        print(f"{description.dev_corpus}: {scores}")

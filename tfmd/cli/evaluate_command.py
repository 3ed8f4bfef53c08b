"""`tfmd evaluate`."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from tfmd.cli.arguments import reading
from tfmd.cli.printing import print_report
from tfmd.errors import TfmdError
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_ALIAS


def evaluate(options: Namespace) -> None:
    """Print the scores of an experiment's model, or of any other."""
    from tfmd.formats import output_format, write_documents
    from tfmd.formats.guard import protect_inputs
    from tfmd.formats.output import Output, is_folder
    from tfmd.metrics.evaluation import Request
    from tfmd.runtime.stored import expand_model_name, find_model
    from tfmd.settings.experiments import block_names, load_experiment
    from tfmd.workflows import evaluation

    name, place = options.experiment, options.model
    if name is None and place is None:
        raise TfmdError("there is nothing to score; name an experiment, or a model with --model")
    is_model = name and (name in (*BUNDLED_MODELS, DEFAULT_ALIAS) or Path(name).is_dir())
    if is_model and place is None and name not in block_names(options.config):
        name, place = None, name
    request = Request(**{field.name: getattr(options, field.name) for field in fields(Request)})
    if name is None:
        model = find_model(expand_model_name(place))
        experiment = evaluation.experiment_of(model, options.set)
    else:
        experiment = load_experiment(name, options.config, options.set)
        model = place and find_model(expand_model_name(place), task=experiment.settings.task)
    format, settings = output_format(options.output, options.to), experiment.settings
    corpora = options.data, settings.train_path, settings.eval_path, settings.test_path
    vectors = settings.context_embeddings.path, settings.head_embeddings.path
    others = settings.lm_path, settings.test_lm_path, options.config or "experiments.conf"
    protect_inputs(
        [Path(path).expanduser() for path in (*corpora, *vectors, *others) if path],
        [options.output, options.plot, "-"],
        [model.folder if model else experiment.folder],
    )
    if options.output and not is_folder(options.output):
        Output(format, force=options.force).require_replaceable(options.output)
    result = evaluation.evaluate(experiment, request, model, reading(options))
    if options.output:
        write_documents(result.predictions, options.output, format, force=options.force)
    if options.output != "-":
        print_report(result.report, options.json)

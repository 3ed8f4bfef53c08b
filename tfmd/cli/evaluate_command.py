"""`tfmd evaluate`, for each kind of model."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.cli.arguments import reading, refuse
from tfmd.cli.printing import print_report, print_singleton_report
from tfmd.errors import TfmdError
from tfmd.settings import CorefSettings, Settings, SingletonSettings

if TYPE_CHECKING:
    from tfmd.config import Experiment
    from tfmd.document import Document

Outcome = tuple[dict[str, Any], list["Document"]]
"""The report, and the predictions."""


def evaluate(options: Namespace) -> None:
    """Print a trained model's scores."""
    from tfmd.config import load_experiment
    from tfmd.formats import output_format, write_documents
    from tfmd.workflows.curves import picture_format

    experiment = load_experiment(options.experiment, options.config, options.set)
    settings = experiment.settings
    if options.plot:
        picture_format(options.plot)
    format = output_format(options.output)
    if options.output:
        inputs = (options.data, settings.train_path, settings.eval_path, settings.test_path)
        if Path(options.output).resolve() in [Path(path).resolve() for path in inputs if path]:
            raise TfmdError(f"{options.output}: holds the gold mentions; write to another file")
    run, show = _BY_TASK[type(settings)]
    report, predictions = run(experiment, options)
    if options.output:
        write_documents(predictions, options.output, format)
    if options.output != "-":
        show(report, options.json)


def _title(report: dict[str, Any]) -> str:
    return f"{report['experiment']} on {report['corpus']}\n{report['embeddings']}"


def _mentions(experiment: "Experiment", options: Namespace) -> Outcome:
    from tfmd.decoding import Selection
    from tfmd.metrics.report import score_report, with_gold
    from tfmd.workflows import curves
    from tfmd.workflows.evaluate import evaluate as run

    settings = experiment.settings
    selection = Selection.choose(settings, options.mode, options.ratio, options.threshold)
    singletons = settings.score_singletons and not options.no_singletons
    evaluation = run(experiment, options.split, options.data, **reading(options))
    pairs = evaluation.pairs(selection)
    report = score_report(pairs, evaluation.labelled, singletons, options.breakdown)
    report |= {"experiment": experiment.name, **evaluation.context, "selection": str(selection)}
    if options.plot:
        measured = curves.measure_curves(evaluation, singletons)
        curves.draw_curves(measured, _title(report), options.plot)
    return report, with_gold(pairs, singletons)


def _singletons(experiment: "Experiment", options: Namespace) -> Outcome:
    from tfmd.config import with_overrides
    from tfmd.workflows.curves import draw_singleton_curves
    from tfmd.workflows.evaluate_singletons import evaluate_singletons

    refuse(options, "mode ratio no_singletons breakdown", "to a singleton model")
    if options.threshold is not None:
        settings = with_overrides(experiment.settings, [f"singleton_threshold={options.threshold}"])
        experiment = replace(experiment, settings=settings)
    evaluation = evaluate_singletons(experiment, options.split, options.data, **reading(options))
    if options.plot:
        draw_singleton_curves(evaluation.judged, _title(evaluation.report), options.plot)
    return evaluation.report, [predicted for _, predicted in evaluation.pairs]


def _chains(experiment: "Experiment", options: Namespace) -> Outcome:
    from tfmd.workflows.evaluate_resolver import evaluate_resolver

    refuse(options, "mode ratio threshold breakdown plot", "to a resolver")
    evaluation = evaluate_resolver(experiment, options.split, options.data, **reading(options))
    return evaluation.report, [predicted for _, predicted in evaluation.pairs]


_BY_TASK = {
    CorefSettings: (_chains, print_report),
    Settings: (_mentions, print_report),
    SingletonSettings: (_singletons, print_singleton_report),
}

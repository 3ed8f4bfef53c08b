"""Scores any model on a corpus: an experiment's, or one that is given by name or folder."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfmd.corpora.reading import read_corpus
from tfmd.errors import TfmdError, refuse_options
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.runtime.language_notice import with_language_check
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.experiments import Experiment, experiment_from
from tfmd.settings.tasks import TASKS, task_module
from tfmd.settings.typed import EVALUATED, FREE, LEARNT, ON_REQUEST, SHAPE, settings_of

log = logging.getLogger(__name__)


def experiment_of(model: StoredModel, overrides: Sequence[str]) -> Experiment:
    """For a model that comes without one."""
    settings = model.description.settings.on_its_own(model.folder)
    return experiment_from(model.name, settings, overrides)


def evaluate(
    experiment: Experiment,
    request: Request,
    model: StoredModel | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Evaluation:
    """`model` takes the place of the experiment's own, and `reading` is for `read_documents`."""
    task = experiment.settings.task
    scorer = task_module(task, "evaluate")
    refuse_options(request, TASKS[task].unused_options, f"to a {TASKS[task].model_noun}")
    name = model.name if model else experiment.name
    model = (model or find_model(experiment)).require(task)
    settings = _settings_for(model, experiment)
    if request.split == "test" and settings.test_lm_path:
        settings = replace(settings, lm_path=settings.test_lm_path)
    split = "eval_path" if request.split == "dev" else "test_path"
    path = request.data or getattr(settings, split)
    how = {"encoding": request.encoding, "strict": request.strict, "language": settings.language}
    corpus = read_corpus(path, split, **how | dict(reading or {}))
    list(with_language_check(corpus.documents, model.description, str(corpus.path)))
    model = replace(model, options=RunOptions.of(settings))
    evaluation: Evaluation = scorer.evaluate(model, settings, corpus, request)
    embeddings, trained_on = model.description.embeddings, model.description.trained_on
    context = {"experiment": name, "trained_on": trained_on, "embeddings": embeddings}
    evaluation.report.update(context, corpus=str(corpus.provenance))
    if request.plot:
        evaluation.plot(f"{name} on {corpus.provenance}\n{embeddings}", request.plot)
    return evaluation


def _settings_for(model: StoredModel, experiment: Experiment) -> Any:
    """The model's settings, with those of the experiment that can apply without retraining."""
    trained, taken = model.description.settings, {}
    is_its_own = model.folder == experiment.folder.resolve()
    for key in settings_of(model.task):
        before, now = getattr(trained, key), getattr(experiment.settings, key)
        change, is_asked = trained.change_of(key), key in experiment.overridden
        difference = f"{model.name} was trained with {key} = {before}, not {now}"
        if before == now or change in (FREE, EVALUATED) or (change is ON_REQUEST and is_asked):
            taken[key] = now
        elif change is SHAPE and is_asked:
            raise TfmdError(f"--set: {difference}; leave that out, or train a model with it")
        elif is_asked or (is_its_own and change is not LEARNT):
            log.warning("%s, and is scored as it was trained", difference)
    return replace(trained, **taken)

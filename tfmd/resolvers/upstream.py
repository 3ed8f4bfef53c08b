"""How other models give a resolver its mentions and their singleton probabilities."""

import logging
import shutil
from pathlib import Path
from typing import Any

from tfmd.detection.predict import MentionFinder
from tfmd.detection.settings import RULES
from tfmd.detection.stages.given_mentions import given_mentions, given_selection
from tfmd.detection.stages.rule_mentions import RuleMentions
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.io.storage import atomic_folder
from tfmd.models.folder import CHECKPOINT
from tfmd.nn.run_folder import TrainingRun
from tfmd.resolvers.settings import DETECTOR_COPY, SINGLETONS_COPY, ResolverSettings
from tfmd.runtime.contextual import VectorsFor
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import open_runner
from tfmd.runtime.stages import run_stages
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.tasks import SINGLETONS
from tfmd.singletons.given_probabilities import given_probabilities
from tfmd.singletons.predict import SingletonDetector

log = logging.getLogger(__name__)


def upstream_models(settings: ResolverSettings) -> dict[str, StoredModel]:
    """By their places in the resolver's folder."""
    models = {DETECTOR_COPY: find_model(settings.detector)} if settings.detector else {}
    if settings.singletons:
        models[SINGLETONS_COPY] = _singleton_model(settings, RunOptions.of(settings))
    return models


def keep_copies(models: dict[str, StoredModel], folder: Path) -> None:
    """So that the resolver's folder works wherever it is moved."""
    for name, model in models.items():
        if model.folder == (folder / name).resolve():
            continue
        if model.runtime == "dali-md":
            log.warning(
                "%s is dali-md's and is not copied, so this model cannot predict", model.folder
            )
            continue
        with atomic_folder(folder / name, keep_earlier=False) as staged:
            left_out = shutil.ignore_patterns(CHECKPOINT, "tensorboard")
            shutil.copytree(model.folder, staged, ignore=left_out, dirs_exist_ok=True)


def inputs_for_training(run: TrainingRun) -> tuple[list[Document], dict[str, Any]]:
    """Return the run's documents as the resolver is given them, and its description's sources."""
    settings, flagged_by = run.experiment.settings, None
    documents, mentions_from = given_mentions(run.documents, settings, run.encoding)
    if settings.singleton_features:
        flagging = _singleton_model(settings, RunOptions.of(settings))
        documents, flagged_by = given_probabilities(flagging, documents, settings, run.encoding)
    return documents, {"mentions_from": mentions_from, "singletons_from": flagged_by}


def inputs_for_scoring(
    documents: list[Document], settings: ResolverSettings, options: RunOptions, encoding: str | None
) -> tuple[list[Document], dict[str, str]]:
    """Return the documents as the resolver is given them, and the sources for its report."""
    given, origin = given_mentions(documents, settings, encoding)
    context = {"mentions_from": str(origin or settings.mention_source)}
    if settings.singletons:
        flagging = _singleton_model(settings, options)
        given, origin = given_probabilities(flagging, given, settings, encoding)
        context["singletons_from"] = f"{origin}; filter: {settings.singleton_filter}"
    return given, context


def _singleton_model(settings: ResolverSettings, options: RunOptions) -> StoredModel:
    return find_model(settings.singletons, options, SINGLETONS).require(SINGLETONS)


class UpstreamStages:
    """The stages that run before a resolver's own, from the models in its folder."""

    def __init__(self, model: StoredModel, vectors: VectorsFor | None = None) -> None:
        """`vectors` are the resolver's, for the models that read the same."""
        self._model, self._vectors, settings = model, vectors, model.description.settings
        self._stages: list[Any] = []
        if settings.mention_source == RULES:
            self._stages += [RuleMentions()]
        if settings.detector:
            detector, shared = self._copy(DETECTOR_COPY)
            selection, runner = given_selection(detector, settings), open_runner(detector, shared)
            self._stages += [MentionFinder(detector, selection, runner)]
        if settings.singletons:
            scorer, shared = self._copy(SINGLETONS_COPY)
            self._stages += [SingletonDetector(scorer, cached=shared)]

    def __call__(self, document: Document) -> Document:
        (document,) = run_stages(self._stages, [document]) if self._stages else [document]
        return document

    def _copy(self, name: str) -> tuple[StoredModel, VectorsFor | None]:
        if not (self._model.folder / name).is_dir():
            raise TfmdError(f"{self._model.folder / name}: is missing; copy the model again")
        copy = find_model(self._model.folder / name, self._model.options)
        is_alike = self._model.description.has_embedders_of(copy.description)
        return copy, self._vectors if is_alike else None

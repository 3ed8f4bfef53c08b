"""Decides whether a training run may go on in its folder. No earlier model is ever deleted."""

import logging
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from tfmd.corpora.reading import Corpus
from tfmd.corpora.sample import SAMPLE_NAME
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.io.storage import beside, exclusive, remove_partial_files, set_aside
from tfmd.languages.familiar import FamiliarWords
from tfmd.models import folder as stored
from tfmd.models.description import Description
from tfmd.models.export import EXPORT
from tfmd.models.folder import CHECKPOINT, DALI_MD_INDEX, WEIGHTS, read_notes
from tfmd.models.identities import STAND_IN_FOR_GLOVE
from tfmd.settings.experiments import Experiment
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import task_module
from tfmd.settings.typed import FREE

log = logging.getLogger(__name__)

D = TypeVar("D", bound=Description)
Trained = tuple[Description, dict[str, Any]]
"""A model's description, and the `step` and `dev` scores of the weights that were kept."""


@dataclass(frozen=True)
class TrainingRun:
    """What every task's `train` is given."""

    experiment: Experiment
    corpus: Corpus
    dev: Corpus | None
    restart: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        self.experiment.settings.require_trainable()

    @property
    def splits(self) -> list[Corpus]:
        return [self.corpus, self.dev] if self.dev else [self.corpus]

    @property
    def documents(self) -> list[Document]:
        return [document for split in self.splits for document in split.documents]

    def execute(self) -> Trained:
        """Train by the experiment's task, while no other process can write into its folder."""
        folder = self.experiment.folder
        refusal = f"{folder}: is being trained by another process; wait, or set another log_root"
        with exclusive(beside(folder, ".lock", hidden=True), refusal):
            return task_module(self.experiment.settings.task, "train").train(self)


def is_finished(folder: Path) -> bool:
    """Whether it holds a model that is not known to have been stopped on the way."""
    if (folder / CHECKPOINT).exists():
        return bool(read_notes(folder / CHECKPOINT).get("finished", True))
    return (folder / WEIGHTS).exists() or (folder / DALI_MD_INDEX).exists()


def prepare_folder(run: TrainingRun, description: D, first_stage: str = "") -> D:
    """Leave the run's folder ready to resume or to start in, and return its description.

    `first_stage` is the folder within it of a network that is trained before the main one.
    """
    folder, restart = run.experiment.folder, run.restart
    dev = run.dev.provenance if run.dev else None
    description = replace(description, corpus=run.corpus.provenance, dev_corpus=dev)
    description = replace(description, familiar=_familiar(run, description))
    stages = (folder, folder / first_stage)
    begun = any((stage / name).exists() for stage in stages for name in (CHECKPOINT, WEIGHTS))
    foreign = not begun and any((folder / name).exists() for name in (DALI_MD_INDEX, EXPORT))
    if foreign and not restart:
        raise TfmdError(
            f"{folder}: holds an export or a dali-md model; --restart sets it aside and trains anew"
        )
    if begun and not restart:
        earlier = stored.read_description(folder)
        if _stand_in_gave_way(earlier, description):
            log.warning("A stand-in has been replaced, so training starts anew")
            restart = True
        elif changes := _changes(earlier, description):
            raise TfmdError(
                f"{folder}: was trained with {'; '.join(changes[:3])}; undo that to resume, "
                "or add --restart to set the old run aside"
            )
        else:
            description = description.resuming(earlier)
    if restart and (begun or foreign):
        log.warning("The earlier run is kept in %s", set_aside(folder))
    stored.write_description(folder, description)
    remove_partial_files(folder)
    log.info("Training %s on %s with %s", folder, description.trained_on, description.embeddings)
    return description


def _familiar(run: TrainingRun, description: Description) -> FamiliarWords | None:
    """A model that is trained onward may know its language better than its new corpus shows."""
    if description.settings.language == ENGLISH:
        return None
    own, inherited = FamiliarWords.of(run.corpus.documents), description.familiar
    return inherited if inherited and len(inherited.words) > len(own.words) else own


def _changes(earlier: Description, now: Description) -> list[str]:
    before, after = asdict(earlier.settings), asdict(now.settings)
    if earlier.settings.task != now.settings.task:
        return [f"task = {earlier.settings.task}"]
    changes = [
        f"{key} = {before[key]}, not {after[key]}"
        for key in before
        if now.settings.change_of(key) is not FREE and before[key] != after[key]
    ]
    for old, new in ((earlier.corpus, now.corpus), (earlier.dev_corpus, now.dev_corpus)):
        if (old and old.digest) != (new and new.digest):
            changes.append(f"other data ({old or 'no dev set'}, as it was then)")
    for part in (part for part in fields(now) if "change" in part.metadata):
        old, new = getattr(earlier, part.name), getattr(now, part.name)
        if (old and old.digest) != (new and new.digest):
            changes.append(f"{part.metadata['change']} ({old or 'none'})")
    vectors_before, vectors_now = (
        [file and file.fingerprint for file in (d.context_vectors, d.head_vectors)]
        for d in (earlier, now)
    )
    if not earlier.has_embedders_of(now) or vectors_before != vectors_now:
        changes.append(f"other embeddings ({earlier.embeddings})")
    return changes


def _stand_in_gave_way(earlier: Description, now: Description) -> bool:
    """Whether the set-up now has the very thing that a stand-in stood for."""
    old, new = earlier.corpus, now.corpus
    if old and new and old.stands_in_for:
        after_sample = old.name == SAMPLE_NAME != new.name and new.stands_in_for
        if new.name == old.stands_in_for or after_sample == old.stands_in_for:
            return True
    kinds = [description.embedder and description.embedder.kind for description in (earlier, now)]
    before, after = earlier.context_vectors, now.context_vectors
    had_stand_in = STAND_IN_FOR_GLOVE in str(before) and STAND_IN_FOR_GLOVE not in str(after)
    is_set_up = after is not None and now.settings.context_embeddings.path == "auto"
    return kinds == ["bert", "elmo"] or (had_stand_in and is_set_up)

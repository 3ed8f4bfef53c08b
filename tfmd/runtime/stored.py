"""From a name or folder to a stored model: bundled, trained, exported or dali-md's."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Self

from tfmd.errors import TfmdError, suggest
from tfmd.io.storage import file_digest
from tfmd.models.description import Description, S
from tfmd.models.export import EXPORT, LITERT_FILE, SAVED_MODEL, read_export
from tfmd.models.folder import DALI_MD_INDEX, DESCRIPTION, WEIGHTS, read_description
from tfmd.models.identities import Provenance
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_ALIAS, DEFAULT_MODEL, name_of
from tfmd.runtime.dali_md import describe_checkpoint
from tfmd.runtime.options import RunOptions
from tfmd.settings.experiments import Experiment, load_experiment
from tfmd.settings.tasks import MENTIONS, TASKS

log = logging.getLogger(__name__)

Place = str | os.PathLike[str]
"""A bundled model's name, or a folder. A path object is always a folder."""
WITHIN_DETECTOR = ".."
"""The `token_model` of a model that lies in its detector's folder, wherever that is moved."""
# By runtime, a file that changes with the weights. An index holds their checksums.
_WEIGHTS_FILES = {
    "keras": WEIGHTS,
    "numpy": WEIGHTS,
    "dali-md": DALI_MD_INDEX,
    "litert": LITERT_FILE,
    "savedmodel": f"{SAVED_MODEL}/variables/variables.index",
}


@dataclass(frozen=True)
class StoredModel(Generic[S]):
    """All that is needed to run a model, also in another process."""

    folder: Path
    description: Description[S]
    runtime: str
    options: RunOptions

    def __reduce__(self) -> tuple[Any, ...]:
        if name := name_of(self.folder):  # the package may lie elsewhere where this is unpickled
            return find_model, (name, self.options, self.task)
        return StoredModel, (self.folder, self.description, self.runtime, self.options)

    @property
    def task(self) -> str:
        return self.description.settings.task

    @property
    def name(self) -> str:
        return name_of(self.folder) or self.folder.name

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.description.corpus}; {self.description.embeddings})"

    @property
    def identity(self) -> Provenance:
        digest = file_digest(self.folder / _WEIGHTS_FILES[self.runtime])
        return Provenance(f"{self.name} ({self.description.corpus})", digest)

    def require(self, task: str) -> Self:
        if self.task != task:
            found, wanted = TASKS[self.task].model_noun, TASKS[task].model_noun
            raise TfmdError(f"{self.folder}: is a {found}; name a {wanted} here")
        return self

    def with_settings(self, settings: Any) -> Self:
        return replace(self, description=replace(self.description, settings=settings))


def find_model(
    place: Place | Experiment, options: RunOptions | None = None, task: str = MENTIONS
) -> StoredModel:
    """`task` says which part of a bundled model is meant."""
    if isinstance(place, Experiment):
        folder = place.folder
    elif isinstance(place, str) and place in BUNDLED_MODELS:
        folder = BUNDLED_MODELS[place].folders.get(task) or BUNDLED_MODELS[place].folders[MENTIONS]
    elif not (folder := Path(place).expanduser()).is_dir():
        known = {str(path.parent) for path in Path("logs").glob("*/model.*")}
        remedy = suggest(str(folder), [*known, *BUNDLED_MODELS])
        raise TfmdError(f"{place}: is no model's folder or name; {remedy}")
    if (folder / EXPORT).exists():
        description, runtime = read_export(folder)
    elif (folder / WEIGHTS).exists():
        description, runtime = read_description(folder), "keras"
    elif (folder / DALI_MD_INDEX).exists():  # it does not describe itself
        named = place if isinstance(place, Experiment) else load_experiment(folder.resolve().name)
        description, runtime = describe_checkpoint(folder, named.settings), "dali-md"
    elif isinstance(place, Experiment) or (folder / DESCRIPTION).exists():
        raise TfmdError(f"{folder}: is not trained yet; run: python train.py {folder.name}")
    else:
        raise TfmdError(f"{folder}: holds no model; name one that tfmd train, adapt or export made")
    return StoredModel(folder.resolve(), description, runtime, options or RunOptions())


def token_model_of(folder: Path, named: str) -> Place:
    """Where the detector is whose token vectors the model in `folder` reads."""
    return folder.parent if named == WITHIN_DETECTOR else named


def expand_model_name(argument: Place | None) -> Place:
    """What a user's argument stands for. A model in a folder of that name comes first."""
    if argument is None:
        return DEFAULT_MODEL
    is_name = argument in (*BUNDLED_MODELS, DEFAULT_ALIAS)
    if is_name and any(Path(argument, file).exists() for file in (DESCRIPTION, EXPORT)):
        log.warning("Using the folder ./%s, not the bundled model of that name", argument)
        return Path(argument)
    return DEFAULT_MODEL if argument == DEFAULT_ALIAS else argument

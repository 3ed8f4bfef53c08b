"""The models that come with the package. A name always stands for the same weights."""

from pathlib import Path
from typing import NamedTuple

from tfmd.settings.tasks import CHAINS, MENTIONS, SINGLETONS, SPEAKERS

_PRETRAINED = Path(__file__).resolve().parents[1] / "pretrained"


class BundledModel(NamedTuple):
    summary: str
    folders: dict[str, Path]
    """By task."""


def _parts(name: str, *tasks: str) -> dict[str, Path]:
    return {task: _PRETRAINED / name / task for task in tasks}


BUNDLED_MODELS = {
    "english-3": BundledModel(
        "English mentions, GUM's ten types, singletons, chains and speakers; can be trained onward",
        _parts("english-3", MENTIONS, SINGLETONS, CHAINS, SPEAKERS),
    ),
    "english-large": BundledModel(
        "The same, more accurate and far slower; needs the train extra, and downloads 500 MB",
        # A ranker reads no token vectors, so it can serve another model.
        _parts("english-large", MENTIONS, SINGLETONS, CHAINS) | _parts("english-2", SPEAKERS),
    ),
    "english-2": BundledModel(
        "The same from a model that reads one sentence at a time, and is worse at pronouns",
        _parts("english-2", MENTIONS, SINGLETONS, CHAINS, SPEAKERS),
    ),
    "english-1": BundledModel(
        "The same types from a less accurate model, which reads only lower case",
        {MENTIONS: _PRETRAINED / "english", SINGLETONS: _PRETRAINED / "singletons"},
    ),
}
DEFAULT_MODEL = "english-3"
DEFAULT_ALIAS = "bundled"
STORED_ALIAS_MEANS = "english-1"
"""Folders now store a name. Those that store the alias are from when this was the only model."""


def name_of(folder: Path) -> str:
    """The name of the bundled model that `folder` belongs to, if any."""
    oldest_first = reversed(BUNDLED_MODELS.items())  # a newer model may borrow a part
    return next((name for name, model in oldest_first if folder in model.folders.values()), "")


def bundled_with(task: str, folder: Path) -> str:
    """The bundled model whose part for `task` goes with `folder`: its own, or else the default."""
    name = name_of(folder)
    return name if name and task in BUNDLED_MODELS[name].folders else DEFAULT_MODEL

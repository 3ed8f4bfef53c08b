"""The models that come with the package. A name always stands for the same weights."""

from pathlib import Path
from typing import NamedTuple

from tfmd.settings.tasks import CHAINS, MENTIONS, SINGLETONS, SPEAKERS

_PRETRAINED = Path(__file__).resolve().parents[1] / "pretrained"


class BundledModel(NamedTuple):
    summary: str
    folders: dict[str, Path]
    """By task."""


BUNDLED_MODELS = {
    "english-2": BundledModel(
        "English mentions, GUM's ten types, singletons, chains and speakers; can be trained onward",
        {
            task: _PRETRAINED / "english-2" / task
            for task in (MENTIONS, SINGLETONS, CHAINS, SPEAKERS)
        },
    ),
    "english-large": BundledModel(
        "The same, more accurate and far slower; needs the train extra, and downloads 500 MB",
        {
            MENTIONS: _PRETRAINED / "english-large" / "mentions",
            SINGLETONS: _PRETRAINED / "english-large" / "singletons",
            CHAINS: _PRETRAINED / "english-large" / "chains",
            SPEAKERS: _PRETRAINED / "english-2" / "speakers",  # a ranker reads no token vectors
        },
    ),
    "english-1": BundledModel(
        "The same types from a less accurate model, which reads only lower case",
        {MENTIONS: _PRETRAINED / "english", SINGLETONS: _PRETRAINED / "singletons"},
    ),
}
DEFAULT_MODEL = "english-2"
DEFAULT_ALIAS = "bundled"
STORED_ALIAS_MEANS = "english-1"
"""Folders now store a name. Those that store the alias are from when this was the only model."""


def name_of(folder: Path) -> str:
    """The name of the bundled model that `folder` belongs to, if any."""
    return next((name for name, m in BUNDLED_MODELS.items() if folder in m.folders.values()), "")


def bundled_with(task: str, folder: Path) -> str:
    """The bundled model whose part for `task` goes with `folder`: its own, or else the default."""
    name = name_of(folder)
    return name if name and task in BUNDLED_MODELS[name].folders else DEFAULT_MODEL

"""Trains an experiment of any task, after the models that it relies on."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.config import Experiment, experiment_names, load_experiment
from tfmd.model_folder import DESCRIPTION, Description, read_description
from tfmd.settings import CorefSettings, DownstreamSettings, Settings, SingletonSettings
from tfmd.workflows.data import read_splits
from tfmd.workflows.run_folder import is_finished
from tfmd.workflows.train import train_on
from tfmd.workflows.train_resolver import train_resolver_on
from tfmd.workflows.train_singletons import train_singletons_on

log = logging.getLogger(__name__)

Trained = tuple[Description, dict[str, Any]]
_TRAINERS: dict[type[Settings], Callable[..., Trained]] = {
    Settings: train_on,
    SingletonSettings: train_singletons_on,
    CorefSettings: train_resolver_on,
}
_NAMING_A_MODEL = ("detector", "token_model", "singletons")


def train_task(
    experiment: Experiment,
    config: Path | None = None,
    *,
    restart: bool = False,
    encoding: str | None = None,
    strict: bool = False,
    waiting: tuple[str, ...] = (),
) -> Trained:
    """Return the model's description, and the `step` and `dev` scores of the weights kept."""
    corpus, dev = read_splits(experiment.settings, encoding=encoding, strict=strict)
    train_needs(experiment, config, waiting)
    return _TRAINERS[type(experiment.settings)](experiment, corpus, dev, restart, encoding)


def train_needs(experiment: Experiment, config: Path | None, waiting: tuple[str, ...] = ()) -> None:
    """`waiting` are those that need this one, and which it therefore cannot wait for."""
    waiting += (experiment.name,)
    for needed in _unfinished_needs(experiment.settings, config):
        if needed.name not in waiting:
            log.info("%s needs %s, which comes first", experiment.name, needed.name)
            train_task(needed, config, waiting=waiting)


def _unfinished_needs(settings: Settings, config: Path | None) -> list[Experiment]:
    """The experiments whose folders the settings name. A begun one keeps its own settings."""
    if not isinstance(settings, DownstreamSettings):
        return []
    needs = []
    for folder in (Path(getattr(settings, key, "")).expanduser() for key in _NAMING_A_MODEL):
        if folder.name not in experiment_names(config) or is_finished(folder):
            continue
        needed = load_experiment(folder.name, config)
        if needed.folder.resolve() != folder.resolve():
            continue
        if (folder / DESCRIPTION).exists():
            needed = replace(needed, settings=read_description(folder).settings)
        needs.append(needed)
    return needs

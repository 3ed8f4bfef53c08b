"""Trains an experiment of any task, after the models that it relies on."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.corpora.reading import read_corpus, read_dev
from tfmd.models.folder import DESCRIPTION, read_description
from tfmd.nn.run_folder import Trained, TrainingRun, is_finished
from tfmd.settings.experiments import Experiment, block_names, load_experiment
from tfmd.settings.tasks import task_module

log = logging.getLogger(__name__)


def train_task(
    experiment: Experiment,
    config: Path | None = None,
    restart: bool = False,
    waiting: tuple[str, ...] = (),
    **reading: Any,
) -> Trained:
    task_module(experiment.settings.task, "train")  # a light install is told so before all else
    reading = {"language": experiment.settings.language} | reading
    corpus = read_corpus(experiment.settings.train_path, "train_path", **reading)
    dev = read_dev(experiment.settings, **reading)
    run = TrainingRun(experiment, corpus, dev, restart, reading.get("encoding"))
    train_needs(experiment, config, waiting)
    return run.execute()


def train_needs(experiment: Experiment, config: Path | None, waiting: tuple[str, ...] = ()) -> None:
    """`waiting` are those that need this one, and which it therefore cannot wait for."""
    waiting += (experiment.name,)
    for needed in _unfinished_needs(experiment.settings, config):
        if needed.name not in waiting:
            log.info("%s needs %s, which comes first", experiment.name, needed.name)
            train_task(needed, config, waiting=waiting)


def _unfinished_needs(settings: Any, config: Path | None) -> list[Experiment]:
    """The experiments whose folders the settings name. A begun one keeps its own settings."""
    needs = []
    for folder in (Path(place).expanduser() for place in settings.needs if place):
        if folder.name not in block_names(config) or is_finished(folder):
            continue
        needed = load_experiment(folder.name, config)
        if needed.folder.resolve() != folder.resolve():
            continue
        if (folder / DESCRIPTION).exists():
            needed = replace(needed, settings=read_description(folder).settings)
        needs.append(needed)
    return needs

"""What decides an experiment's figures, in a form that is the same on every machine."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from tfmd.corpora.choices import read_choices
from tfmd.corpora.provenance import provenance_of
from tfmd.corpora.reading import corpus_path
from tfmd.settings.experiments import Experiment, block_names, load_experiment

_CORPORA = "train_path", "eval_path", "test_path"
_OF_NO_BEARING = "log_root", "lm_path", "test_lm_path", "checkpoint_seconds", "report_frequency"


def recipe_of(experiment: Experiment, config: Path | None) -> dict[str, Any]:
    chosen = vars(read_choices())
    embeddings = {name: choice and choice.fingerprint for name, choice in chosen.items()}
    return _with_needs(experiment, config, ()) | {"embeddings": embeddings}


def recipe_without_data(experiment: Experiment, config: Path | None) -> dict[str, Any]:
    return _with_needs(experiment, config, (), corpora=())


def without_data(recipe: dict[str, Any]) -> dict[str, Any]:
    """Of a stored recipe, what `recipe_without_data` gives."""
    needs = {name: without_data(needed) for name, needed in recipe["needs"].items()}
    return {"task": recipe["task"], "settings": recipe["settings"], "corpora": {}, "needs": needs}


def _with_needs(
    experiment: Experiment,
    config: Path | None,
    waiting: tuple[str, ...],
    corpora: tuple[str, ...] = _CORPORA,
) -> dict[str, Any]:
    """Defaults are left out, so that a setting which a later release adds changes no recipe."""
    settings, waiting = experiment.settings, (*waiting, experiment.name)
    values = settings.as_dict()
    changed = {
        part.name: values[part.name]
        for part in fields(settings)
        if getattr(settings, part.name) != part.default
        and part.name not in (*_CORPORA, *_OF_NO_BEARING)
    }
    digests = {
        key: provenance_of(corpus_path(values[key], key)).digest for key in corpora if values[key]
    }
    named = {Path(place).name for place in settings.needs if place} - set(waiting)
    needs = {
        name: _with_needs(load_experiment(name, config), config, waiting, corpora)
        for name in sorted(named & set(block_names(config)))
    }
    return {"task": settings.task, "settings": changed, "corpora": digests, "needs": needs}

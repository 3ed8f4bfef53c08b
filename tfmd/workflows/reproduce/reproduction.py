"""Makes a table's rows, and keeps each run in a file as soon as it is scored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfmd.corpora.reading import read_corpus
from tfmd.detection.speed import size_and_speed
from tfmd.errors import TfmdError
from tfmd.io.storage import value_digest
from tfmd.metrics.evaluation import Request
from tfmd.runtime.corenlp.jars import Unavailable
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import Experiment, block_names, load_experiment
from tfmd.workflows.evaluation import evaluate
from tfmd.workflows.reproduce.recipes import recipe_of
from tfmd.workflows.reproduce.row_files import Run, read_run, run_of, write_run
from tfmd.workflows.reproduce.tables import TABLES, Row
from tfmd.workflows.training import train_needs, train_task

log = logging.getLogger(__name__)

Results = list[tuple[Row, list[Run]]]
"""Each row, with a run for each of its seeds that has been made."""


def identity_of(row: Row) -> dict[str, Any]:
    """Rows that differ only in their name or label share their runs."""
    named = {key: getattr(row, key) for key in ("experiment", "mode", "singletons", "timed")}
    return named | {"overrides": list(row.overrides)}


@dataclass
class Reproduction:
    folder: Path
    config: Path | None = None
    overrides: Sequence[str] = ()
    seeds: int | None = None
    """Takes the place of the number that a row has, if that is above 1."""
    reuse: bool = False
    """A run that the folder has is not made again."""
    make: bool = True
    _made: set[Path] = field(default_factory=set)
    _trained: set[str] = field(default_factory=set)

    def table(self, name: str, only: str = "") -> Results:
        """A row that lacks CoreNLP or its experiment gets a notice, if others can be made."""
        rows = [row for row in TABLES[name] if only in row.experiment]
        if not rows:
            raise TfmdError(
                f"no experiment of Table {name} has '{only}' in its name; change --only"
            )
        known = block_names(self.config)
        obstacles: list[str] = []
        results: Results = [(row, []) for row in rows]
        for row, runs in results:
            if row.experiment in known:
                try:
                    runs += self._runs(row)
                except Unavailable as error:
                    obstacles.append(str(error))
            elif row.experiment:
                place = self.config or "experiments.conf"
                obstacles.append(f"{place}: has no experiment '{row.experiment}'; copy in tfmd's")
        if obstacles and not any(runs for _, runs in results):
            raise TfmdError(obstacles[0])
        for obstacle in dict.fromkeys(obstacles):
            log.warning("Some rows are not run: %s", obstacle)
        return results

    def _runs(self, row: Row) -> list[Run]:
        trained = load_experiment(row.experiment, self.config, self.overrides)
        scored = load_experiment(row.experiment, self.config, [*self.overrides, *row.overrides])
        recipe, identity, runs = recipe_of(scored, self.config), identity_of(row), []
        digest = value_digest([identity, recipe])[:8]
        for further in range(row.seeds if row.seeds == 1 else self.seeds or row.seeds):
            seed = scored.settings.seed + further
            parts = row.experiment, row.mode, digest, f"seed-{seed}", "json"
            path = self.folder / ".".join(filter(None, parts))
            if self.make and path not in self._made and not (self.reuse and path.exists()):
                known = {"row": identity, "seed": seed, "recipe": recipe}
                self._make(row, _seeded(trained, further), _seeded(scored, further), known, path)
            if path.exists():
                runs.append(read_run(path))
        return runs

    def _make(
        self, row: Row, trained: Experiment, scored: Experiment, known: dict[str, Any], path: Path
    ) -> None:
        if trained.name not in self._trained:
            train_task(trained, self.config)
            self._trained.add(trained.name)
        train_needs(scored, self.config)
        evaluation = evaluate(scored, Request(mode=row.mode, no_singletons=not row.singletons))
        if row.timed:
            model = find_model(scored, RunOptions.of(scored.settings))
            documents = read_corpus(scored.settings.test_path, "test_path").documents
            evaluation.report.update(size_and_speed(model, documents))
        test_set = known["recipe"]["corpora"]["test_path"]
        write_run(path, run_of(evaluation, **known, test_set=test_set))
        self._made.add(path)
        log.info("Wrote %s", path)


def _seeded(experiment: Experiment, further: int) -> Experiment:
    """A further seed has a folder of its own, but shares the models that feed it."""
    if not further:
        return experiment
    settings = replace(experiment.settings, seed=experiment.settings.seed + further)
    return replace(experiment, name=f"{experiment.name}_seed{settings.seed}", settings=settings)

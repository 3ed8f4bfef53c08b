"""Makes a table's rows, and keeps each run in a file as soon as it is scored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfmd.corpora.choices import DATA
from tfmd.corpora.reading import read_corpus
from tfmd.detection.speed import size_and_speed
from tfmd.errors import TfmdError
from tfmd.io.storage import value_digest
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.metrics.singletons import Judged
from tfmd.runtime.corenlp.jars import Unavailable
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import Experiment, block_names, load_experiment
from tfmd.workflows.evaluation import evaluate
from tfmd.workflows.reproduce.cells import Results
from tfmd.workflows.reproduce.claims import rows_of
from tfmd.workflows.reproduce.recipes import recipe_of, recipe_without_data, without_data
from tfmd.workflows.reproduce.row_files import Run, read_run, run_of, write_run
from tfmd.workflows.reproduce.tables import Row
from tfmd.workflows.training import train_needs, train_task

log = logging.getLogger(__name__)


def identity_of(row: Row) -> dict[str, Any]:
    """Rows that differ only in their name or part share their runs."""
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
        """A row that lacks CoreNLP, its test set or its experiment gets a notice."""
        rows = [row for row in rows_of(name) if only in row.experiment]
        if not rows:
            raise TfmdError(
                f"no experiment of Table {name} has '{only}' in its name; change --only"
            )
        known = block_names(self.config)
        obstacles: list[str] = []
        results: Results = {row: [] for row in rows}
        for row, runs in results.items():
            if row.experiment in known:
                try:
                    runs += self._runs(row)
                except Unavailable as error:
                    obstacles.append(str(error))
            elif row.experiment:
                place = self.config or "experiments.conf"
                obstacles.append(f"{place}: has no experiment '{row.experiment}'; copy in tfmd's")
        if obstacles and not any(results.values()):
            raise TfmdError(obstacles[0])
        for obstacle in dict.fromkeys(obstacles):
            log.warning("Some rows are not run: %s", obstacle)
        return results

    def _runs(self, row: Row) -> list[Run]:
        trained, scored = self._experiment(row), self._experiment(row, *row.overrides)
        count = row.seeds if row.seeds == 1 else self.seeds or row.seeds
        seeds = range(scored.settings.seed, scored.settings.seed + count)
        test_set = Path(scored.settings.test_path)
        if test_set.is_relative_to(DATA) and not test_set.exists():
            stored = self._runs_on_any_data(row, scored, seeds)
            if self.make and not (self.reuse and len(stored) == count):
                raise Unavailable(f"{test_set}: no such file; run ./setup_all.sh, or put it there")
            return stored
        recipe, identity, runs = recipe_of(scored, self.config), identity_of(row), []
        digest = value_digest([identity, recipe])[:8]
        for further, seed in enumerate(seeds):
            parts = row.experiment, row.mode, digest, f"seed-{seed}", "json"
            path = self.folder / ".".join(filter(None, parts))
            if self.make and path not in self._made and not (self.reuse and path.exists()):
                known = {"row": identity, "seed": seed, "recipe": recipe}
                self._make(row, _seeded(trained, further), _seeded(scored, further), known, path)
            if path.exists():
                runs.append(read_run(path))
        return runs

    def _experiment(self, row: Row, *more: str) -> Experiment:
        """A row with settings of its own has a folder of its own."""
        overrides = [*row.settings, *self.overrides, *more]
        experiment = load_experiment(row.experiment, self.config, overrides)
        suffix = f"_{value_digest(row.settings)[:8]}" if row.settings else ""
        return replace(experiment, name=experiment.name + suffix)

    def _runs_on_any_data(self, row: Row, scored: Experiment, seeds: range) -> list[Run]:
        """Before the set-up there are no corpora or embeddings to tell the right files by."""
        wanted = value_digest([identity_of(row), recipe_without_data(scored, self.config)])
        found = {
            path: run
            for path in sorted(self.folder.glob(f"{row.experiment}.*.json"))
            if (run := read_run(path)).seed in seeds
            and value_digest([run.row, without_data(run.recipe)]) == wanted
        }
        if len({value_digest(run.recipe) for run in found.values()}) > 1:
            raise TfmdError(
                f"{self.folder}: has runs of {row.experiment} on different corpora or embeddings; "
                "run ./setup_all.sh to see those of this machine's, or move the others away"
            )
        return list(found.values())

    def _make(
        self, row: Row, trained: Experiment, scored: Experiment, known: dict[str, Any], path: Path
    ) -> None:
        if trained.name not in self._trained:
            train_task(trained, self.config)
            self._trained.add(trained.name)
        train_needs(scored, self.config)
        evaluation = evaluate(scored, Request(mode=row.mode, no_singletons=not row.singletons))
        if "high_precision" in evaluation.report and scored.settings.eval_path:
            evaluation.report["at_dev_threshold"] = _at_dev_threshold(scored, evaluation)
        if row.timed:
            model = find_model(scored, RunOptions.of(scored.settings))
            documents = read_corpus(scored.settings.test_path, "test_path").documents
            evaluation.report.update(size_and_speed(model, documents))
        test_set = known["recipe"]["corpora"]["test_path"]
        write_run(path, run_of(evaluation, **known, test_set=test_set))
        self._made.add(path)
        log.info("Wrote %s", path)


def _at_dev_threshold(experiment: Experiment, test: Evaluation) -> dict[str, float] | None:
    """A singleton model's scores at the threshold that gives 90% precision on the dev set."""
    on_dev = evaluate(experiment, Request(split="dev")).report["high_precision"]
    if not on_dev:
        return None
    judged = Judged.of(test.pairs, experiment.settings.language)
    return {"threshold": on_dev["threshold"], **judged.decisions(on_dev["threshold"]).as_dict()}


def _seeded(experiment: Experiment, further: int) -> Experiment:
    """A further seed has a folder of its own, but shares the models that feed it."""
    if not further:
        return experiment
    settings = replace(experiment.settings, seed=experiment.settings.seed + further)
    return replace(experiment, name=f"{experiment.name}_seed{settings.seed}", settings=settings)

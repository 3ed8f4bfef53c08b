"""The worker's side: keeps the model open from one task to the next."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pyspark import SparkFiles, TaskContext

from tfmd.integrations.spark import rows
from tfmd.integrations.spark.shipping import Recipe
from tfmd.pipeline.detector import Detector
from tfmd.pipeline.loading import load
from tfmd.runtime.threads import limited_blas

_KEPT_MODELS = 2
_open: dict[tuple[str, int], Detector] = {}


def results(recipe: Recipe, batches: Iterable[list[Any]]) -> Iterator[list[rows.Result]]:
    threads = recipe.options.get("threads") or max(1, int(TaskContext.get().cpus()))
    with limited_blas(threads):
        yield from rows.results(_detector(recipe, threads), chain.from_iterable(batches))


def _detector(recipe: Recipe, threads: int) -> Detector:
    key = recipe.key, threads
    if (detector := _open.pop(key, None)) is None:
        arguments = recipe.arguments(Path(SparkFiles.getRootDirectory()))  # Spark clears it
        arguments["threads"] = threads
        detector = load(**arguments)
        detector("Ada ran.")  # a model that cannot run must fail the job, and not each row
    _open[key] = detector
    if len(_open) > _KEPT_MODELS:
        del _open[next(iter(_open))]
    return detector

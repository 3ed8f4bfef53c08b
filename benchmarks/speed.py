"""Speed and memory of trained models: python benchmarks/speed.py biaffine_gum lee_gum bert_gum

Run it on an idle machine, after evaluating each experiment once, so that its features are cached.
Each measurement has a process of its own, so that its peak memory is its own.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tfmd.cli.printing import print_table
from tfmd.corpora.reading import read_corpus
from tfmd.detection.candidates import find_mentions
from tfmd.detection.decoding import Selection
from tfmd.detection.features import TrainingBatches
from tfmd.document import Document
from tfmd.features.inputs import Vectors
from tfmd.runtime.contextual import VectorsFor, contextual_vectors
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import load_network, network_runner
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import load_experiment

SELECTION = Selection("high_recall", ratio=0.4)
MATRIX_SIZE = 2048
SHORT_DOCUMENT_SENTENCES = 150


class Model:
    def __init__(self, name: str) -> None:
        experiment = load_experiment(name)
        self.settings = experiment.settings
        stored = find_model(experiment, RunOptions.of(self.settings))
        self.description, self.network = stored.description, load_network(stored)
        self.vectors = contextual_vectors(self.description, stored.options)
        self.runner = network_runner(self.network, self.description, stored.options, self.vectors)
        self.dev = read_corpus(self.settings.eval_path, "eval_path").documents
        weights = self.network.named_weights().values()
        self.parameters = sum(weight.shape.num_elements() for weight in weights)

    def finder(self, vectors: VectorsFor) -> Callable[[list[Document]], object]:
        runner = replace(self.runner, vectors_for=vectors)
        return lambda documents: list(find_mentions(runner, documents, SELECTION))


class ConstantVectors:
    """Stands in for the cache where only the amount of work matters."""

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        out[:] = 0.1


def timed(work: Callable[[], object], seconds: float) -> list[float]:
    """Repeat `work` until `seconds` have passed."""
    times: list[float] = []
    while sum(times) < seconds:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return times


def peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def matrix_rate() -> float:
    """Operations per second in TensorFlow's float32 product of two large matrices."""
    import tensorflow as tf

    matrix = tf.constant(np.random.default_rng(0).random((MATRIX_SIZE,) * 2, np.float32))
    times = timed(lambda: tf.matmul(matrix, matrix)[0, 0].numpy(), 2)
    return 2 * MATRIX_SIZE**3 / statistics.median(times)


def summary(model: Model, words_per_second: float, operations: int) -> dict[str, str]:
    peak, rate = peak_gigabytes(), matrix_rate()
    return {
        "words/s": f"{words_per_second:,.0f}",
        "matrix GFLOP/s": f"{rate / 1e9:.0f}",
        "share of that": f"{words_per_second * operations * model.parameters / rate:.0%}",
        "peak GB": f"{peak:.2f}",
    }


def inference(name: str, seconds: float) -> dict[str, str]:
    """From the dev documents and the cache on disk to mentions."""
    model = Model(name)
    find = model.finder(model.vectors)
    find(model.dev[:1])  # traces the function
    duration = statistics.median(timed(lambda: find(model.dev), seconds))
    words = sum(document.token_count for document in model.dev)
    return {
        "parameters": f"{model.parameters:,}",
        "documents/s": f"{len(model.dev) / duration:.1f}",
        **summary(model, words / duration, operations=2),
    }


def training(name: str, seconds: float) -> dict[str, str]:
    """Whole steps on the training set: reading, gradients, the optimiser and averaging."""
    from tfmd.nn.network import use_xla
    from tfmd.nn.optimisation import Optimisation

    model = Model(name)
    documents = read_corpus(model.settings.train_path, "train_path").documents
    description = replace(model.description, settings=model.settings)
    featurizer, vectors = model.runner.featurizer, model.vectors(documents)
    batches = TrainingBatches(documents, description, featurizer, vectors).starting_at(0)
    optimisation = Optimisation(model.network, model.settings, use_xla())
    optimisation.step(next(batches), 1.0)  # traces the function
    words = []

    def step() -> None:
        batch = next(batches)
        float(optimisation.step(batch, 1.0)[0])
        words.append(batch["lengths"].sum())

    duration = sum(timed(step, seconds))
    return summary(model, sum(words) / duration, operations=6)


def long_document(name: str, _seconds: float) -> dict[str, str]:
    """Peak memory after one document, and after one that is the same text ten times."""
    model = Model(name)
    find = model.finder(lambda documents: ConstantVectors())
    sentences = [s for document in model.dev for s in document.sentences][:SHORT_DOCUMENT_SENTENCES]
    results = {}
    for times in (2, 20):
        document = Document("long", sentences * times)
        find([document])
        results[f"peak GB, {document.token_count:,} words"] = f"{peak_gigabytes():.2f}"
    return results


MEASUREMENTS: dict[str, Any] = {f.__name__: f for f in (inference, training, long_document)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+")
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument("--seconds", type=float, default=15, help="the least time per measurement")
    options = parser.parse_args()
    for title in options.only:
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            rows = {
                name: pool.apply(MEASUREMENTS[title], (name, options.seconds))
                for name in options.experiments
            }
        header = [title, *next(iter(rows.values()))]
        print_table([header, *([name, *row.values()] for name, row in rows.items())])
        print(flush=True)


if __name__ == "__main__":
    main()

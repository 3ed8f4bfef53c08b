"""Trains a singleton model, or goes on with it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.stages import token_vectors
from tfmd.detection.stages.given_mentions import given_mentions
from tfmd.detection.train import checked_embedder
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.batching import ShuffledBatches
from tfmd.features.projection import PROJECTION, Projection
from tfmd.io.progress import progress_bar
from tfmd.metrics.singletons import Decisions
from tfmd.models.description import Description, DownstreamDescription
from tfmd.models.folder import WEIGHTS, Arrays
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import find_model, token_model_of
from tfmd.runtime.word_vectors import identify_vectors, reopen_vectors
from tfmd.settings.tasks import MENTIONS
from tfmd.singletons.evidence import Evidence
from tfmd.singletons.features import Examples, Words, distinct_spans, neighbourhood_examples
from tfmd.singletons.predict import AUTOENCODER, load_composer, probabilities
from tfmd.singletons.settings import SingletonSettings

log = logging.getLogger(__name__)

Splits = list[list[Document]]
"""The training documents, and the dev documents if there are any."""


def train(run: TrainingRun) -> Trained:
    settings, folder, training = run.experiment.settings, run.experiment.folder, run.corpus
    for corpus in run.splits:
        corpus.require_chains()
    documents, origin = given_mentions(run.documents, settings, run.encoding)
    splits = [documents[: len(training.documents)], documents[len(training.documents) :]]
    splits = splits[: len(run.splits)]
    for corpus, split in zip(run.splits, splits, strict=True):
        _require_both_kinds(corpus.path, split)
    description = replace(_describe(settings, documents, folder), mentions_from=origin)
    description = prepare_folder(run, description, AUTOENCODER)
    prepare = _word_examples if settings.singleton_model == "autoencoder" else _context_examples
    return description, _fit(description, splits, prepare(description, splits, folder), folder)


def _require_both_kinds(path: Path, documents: list[Document]) -> None:
    singletons = _targets(documents)
    if singletons.all():
        raise TfmdError(f"{path}: none of the mentions is in a chain; give a corpus with chains")
    if not singletons.any():
        raise TfmdError(
            f"{path}: marks no singletons; set mention_source to the folder of a detector that "
            "was trained on a corpus that does"
        )


def _targets(documents: list[Document]) -> NDArray[np.bool_]:
    pairs = ((distinct_spans(document), document.linked_spans) for document in documents)
    return np.array([span not in linked for spans, linked in pairs for span in spans], bool)


def _describe(
    settings: SingletonSettings, documents: list[Document], folder: Path
) -> DownstreamDescription:
    description = DownstreamDescription(settings)
    if settings.singleton_model == "autoencoder":
        vectors = identify_vectors(settings.context_embeddings)
        return replace(description, context_vectors=vectors)
    if settings.token_model:
        detector = find_model(token_model_of(folder, settings.token_model)).require(MENTIONS)
        return replace(description, tokens_from=detector.identity)
    return replace(description, embedder=checked_embedder(settings, documents))


def _is_begun(folder: Path) -> bool:
    """A run that goes on keeps its projection, whose signs another machine might turn."""
    others = (path for path in folder.rglob("*.safetensors") if path.name != PROJECTION)
    return (folder / PROJECTION).exists() and any(others)


def _context_examples(description: Description, splits: Splits, folder: Path) -> list[Examples]:
    settings, options = description.settings, RunOptions.of(description.settings)
    if embedder := description.embedder:
        cached = contextual_vectors(description, options)
        cached([document for split in splits for document in split])
        encode = token_vectors.from_embedder(embedder, cached, whole=True)
        size = embedder.size * embedder.layers
    else:
        detector = find_model(token_model_of(folder, settings.token_model), options)
        encode = token_vectors.from_detector(detector, cached=True)
        size = detector.description.token_size
    if not _is_begun(folder):
        token_vectors.fit_projection(encode, size, splits[0], settings.vector_size).write(folder)
    projection = Projection.read(folder)
    total = sum(document.token_count for split in splits for document in split)
    with progress_bar(desc="Encoding", total=total, unit=" words", delay=3) as bar:
        return [_evidence_of(encode(split, projection, bar.update), settings) for split in splits]


def _evidence_of(encoded: token_vectors.Encoded, settings: SingletonSettings) -> Examples:
    found = (Evidence(*pair, settings.evidence_words, settings.language) for pair in encoded)
    return Examples.join([block.compacted() for each in found for block in each.examples()])


def _word_examples(description: Description, splits: Splits, folder: Path) -> list[Examples]:
    settings = description.settings
    assert description.context_vectors is not None
    vectors = reopen_vectors(description.context_vectors, RunOptions.of(settings))
    if not _is_begun(folder):
        Projection.fit(vectors.blocks(), settings.vector_size).write(folder)
    projection = Projection.read(folder)
    words = [Words.look_up(split, vectors, projection) for split in splits]
    _fit_autoencoder(settings, splits, words, folder / AUTOENCODER)
    compose = load_composer(folder, projection.size)
    pairs = zip(splits, words, strict=True)
    return [neighbourhood_examples(split, known, compose, settings) for split, known in pairs]


def _fit_autoencoder(
    settings: SingletonSettings, splits: Splits, words: list[Words], folder: Path
) -> None:
    from tfmd.nn.training import Trainer, Validation
    from tfmd.singletons.network import RecursiveAutoencoder

    if (folder.parent / WEIGHTS).exists():  # the perceptron has learnt to read it as it is
        return
    phrases = [
        [p for i, d in enumerate(split) for p in known.of(i, distinct_spans(d)) if len(p) > 1]
        for split, known in zip(splits, words, strict=True)
    ]
    if not phrases[0]:
        raise TfmdError(
            f"{settings.train_path}: has no mention of several words for the autoencoder; "
            "set singleton_model = context"
        )
    network = RecursiveAutoencoder(words[0].table.shape[1], settings.seed)
    validation = None
    if len(splits) > 1 and phrases[1]:
        dev = [batch for _, batch in words[1].in_batches(phrases[1])]

        def error() -> float:
            return sum(float(network.summed_loss(batch, False)) for batch in dev)

        untrained = error()
        validation = Validation(
            lambda: {"error removed": 1 - error() / untrained}, "error removed", "the dev mentions"
        )
    schedule = replace(
        settings,
        learning_rate=settings.autoencoder_learning_rate,
        scorer_learning_rate=0.0,
        max_epochs=settings.autoencoder_epochs,
    )
    batches = ShuffledBatches(
        lambda chosen: words[0].padded([phrases[0][index] for index in chosen]),
        np.array([len(phrase) for phrase in phrases[0]]),
        settings.batch_mentions,
        settings.seed,
    )
    log.info("First the autoencoder")
    Trainer(network, schedule, batches, validation, folder).run()
    log.info("Now the perceptron")


def _fit(
    description: Description, splits: Splits, examples: list[Examples], folder: Path
) -> dict[str, Any]:
    from tfmd.nn.network import values_of
    from tfmd.nn.training import Trainer, Validation
    from tfmd.singletons.network import SingletonNetwork

    settings, targets = description.settings, [_targets(split) for split in splits]
    lengths = np.array([b - a + 1 for d in splits[0] for a, b in distinct_spans(d)], np.int32)
    sizes = {name: array.shape[1] for name, array in examples[0].inputs(slice(0)).items()}
    network = SingletonNetwork(settings, **sizes)

    def arrays(chosen: NDArray[np.int64]) -> Arrays:
        wanted = {"targets": targets[0][chosen].astype(np.float32), "lengths": lengths[chosen]}
        return examples[0].inputs(chosen) | wanted

    def score() -> dict[str, float]:
        weights = values_of(network.named_weights())
        found = np.concatenate([probabilities(weights, settings, i) for i in examples[1].blocks()])
        decisions = Decisions.count(targets[1], found >= settings.singleton_threshold)
        return {"accuracy": decisions.accuracy, "f1": decisions.singletons.f1}

    name = f"{description.dev_corpus} with {description.embeddings}"
    validation = Validation(score, "accuracy", name) if len(splits) > 1 else None
    batches = ShuffledBatches(
        arrays, np.zeros(len(lengths)), settings.batch_mentions, settings.seed
    )
    return Trainer(network, settings, batches, validation, folder).run()

"""Trains a singleton model, or goes on with it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.config import Experiment
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.evidence import Evidence
from tfmd.features.projection import PROJECTION, Projection
from tfmd.features.singleton_inputs import (
    Examples,
    ShuffledBatches,
    Words,
    distinct_spans,
    neighbourhood_examples,
)
from tfmd.inference import loading, token_vectors
from tfmd.inference.singletons import AUTOENCODER, load_composer, probabilities
from tfmd.inference.token_vectors import TokenVectors, encoder_size, identity_of, model_source
from tfmd.metrics.singletons import Decisions
from tfmd.model_folder import WEIGHTS, Arrays, Description, DownstreamDescription
from tfmd.progress import progress_bar
from tfmd.settings import SingletonSettings
from tfmd.workflows.data import Corpus
from tfmd.workflows.given_mentions import given_mentions
from tfmd.workflows.run_folder import claim_folder, prepare_folder
from tfmd.workflows.train import checked_embedder

log = logging.getLogger(__name__)

_WHITENING = 0.5
_SAMPLE_WORDS = 30_000  # enough to find token vectors' leading components
Splits = list[list[Document]]
"""The training documents, and the dev documents if there are any."""


def train_singletons_on(
    experiment: Experiment, corpus: Corpus, dev: Corpus | None, restart: bool, encoding: str | None
) -> tuple[Description, dict[str, Any]]:
    settings, folder = experiment.settings, experiment.folder
    assert isinstance(settings, SingletonSettings)
    parts = [corpus, dev] if dev else [corpus]
    for part in parts:
        part.require_chains()
    with claim_folder(folder):
        documents = [document for part in parts for document in part.documents]
        documents, mentions_from = given_mentions(documents, settings, encoding)
        splits = [documents[: len(corpus.documents)], documents[len(corpus.documents) :]]
        splits = splits[: len(parts)]
        for part, split in zip(parts, splits, strict=True):
            require_both_kinds(part.path, split)
        description = replace(
            _describe(settings, documents),
            corpus=corpus.provenance,
            dev_corpus=dev.provenance if dev else None,
            mentions_from=mentions_from,
        )
        prepare_folder(folder, description, restart, AUTOENCODER)
        log.info(
            "Training %s on %s with %s", folder, description.trained_on, description.embeddings
        )
        by_words = settings.singleton_model == "autoencoder"
        prepare = _word_examples if by_words else _context_examples
        examples = prepare(description, settings, splits, folder)
        return description, _fit(description, settings, splits, examples, folder)


def require_both_kinds(path: Path, documents: list[Document]) -> None:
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


def _describe(settings: SingletonSettings, documents: list[Document]) -> DownstreamDescription:
    description = DownstreamDescription(settings)
    if settings.singleton_model == "autoencoder":
        vectors = loading.identify_vectors(settings.context_embeddings)
        return replace(description, context_vectors=vectors)
    if settings.token_model:
        detector = model_source(settings.token_model)
        loading.require_detector(detector.folder, detector.description)
        return replace(description, tokens_from=identity_of(detector))
    return replace(description, embedder=checked_embedder(settings, documents))


def _is_begun(folder: Path) -> bool:
    """A run that goes on keeps its projection, whose signs another machine might turn."""
    others = (path for path in folder.rglob("*.safetensors") if path.name != PROJECTION)
    return (folder / PROJECTION).exists() and any(others)


def _context_examples(
    description: Description, settings: SingletonSettings, splits: Splits, folder: Path
) -> list[Examples]:
    if embedder := description.embedder:
        cached = loading.cached_vectors(description, settings.lm_path, settings.embedder)
        cached([document for split in splits for document in split])
    else:
        detector = model_source(settings.token_model, settings.embedder)

    def encoder(projection: Projection) -> TokenVectors:
        if embedder:
            return token_vectors.from_embedder(embedder, cached, projection, whole=True)
        return token_vectors.from_detector(detector, projection)

    if not _is_begun(folder):
        size = embedder.size * embedder.layers if embedder else encoder_size(detector)
        worded = [document for document in splits[0] if document.token_count]
        stride = 1 + sum(document.token_count for document in worded) // _SAMPLE_WORDS
        sample = encoder(Projection.identity(size))(worded[::stride], None)
        Projection.fit((v for _, v in sample), settings.vector_size, _WHITENING).write(folder)
    encode = encoder(Projection.read(folder))
    total = sum(document.token_count for split in splits for document in split)
    with progress_bar(desc="Encoding", total=total, unit=" words", delay=3) as bar:
        return [
            Examples.join(
                [
                    block.compacted()
                    for document, vectors in encode(split, bar.update)
                    for block in Evidence(document, vectors, settings.evidence_words).examples()
                ]
            )
            for split in splits
        ]


def _word_examples(
    description: Description, settings: SingletonSettings, splits: Splits, folder: Path
) -> list[Examples]:
    assert description.context_vectors is not None
    vectors = loading.reopen_vectors(description.context_vectors, settings.context_embeddings)
    if not _is_begun(folder):
        Projection.fit(vectors.blocks(), settings.vector_size).write(folder)
    projection = Projection.read(folder)
    words = [Words.look_up(split, vectors, projection) for split in splits]
    _fit_autoencoder(settings, splits, words, folder / AUTOENCODER)
    compose = load_composer(folder, projection.size)
    pairs = zip(splits, words, strict=True)
    return [neighbourhood_examples(split, own, compose, settings) for split, own in pairs]


def _fit_autoencoder(
    settings: SingletonSettings, splits: Splits, words: list[Words], folder: Path
) -> None:
    from tfmd.nn.singletons import RecursiveAutoencoder
    from tfmd.nn.training import Trainer, Validation

    if (folder.parent / WEIGHTS).exists():  # the perceptron has learnt to read it as it is
        return
    phrases = [
        [p for i, d in enumerate(split) for p in own.of(i, distinct_spans(d)) if len(p) > 1]
        for split, own in zip(splits, words, strict=True)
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
        settings,
    )
    log.info("First the autoencoder")
    Trainer(network, schedule, batches, validation, folder, False, settings.patience_share).run()
    log.info("Now the perceptron")


def _fit(
    description: Description,
    settings: SingletonSettings,
    splits: Splits,
    examples: list[Examples],
    folder: Path,
) -> dict[str, Any]:
    from tfmd.nn.network import values_of
    from tfmd.nn.singletons import SingletonNetwork
    from tfmd.nn.training import Trainer, Validation

    targets = [_targets(split) for split in splits]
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
    batches = ShuffledBatches(arrays, np.zeros(len(lengths)), settings)
    trainer = Trainer(
        network, settings, batches, validation, folder, False, settings.patience_share
    )
    trainer.run()
    return trainer.best

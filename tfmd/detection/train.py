"""Trains a detector, or goes on with it."""

import logging
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.corpora.bert_files import BertFiles, find_bert
from tfmd.corpora.reading import leaving_out, read_corpus
from tfmd.detection.candidates import find_mentions
from tfmd.detection.decoding import Selection
from tfmd.detection.distillation.taught_batches import TaughtBatches
from tfmd.detection.distillation.taught_text import TaughtText
from tfmd.detection.distillation.teaching import Teaching
from tfmd.detection.features import UNREACHABLE, TrainingBatches, count_unreachable
from tfmd.detection.settings import DetectionSettings
from tfmd.detection.starting import describe_onward, fill_from, find_start
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.batching import Batches
from tfmd.metrics.mentions import count_mentions
from tfmd.models.description import Description
from tfmd.models.identities import Embedder
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.runtime.caching import choose_embedder
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.embedders import identify, read_with
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import network_runner
from tfmd.runtime.stored import StoredModel
from tfmd.runtime.word_vectors import identify_vectors

log = logging.getLogger(__name__)


def train(run: TrainingRun) -> Trained:
    settings, folder = run.experiment.settings, run.experiment.folder
    reading = {"encoding": run.encoding, "language": settings.language}
    more = [read_corpus(path, "chain_paths", **reading) for path in settings.chain_paths]
    corpus, *more = leaving_out([run.corpus, *more], settings.left_out_documents)
    run = replace(run, corpus=corpus)
    for split in run.splits:
        if not any(document.mentions for document in split.documents):
            raise TfmdError(f"{split.path}: has no mentions; give annotated documents")
        if settings.use_labels:
            split.require_labels()
    for chained in more:
        chained.require_chains()
    if settings.link_weight and not settings.teacher:
        corpus.require_chains()
    teaching = Teaching(settings, corpus, run.dev, run.encoding, more) if settings.teacher else None
    start = find_start(settings.start_from) if settings.start_from else None
    if folder.resolve() in (start and start.folder, teaching and teaching.folder):
        raise TfmdError(f"{folder}: is the model to learn from; train into another folder")
    bert = find_bert(settings.bert_model) if settings.encoder == "bert" and not start else None
    description = describe_onward(start, settings) if start else describe_encoder(run, bert)
    labels = {label for document in run.corpus.documents for label in document.labels}
    description = replace(description, labels=sorted(labels) if settings.use_labels else [])
    description, text = teaching.prepare(description) if teaching else (description, None)
    description = prepare_folder(run, description)
    if lost := count_unreachable(run.corpus.documents, description.settings):
        log.warning("%s: %d mentions %s, and are not learnt", run.corpus.path, lost, UNREACHABLE)
    with closing(text) if text else nullcontext():
        return description, _fit(run, description, start or bert, text)


def describe_encoder(run: TrainingRun, bert: BertFiles | None) -> Description:
    """A new model, with all that its encoder reads."""
    settings = run.experiment.settings
    if bert:
        shape = bert.shape.with_layers(settings.bert_layers, settings.bert_model)
        return Description(settings, bert=shape, wordpieces=bert.vocabulary)
    attends = settings.model_heads and settings.scorer == "ffnn"
    characters = {character for d in run.corpus.documents for character in "".join(d.tokens)}
    embedder = checked_embedder(settings, run.documents)
    return Description(
        settings,
        embedder=embedder,
        second_embedder=_second_embedder(settings, embedder),
        context_vectors=identify_vectors(settings.context_embeddings),
        head_vectors=identify_vectors(settings.head_embeddings) if attends else None,
        characters=sorted(characters) if settings.char_embedding_size else [],
    )


def checked_embedder(settings: DetectionSettings, documents: list[Document]) -> Embedder | None:
    if settings.embedder == "none":
        return None
    embedder = choose_embedder(settings.embedder, Path(settings.lm_path).expanduser(), documents)
    embedder = read_with(embedder, settings.embedder_layers, settings.embedder_pooling)
    if settings.lm_size in (0, embedder.size) and settings.lm_layers in (0, embedder.layers):
        return embedder
    raise TfmdError(
        f"{embedder} has {embedder.layers} layers of size {embedder.size}, which lm_layers and "
        "lm_size contradict; set both to 0 to accept it"
    )


def _second_embedder(settings: DetectionSettings, first: Embedder | None) -> Embedder | None:
    if not (first and settings.second_embedder):
        return None
    second = identify(settings.second_embedder)
    second = read_with(second, settings.embedder_layers, settings.embedder_pooling)
    if second.layers != first.layers:
        raise TfmdError(
            f"{first} has {first.layers} layers and {second} has {second.layers}, "
            "but one mix serves both; choose another second_embedder"
        )
    return second


def _fit(
    run: TrainingRun,
    description: Description,
    pretrained: StoredModel | BertFiles | None,
    text: TaughtText | None,
) -> dict[str, Any]:
    from tfmd.detection.network import build_network
    from tfmd.nn.bert import load_pretrained
    from tfmd.nn.precision import bfloat16_is_faster
    from tfmd.nn.training import Trainer, Validation

    settings, options = description.settings, RunOptions.of(description.settings)
    vectors = contextual_vectors(description, options)
    dev, contextual = run.dev, vectors(run.documents)
    network = build_network(description, settings.bfloat16 and bfloat16_is_faster())
    if isinstance(pretrained, StoredModel):
        fill_from(pretrained, network, description.labels)
    elif pretrained:
        load_pretrained(network.encoder.bert, pretrained)
    if settings.link_weight:
        network.learn_links(settings.link_weight)
    runner = network_runner(network, description, options, vectors)
    validation = None
    if dev:
        selection = Selection.choose(settings)
        gold = [d if settings.score_singletons else d.without_singletons() for d in dev.documents]

        def score() -> dict[str, float]:
            pairs = zip(gold, find_mentions(runner, gold, selection), strict=True)
            counts = count_mentions(pairs, settings.use_labels)
            return {"recall": counts.recall, "precision": counts.precision, "f1": counts.f1}

        name = f"{dev.provenance} with {description.embeddings}"
        validation = Validation(score, selection.measure, name)
    batches: Batches = (
        TaughtBatches(text, description, runner.featurizer, vectors)
        if text
        else TrainingBatches(run.corpus.documents, description, runner.featurizer, contextual)
    )
    return Trainer(network, settings, batches, validation, run.experiment.folder).run()

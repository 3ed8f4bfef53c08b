"""Trains an experiment, or goes on with it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.config import Experiment
from tfmd.corpora.bert_files import BertFiles, find_bert
from tfmd.corpora.embedder import Embedder
from tfmd.decoding import Selection
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.targets import TrainingBatches, count_unreachable
from tfmd.inference.contextual import choose_embedder
from tfmd.inference.loading import cached_vectors, identify_vectors, make_annotator, make_featurizer
from tfmd.metrics.mentions import count_mentions
from tfmd.model_folder import Description
from tfmd.settings import Settings
from tfmd.workflows.data import Corpus, read_corpus, read_splits
from tfmd.workflows.run_folder import claim_folder, prepare_folder
from tfmd.workflows.starting import Start
from tfmd.workflows.teaching import Teaching

log = logging.getLogger(__name__)


def train(
    experiment: Experiment,
    *,
    restart: bool = False,
    encoding: str | None = None,
    strict: bool = False,
) -> tuple[Description, dict[str, Any]]:
    """Return the model's description, and the `step` and `dev` scores of the weights kept."""
    corpus, dev = read_splits(experiment.settings, encoding=encoding, strict=strict)
    return train_on(experiment, corpus, dev, restart, encoding)


def train_on(
    experiment: Experiment, corpus: Corpus, dev: Corpus | None, restart: bool, encoding: str | None
) -> tuple[Description, dict[str, Any]]:
    settings, folder = experiment.settings, experiment.folder
    if task := getattr(settings, "task", None):
        raise TfmdError(f"this trains mention detectors; for task = {task}, run tfmd train")
    for part in filter(None, (corpus, dev)):
        if not any(document.mentions for document in part.documents):
            raise TfmdError(f"{part.path}: has no mentions; give annotated documents")
        if settings.use_labels:
            part.require_labels()
    teaching = None
    if settings.teacher:
        held_out = list(dev.documents if dev else [])
        if Path(settings.test_path).expanduser().is_file():
            held_out += read_corpus(settings.test_path, "test_path", encoding=encoding).documents
        teaching = Teaching.read(settings, held_out, encoding)
        if teaching.folder.resolve() == folder.resolve():
            raise TfmdError(f"{folder}: cannot be its own teacher; name another model")
    start = Start.read(settings.start_from) if settings.start_from else None
    if start and start.folder == folder.resolve():
        raise TfmdError(f"{folder}: is the model to start from; train into another folder")
    with claim_folder(folder):
        bert = find_bert(settings.bert_model) if settings.encoder == "bert" and not start else None
        if start:
            description = start.describe(_describe_data(settings, corpus, dev))
        else:
            description = describe_new_model(settings, corpus, dev, bert)
        description = teaching.describe(description) if teaching else description
        prepare_folder(folder, description, restart)
        log.info(
            "Training %s on %s with %s", folder, description.trained_on, description.embeddings
        )
        if lost := count_unreachable(corpus.documents, description.settings):
            log.warning(
                "%s: %d mentions cross a sentence boundary or are too wide, and are not learnt",
                corpus.path,
                lost,
            )
        return description, _fit(description, corpus, dev, start or bert, teaching, folder)


def _describe_data(settings: Settings, corpus: Corpus, dev: Corpus | None) -> Description:
    labels = {label for document in corpus.documents for label in document.labels}
    return Description(
        settings,
        labels=sorted(labels) if settings.use_labels else [],
        corpus=corpus.provenance,
        dev_corpus=dev.provenance if dev else None,
    )


def describe_new_model(
    settings: Settings, corpus: Corpus, dev: Corpus | None, bert: BertFiles | None
) -> Description:
    description = _describe_data(settings, corpus, dev)
    if bert:
        return replace(description, bert=bert.shape, wordpieces=bert.vocabulary)
    attends = settings.model_heads and settings.scorer == "ffnn"
    characters = {character for d in corpus.documents for character in "".join(d.tokens)}
    return replace(
        description,
        embedder=checked_embedder(settings, corpus.documents + (dev.documents if dev else [])),
        context_vectors=identify_vectors(settings.context_embeddings),
        head_vectors=identify_vectors(settings.head_embeddings) if attends else None,
        characters=sorted(characters) if settings.char_embedding_size else [],
    )


def checked_embedder(settings: Settings, documents: list[Document]) -> Embedder | None:
    if settings.embedder == "none":
        return None
    embedder = choose_embedder(settings.embedder, Path(settings.lm_path).expanduser(), documents)
    if settings.lm_size in (0, embedder.size) and settings.lm_layers in (0, embedder.layers):
        return embedder
    raise TfmdError(
        f"{embedder} has {embedder.layers} layers of size {embedder.size}, which lm_layers and "
        "lm_size contradict; set both to 0 to accept it"
    )


def _fit(
    description: Description,
    corpus: Corpus,
    dev: Corpus | None,
    pretrained: Start | BertFiles | None,
    teaching: Teaching | None,
    folder: Path,
) -> dict[str, Any]:
    from tfmd.nn.bert import load_pretrained
    from tfmd.nn.network import build_network, use_xla
    from tfmd.nn.training import Trainer, Validation

    settings = description.settings
    vectors = cached_vectors(description, settings.lm_path, settings.embedder)
    unlabelled = teaching.unlabelled if teaching else []
    documents = corpus.documents + unlabelled
    teacher = teaching.open(description, documents) if teaching else None
    contextual = vectors(documents + (dev.documents if dev else []))
    featurizer = make_featurizer(description, settings)
    network = build_network(description)
    if isinstance(pretrained, Start):
        pretrained.fill(network, description.labels)
    elif pretrained:
        load_pretrained(network.encoder.bert, pretrained)
    size = sum(weight.shape.num_elements() for weight in network.named_weights().values())
    log.info("%s parameters, on the %s", f"{size:,}", "GPU with XLA" if use_xla() else "CPU")

    validation = None
    if dev:
        annotator = make_annotator(network, description, featurizer, vectors)
        selection = Selection.choose(settings)
        gold = [d if settings.score_singletons else d.without_singletons() for d in dev.documents]

        def score() -> dict[str, float]:
            pairs = zip(gold, annotator.annotate(gold, selection), strict=True)
            counts = count_mentions(pairs, settings.use_labels)
            return {"recall": counts.recall, "precision": counts.precision, "f1": counts.f1}

        name = f"{dev.provenance} with {description.embeddings}"
        validation = Validation(score, selection.measure, name)
    batches = TrainingBatches(
        documents, description, featurizer, contextual, teacher, len(unlabelled)
    )
    trainer = Trainer(network, settings, batches, validation, folder, use_xla())
    trainer.run()
    return trainer.best

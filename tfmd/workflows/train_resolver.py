"""Trains a coreference resolver, or goes on with it."""

import logging
import shutil
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from tfmd.config import Experiment
from tfmd.corpora.bert_files import BertFiles, find_bert
from tfmd.document import Document
from tfmd.features.resolver_inputs import PassageBatches, genre_of
from tfmd.features.targets import count_unreachable
from tfmd.inference.linking import Linking, kept_spans, passage_featurizer
from tfmd.inference.loading import cached_vectors, holds_dali_md_model
from tfmd.inference.opening import ModelSource
from tfmd.inference.resolver import DETECTOR, SINGLETONS
from tfmd.inference.token_vectors import model_source
from tfmd.metrics.report import coreference_report
from tfmd.model_folder import CHECKPOINT, Description, ResolverDescription
from tfmd.settings import OWN, CorefSettings
from tfmd.workflows.data import Corpus
from tfmd.workflows.given_mentions import given_mentions
from tfmd.workflows.resolver_mentions import singleton_source, with_singleton_probabilities
from tfmd.workflows.run_folder import claim_folder, prepare_folder
from tfmd.workflows.train import describe_new_model

log = logging.getLogger(__name__)


def train_resolver_on(
    experiment: Experiment, corpus: Corpus, dev: Corpus | None, restart: bool, encoding: str | None
) -> tuple[Description, dict[str, Any]]:
    settings, folder = experiment.settings, experiment.folder
    assert isinstance(settings, CorefSettings)
    for part in filter(None, (corpus, dev)):
        part.require_chains()
    with claim_folder(folder):
        parts = {DETECTOR: model_source(settings.detector)} if settings.detector else {}
        parts |= {SINGLETONS: singleton_source(settings)} if settings.singletons else {}
        documents = corpus.documents + (dev.documents if dev else [])
        documents, mentions_from = given_mentions(documents, settings, encoding)
        singletons_from = None
        if settings.singleton_features:
            documents, singletons_from = with_singleton_probabilities(documents, settings, encoding)
        bert = find_bert(settings.bert_model) if settings.encoder == "bert" else None
        encoder = describe_new_model(settings, corpus, dev, bert)
        description = ResolverDescription(
            **{field.name: getattr(encoder, field.name) for field in fields(encoder)},
            mentions_from=mentions_from,
            singletons_from=singletons_from,
            genres=sorted({genre_of(document, settings) for document in corpus.documents} - {""}),
        )
        prepare_folder(folder, description, restart)
        for name, source in parts.items():
            _keep_copy(source, folder / name)
        log.info(
            "Training %s on %s with %s", folder, description.trained_on, description.embeddings
        )
        if settings.mention_source == OWN:
            linked = [document.without_singletons() for document in corpus.documents]
            if lost := count_unreachable(linked, settings):
                log.warning(
                    "%s: %d linked mentions are too wide or cross sentences", corpus.path, lost
                )
        return description, _fit(description, documents, len(corpus.documents), bert, folder)


def _keep_copy(model: ModelSource, place: Path) -> None:
    """So that the resolver's folder works wherever it is moved."""
    if model.folder == place.resolve():
        return
    if holds_dali_md_model(model.folder):
        log.warning("%s is dali-md's and is not copied, so this model cannot predict", model.folder)
        return
    staged = place.with_name(f".{place.name}.copying")
    shutil.rmtree(staged, ignore_errors=True)
    shutil.copytree(model.folder, staged, ignore=shutil.ignore_patterns(CHECKPOINT, "tensorboard"))
    shutil.rmtree(place, ignore_errors=True)
    staged.rename(place)


def _fit(
    description: ResolverDescription,
    documents: list[Document],
    training: int,
    bert: BertFiles | None,
    folder: Path,
) -> dict[str, Any]:
    """The first `training` documents are learnt, and the rest are the dev set."""
    from tfmd.nn.bert import load_pretrained
    from tfmd.nn.resolver import ResolverNetwork
    from tfmd.nn.training import Trainer, Validation

    assert isinstance(description.settings, CorefSettings)
    settings = replace(description.settings, singleton_filter="none")  # filters are not learnt
    contextual = cached_vectors(description, settings.lm_path, settings.embedder)(documents)
    featurizer = passage_featurizer(description, settings)
    network = ResolverNetwork(description)
    if bert:
        load_pretrained(network.encoder.bert, bert)
    size = sum(weight.shape.num_elements() for weight in network.named_weights().values())
    log.info("%s parameters", f"{size:,}")
    linking = Linking(network, featurizer, settings)

    def score() -> dict[str, float]:
        resolved, considered = [], []
        for index, given in enumerate(documents[training:], training):
            resolution = linking.resolve_cached(given, contextual, index)
            resolved.append((given, resolution.on(given)))
            considered.append((given, resolution))
        return {
            "conll_f1": coreference_report(resolved, singletons=False)["conll_f1"],
            "mention recall": kept_spans(considered).recall,
        }

    name = f"{description.dev_corpus} with {description.embeddings}"
    validation = Validation(score, "conll_f1", name) if documents[training:] else None
    batches = PassageBatches(documents[:training], settings, featurizer, contextual)
    trainer = Trainer(network, settings, batches, validation, folder, xla=False)
    trainer.run()
    return trainer.best

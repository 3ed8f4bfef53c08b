"""Trains a coreference resolver, or goes on with it."""

import logging
from dataclasses import replace
from typing import Any

from tfmd.corpora.bert_files import BertFiles, find_bert
from tfmd.detection.features import UNREACHABLE, count_unreachable
from tfmd.detection.train import describe_encoder
from tfmd.document import Document
from tfmd.metrics.report import coreference_report
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.resolvers.end_to_end.features import PassageBatches, genre_of
from tfmd.resolvers.end_to_end.linking import Linking
from tfmd.resolvers.end_to_end.settings import EndToEndDescription
from tfmd.resolvers.resolution import kept_spans
from tfmd.resolvers.upstream import inputs_for_training, keep_copies, upstream_models
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.options import RunOptions

log = logging.getLogger(__name__)


def train(run: TrainingRun) -> Trained:
    settings, corpus = run.experiment.settings, run.corpus
    for split in run.splits:
        split.require_chains()
    upstream = upstream_models(settings)
    documents, sources = inputs_for_training(run)
    bert = find_bert(settings.bert_model) if settings.encoder == "bert" else None
    description = EndToEndDescription(
        **vars(describe_encoder(run, bert)),
        **sources,
        genres=sorted({genre_of(document, settings) for document in corpus.documents} - {""}),
    )
    description = prepare_folder(run, description)
    keep_copies(upstream, run.experiment.folder)
    linked = [document.without_singletons() for document in corpus.documents]
    if settings.finds_mentions and (lost := count_unreachable(linked, settings)):
        log.warning("%s: %d linked mentions %s", corpus.path, lost, UNREACHABLE)
    return description, _fit(run, description, documents, bert)


def _fit(
    run: TrainingRun, description: Any, documents: list[Document], bert: BertFiles | None
) -> dict[str, Any]:
    """`documents` are the run's, with the mentions that the resolver is given."""
    from tfmd.nn.bert import load_pretrained
    from tfmd.nn.training import Trainer, Validation
    from tfmd.resolvers.end_to_end.network import ResolverNetwork

    settings = replace(description.settings, singleton_filter="none")  # filters are not learnt
    options, training = RunOptions.of(settings), len(run.corpus.documents)
    contextual = contextual_vectors(description, options)(documents)
    network = ResolverNetwork(description)
    if bert:
        load_pretrained(network.encoder.bert, bert)
    linking = Linking(network, description, options, settings)

    dev = list(enumerate(documents))[training:]

    def score() -> dict[str, float]:
        resolved = [(d, linking.resolve_cached(d, contextual, n)) for n, d in dev]
        pairs = [(given, resolution.on(given)) for given, resolution in resolved]
        f1 = coreference_report(pairs, singletons=False)["conll_f1"]
        return {"conll_f1": f1, "mention recall": kept_spans(resolved).recall}

    name = f"{description.dev_corpus} with {description.embeddings}"
    validation = Validation(score, "conll_f1", name) if run.dev else None
    batches = PassageBatches(documents[:training], settings, linking.featurizer, contextual)
    return Trainer(network, settings, batches, validation, run.experiment.folder).run()

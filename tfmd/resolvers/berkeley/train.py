"""Trains a Berkeley resolver. The last epoch's weights count, as in its makers' code."""

import logging
from dataclasses import replace
from typing import Any

from tfmd.io.progress import progress_bar
from tfmd.metrics.report import coreference_report
from tfmd.models.folder import WEIGHTS, read_notes, write_arrays
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.resolvers.berkeley.features import common_words, features_of
from tfmd.resolvers.berkeley.graph import build_graph
from tfmd.resolvers.berkeley.learning import Example, fit
from tfmd.resolvers.berkeley.predict import Ranker
from tfmd.resolvers.berkeley.settings import BerkeleyDescription
from tfmd.resolvers.parsed import Parsed, parse
from tfmd.resolvers.upstream import inputs_for_training, keep_copies, upstream_models

log = logging.getLogger(__name__)


def train(run: TrainingRun) -> Trained:
    settings, folder, split = run.experiment.settings, run.experiment.folder, run.corpus
    for corpus in run.splits:
        corpus.require_chains()
    upstream = upstream_models(settings)
    documents, sources = inputs_for_training(run)
    unfiltered = replace(settings, singleton_filter="none")  # filters are not learnt
    progress = progress_bar(documents, "Parsing", unit=" documents", delay=5)
    parsed = [parse(document, unfiltered, settings.corenlp_cache) for document in progress]
    training, dev = parsed[: len(split.documents)], parsed[len(split.documents) :]
    words = common_words(training, settings.common_word_count)
    examples, features = _examples(training, set(words), settings)
    description = BerkeleyDescription(settings, **sources, words=words, features=features)
    description = prepare_folder(run, description)
    keep_copies(upstream, folder)
    steps = settings.max_epochs * len(examples)
    if (folder / WEIGHTS).exists() and (kept := read_notes(folder / WEIGHTS))["step"] >= steps:
        log.info("Training had finished")
        return description, kept
    # With more epochs it starts again, and passes through the earlier weights on its way.
    weights = fit(examples, 1 + len(features), settings)
    ranker = Ranker(description, weights, settings)
    pairs = [(one.document, ranker(one).on(one.document)) for one in dev]
    scores = {"conll_f1": coreference_report(pairs, singletons=False)["conll_f1"]} if dev else {}
    kept = {"step": steps, "dev": scores}
    write_arrays(folder / WEIGHTS, {"weights": weights}, kept)
    return description, kept


def _examples(
    documents: list[Parsed], common: set[str], settings: Any
) -> tuple[list[Example], list[str]]:
    """Return the examples, and the names of their features in the order of the rows."""
    rows: dict[str, int] = {}
    examples = []
    for parsed in (parsed for parsed in documents if parsed.mentions):
        features = features_of(parsed, common, settings)
        graph = build_graph(features, lambda name: rows.setdefault(name, len(rows) + 1))
        chain_of = {span: n for n, chain in enumerate(parsed.document.chains) for span in chain}
        chains = [chain_of.get(m.span, -1 - n) for n, m in enumerate(parsed.mentions)]
        examples.append(Example.of(graph, chains, settings))
    return examples, list(rows)

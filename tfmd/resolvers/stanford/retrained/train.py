"""Trains the released resolver onward on the experiment's mentions, or goes on with that."""

from dataclasses import replace
from typing import Any

from tfmd.detection.stages.given_mentions import given_mentions
from tfmd.errors import TfmdError
from tfmd.io.progress import progress_bar
from tfmd.io.storage import value_digest
from tfmd.metrics.report import coreference_report
from tfmd.models.folder import Arrays
from tfmd.models.identities import Provenance
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.resolvers.resolution import chains_of
from tfmd.resolvers.stanford.retrained.batches import Example, RivalBatches
from tfmd.resolvers.stanford.retrained.features import THRESHOLD, inputs_of, released_weights
from tfmd.resolvers.stanford.retrained.ranking import best_antecedents, choices_of
from tfmd.resolvers.stanford.retrained.settings import ClarkDescription
from tfmd.resolvers.upstream import keep_copies, upstream_models
from tfmd.runtime.corenlp.jars import NAME

RELEASED = Provenance(f"the general neural model of {NAME}", value_digest(NAME))
THRESHOLDS = sorted((half / 2 for half in range(-12, 13)), key=abs)
"""To twice the margin on either side. Of two that score alike, the one nearer 0 is taken."""


def train(run: TrainingRun) -> Trained:
    # First, so that a light install is told so before CoreNLP has worked for minutes.
    from tfmd.resolvers.stanford.retrained.network import RankerNetwork

    settings, count = run.experiment.settings, len(run.corpus.documents)
    for corpus in run.splits:
        corpus.require_chains()
    upstream, start = upstream_models(settings), released_weights(settings.corenlp_cache)
    documents, mentions_from = given_mentions(run.documents, settings, run.encoding)
    description = ClarkDescription(settings, started_from=RELEASED, mentions_from=mentions_from)
    description = prepare_folder(run, description)
    keep_copies(upstream, run.experiment.folder)
    progress = progress_bar(documents, "Finding features", unit=" documents", delay=5)
    examples = [(document, inputs_of(document, settings.corenlp_cache)) for document in progress]
    training = [(document, inputs) for document, inputs in examples[:count] if len(inputs.pairs)]
    if not training:
        raise TfmdError(
            f"{run.corpus.path}: no document is given two mentions; set another mention_source"
        )
    return description, _fit(run, RankerNetwork(settings, start), training, examples[count:])


def _fit(
    run: TrainingRun, network: Any, training: list[Example], dev: list[Example]
) -> dict[str, Any]:
    from tfmd.nn.network import values_of
    from tfmd.nn.training import Trainer, Validation

    settings, weights = run.experiment.settings, network.named_weights()

    def score() -> dict[str, float]:
        threshold, f1 = best_threshold(dev, values_of(weights))
        weights[THRESHOLD].assign(threshold)  # so that it is stored with the weights that it suits
        return {"conll_f1": f1}

    validation = Validation(score, "conll_f1", str(run.dev.provenance)) if run.dev else None
    batches = RivalBatches(training, lambda: values_of(weights), settings.seed)
    return Trainer(network, settings, batches, validation, run.experiment.folder).run()


def best_threshold(dev: list[Example], weights: Arrays) -> tuple[float, float]:
    """Return it with its CoNLL F1."""
    scored = [(document, inputs.spans, choices_of(inputs, weights)) for document, inputs in dev]

    def f1(threshold: float) -> float:
        pairs = [
            (gold, replace(gold, clusters=chains_of(spans, best_antecedents(choices, threshold))))
            for gold, spans, choices in scored
        ]
        return float(coreference_report(pairs, singletons=False)["conll_f1"])

    return max(((threshold, f1(threshold)) for threshold in THRESHOLDS), key=lambda both: both[1])

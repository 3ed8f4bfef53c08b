"""Scores a coreference resolver on a corpus."""

from dataclasses import dataclass, replace
from typing import Any

from tfmd.config import Experiment
from tfmd.errors import TfmdError
from tfmd.inference.linking import Linking, kept_spans, load_resolver_network, passage_featurizer
from tfmd.inference.loading import cached_vectors, describe_model
from tfmd.metrics.mentions import Pair
from tfmd.metrics.report import coreference_report, score_report
from tfmd.model_folder import ResolverDescription
from tfmd.progress import progress_bar
from tfmd.settings import CorefSettings
from tfmd.workflows.data import read_scored
from tfmd.workflows.given_mentions import given_mentions
from tfmd.workflows.resolver_mentions import with_singleton_probabilities

# What may differ from training. All else is as the model's folder has it.
_AT_EVALUATION = (
    "mention_source source_mode source_ratio select_mentions top_span_ratio folds passage_words "
    "remembered_spans singleton_source singleton_filter filter_names likely_singleton_below "
    "embedder context_embeddings head_embeddings"
)


@dataclass(frozen=True)
class ResolverEvaluation:
    pairs: list[Pair]
    report: dict[str, Any]


def evaluate_resolver(
    experiment: Experiment,
    split: str = "test",
    data: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
) -> ResolverEvaluation:
    """Singletons are left out of gold, since the resolver predicts none."""
    now = experiment.settings
    description = describe_model(experiment.folder, now)
    if not isinstance(description, ResolverDescription):
        raise TfmdError(f"{experiment.folder}: holds no resolver; train it anew with --restart")
    corpus, cache_path = read_scored(now, split, data, encoding, strict)
    chosen = {key: getattr(now, key) for key in _AT_EVALUATION.split()}
    settings = replace(description.settings, lm_path=cache_path, **chosen)
    assert isinstance(settings, CorefSettings)
    given, origin = given_mentions(corpus.documents, settings, encoding)
    context = {
        "experiment": experiment.name,
        "trained_on": description.trained_on,
        "embeddings": description.embeddings,
        "corpus": str(corpus.provenance),
        "mentions_from": str(origin or settings.mention_source),
    }
    if settings.singletons:
        given, singletons_from = with_singleton_probabilities(given, settings, encoding)
        context["singletons_from"] = f"{singletons_from}; filter: {settings.singleton_filter}"
    vectors = cached_vectors(description, cache_path, settings.embedder)(given)
    network = load_resolver_network(experiment.folder, description)
    linking = Linking(network, passage_featurizer(description, settings), settings)
    progress = progress_bar(given, "Resolving", unit=" documents", delay=5)
    resolutions = [linking.resolve_cached(d, vectors, index) for index, d in enumerate(progress)]
    resolved = list(zip(corpus.documents, resolutions, strict=True))
    pairs = [(gold, resolution.on(gold)) for gold, resolution in resolved]
    report = score_report(pairs, singletons=False) | coreference_report(pairs, singletons=False)
    return ResolverEvaluation(pairs, report | context | {"kept": kept_spans(resolved).as_dict()})

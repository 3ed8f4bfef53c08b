"""Scores a singleton model on a corpus, as Haagsma (2016) does in section 3.2."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from tfmd.config import Experiment
from tfmd.features.singleton_inputs import context_positions, distinct_spans
from tfmd.inference.loading import cached_vectors, describe_model
from tfmd.inference.opening import ModelSource
from tfmd.inference.singletons import SingletonDetector
from tfmd.metrics.measures import MEASURES, decision_counts
from tfmd.metrics.mentions import Pair
from tfmd.metrics.significance import compare
from tfmd.metrics.singletons import Judged, singleton_report
from tfmd.settings import SingletonSettings
from tfmd.workflows.data import read_scored
from tfmd.workflows.given_mentions import given_mentions


@dataclass(frozen=True)
class SingletonEvaluation:
    pairs: list[Pair]
    judged: Judged
    report: dict[str, Any]


def evaluate_singletons(
    experiment: Experiment,
    split: str = "test",
    data: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
) -> SingletonEvaluation:
    """The mentions come from the experiment's `mention_source` as it now is."""
    settings = experiment.settings
    assert isinstance(settings, SingletonSettings)
    description = describe_model(experiment.folder, settings)
    corpus, cache_path = read_scored(settings, split, data, encoding, strict)
    corpus.require_chains()
    vectors = cached_vectors(description, cache_path, settings.embedder)
    moved = settings.embedder, settings.context_embeddings.path or "auto"
    source = ModelSource(experiment.folder, description, "keras", *moved)
    model = SingletonDetector(source, vectors, settings.token_model)
    vectors(corpus.documents)  # whatever is missing is computed in one go
    given, origin = given_mentions(
        corpus.documents, replace(settings, lm_path=cache_path), encoding
    )
    pairs = list(zip(corpus.documents, model.pipe(given), strict=True))
    judged, threshold = Judged.of(pairs), settings.singleton_threshold
    report = singleton_report(judged, threshold) | {
        "against_baseline": _against_baseline(pairs, threshold),
        "experiment": experiment.name,
        "trained_on": description.trained_on,
        "embeddings": description.embeddings,
        "corpus": str(corpus.provenance),
        "mentions_from": str(origin or "gold"),
    }
    if description.context_vectors:
        report["unknown_words"] = {
            place: {
                "with": judged.decisions(threshold, unknown).as_dict(),
                "without": judged.decisions(threshold, ~unknown).as_dict(),
            }
            for place, unknown in _unknown_words(model, pairs).items()
        }
    return SingletonEvaluation(pairs, judged, report)


def _against_baseline(pairs: list[Pair], threshold: float) -> dict[str, Any]:
    documents = [Judged.of([pair]) for pair in pairs]
    ours = np.array([decision_counts(judged.decisions(threshold)) for judged in documents])
    baseline = np.array([decision_counts(judged.baseline) for judged in documents])
    return asdict(compare(ours, baseline, MEASURES["singleton_accuracy"].score))


def _unknown_words(model: SingletonDetector, pairs: list[Pair]) -> dict[str, Any]:
    """For each mention, whether a word without a vector is in it, and among its context words."""
    documents = [predicted for _, predicted in pairs]
    inside, around = [], []
    for document, ids in zip(documents, model.words(documents).ids, strict=True):
        spans = distinct_spans(document)
        inside += [not ids[start : end + 1].all() for start, end in spans]
        places = np.clip(context_positions(spans, model.settings.context_words), -1, len(ids))
        around += (np.append(ids, 1)[places] == 0).any(axis=1).tolist()
    return {"mention": np.array(inside, bool), "context": np.array(around, bool)}

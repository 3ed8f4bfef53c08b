"""Scores a singleton model on a corpus, as Haagsma (2016) does in section 3.2."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from tfmd.corpora.reading import Corpus
from tfmd.detection.stages.given_mentions import given_mentions
from tfmd.document import Document
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.metrics.measures import MEASURES, decision_counts
from tfmd.metrics.mentions import Pair
from tfmd.metrics.significance import compare
from tfmd.metrics.singletons import Judged, singleton_report
from tfmd.models.names import BUNDLED_MODELS
from tfmd.runtime.stored import StoredModel
from tfmd.settings.experiments import experiment_from
from tfmd.singletons.curves import draw_curves
from tfmd.singletons.features import context_positions, distinct_spans
from tfmd.singletons.given_probabilities import score_corpus
from tfmd.singletons.predict import SingletonDetector
from tfmd.singletons.settings import SingletonSettings


def evaluate(
    model: StoredModel, settings: SingletonSettings, corpus: Corpus, request: Request
) -> Evaluation:
    """The mentions come from the experiment's `mention_source` as it now is."""
    corpus.require_chains()
    asked = [] if request.threshold is None else [f"singleton_threshold={request.threshold}"]
    threshold = experiment_from("", settings, asked).settings.singleton_threshold
    if model.description.settings.token_model not in BUNDLED_MODELS:  # a folder may have moved
        model = model.with_settings(settings)
    given, origin = given_mentions(corpus.documents, settings, request.encoding)
    predictions = score_corpus(model, given)
    pairs = list(zip(corpus.documents, predictions, strict=True))
    judged = Judged.of(pairs, settings.language)
    report = singleton_report(judged, threshold)
    report["against_baseline"] = _against_baseline(pairs, threshold, settings.language)
    report["mentions_from"] = str(origin or "gold")
    if model.description.context_vectors:
        report["unknown_words"] = {
            place: {
                "with": judged.decisions(threshold, unknown).as_dict(),
                "without": judged.decisions(threshold, ~unknown).as_dict(),
            }
            for place, unknown in _unknown_words(SingletonDetector(model), predictions).items()
        }
    return Evaluation(report, pairs, predictions, partial(draw_curves, judged))


def _against_baseline(pairs: list[Pair], threshold: float, language: str) -> dict[str, Any]:
    documents = [Judged.of([pair], language) for pair in pairs]
    ours = np.array([decision_counts(judged.decisions(threshold)) for judged in documents])
    baseline = np.array([decision_counts(judged.baseline) for judged in documents])
    return asdict(compare(ours, baseline, MEASURES["singleton_accuracy"].score))


def _unknown_words(model: SingletonDetector, documents: list[Document]) -> dict[str, Any]:
    """For each mention, whether a word without a vector is in it, and among its context words."""
    inside, around = [], []
    for document, ids in zip(documents, model.words(documents).ids, strict=True):
        spans = distinct_spans(document)
        inside += [not ids[start : end + 1].all() for start, end in spans]
        places = np.clip(context_positions(spans, model.settings.context_words), -1, len(ids))
        around += (np.append(ids, 1)[places] == 0).any(axis=1).tolist()
    return {"mention": np.array(inside, bool), "context": np.array(around, bool)}

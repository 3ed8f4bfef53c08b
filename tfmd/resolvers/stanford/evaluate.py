"""Scores one of CoreNLP's systems on a corpus."""

from tfmd.corpora.reading import Corpus
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.metrics.report import score_report
from tfmd.resolvers.parsed import evaluate_parsed
from tfmd.resolvers.stanford.predict import open_system
from tfmd.resolvers.stanford.settings import StanfordSettings
from tfmd.runtime.stored import StoredModel


def evaluate(
    model: StoredModel, settings: StanfordSettings, corpus: Corpus, request: Request
) -> Evaluation:
    """The rules alone are scored as a detector is."""
    found = evaluate_parsed(open_system, model, settings, corpus, request)
    if settings.corenlp_system != "mentions":
        return found
    report = score_report(found.pairs, singletons=not request.no_singletons)
    sources = {key: value for key, value in found.report.items() if key.endswith("_from")}
    return Evaluation(report | sources, found.pairs, found.predictions)

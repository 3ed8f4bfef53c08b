"""Scores a detector on a corpus."""

import logging
from functools import partial

from tfmd.corpora.reading import Corpus
from tfmd.detection.averaging import averaged_scores, partners_of
from tfmd.detection.candidates import SpanScoring
from tfmd.detection.curves import draw_curves
from tfmd.detection.decoding import Selection, decode
from tfmd.detection.features import UNREACHABLE, count_unreachable
from tfmd.detection.settings import DetectionSettings
from tfmd.io.progress import progress_bar
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.metrics.mentions import Counts, Pair, count_mentions
from tfmd.metrics.report import score_report, with_gold, without_gold_singletons
from tfmd.runtime.scoring import open_runner
from tfmd.runtime.stored import StoredModel

log = logging.getLogger(__name__)


def evaluate(
    model: StoredModel, settings: DetectionSettings, corpus: Corpus, request: Request
) -> Evaluation:
    """Labels are scored where both the model and the corpus have them."""
    selection = Selection.choose(settings, request.mode, request.ratio, request.threshold)
    singletons = settings.score_singletons and not request.no_singletons
    documents, labels = corpus.documents, model.description.labels
    labelled = bool(labels) and any(document.labels for document in documents)
    partners = partners_of(model, settings.averaged_with)
    runners = list(map(open_runner, [model.with_settings(settings), *partners]))
    for runner in runners:
        runner.vectors_for(documents)  # whatever is missing is computed in one go
    if lost := count_unreachable(documents, settings):
        log.warning("%s: %d gold mentions %s, and count as missed", corpus.path, lost, UNREACHABLE)
    scoring = (
        averaged_scores(runners, documents)
        if partners
        else SpanScoring(runners[0]).whole(documents)
    )
    scored = list(progress_bar(scoring, "Scoring", len(documents), unit=" documents", delay=5))

    def pairs_at(chosen: Selection) -> list[Pair]:
        pairs = [(d, decode(d, spans, chosen, labels).with_input_clusters()) for d, spans in scored]
        return pairs if singletons else without_gold_singletons(pairs)

    def counts_at(chosen: Selection) -> Counts:
        return count_mentions(pairs_at(chosen), labelled)

    pairs = pairs_at(selection)
    report = score_report(pairs, labelled, singletons, request.breakdown)
    report["selection"] = str(selection)
    if partners:
        report["averaged_with"] = ", ".join(partner.full_name for partner in partners)
    return Evaluation(report, pairs, with_gold(pairs), partial(draw_curves, counts_at))

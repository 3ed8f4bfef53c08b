"""Scores a ranker of speakers, with its detector and linker, on whole books."""

from tfmd.corpora.reading import Corpus
from tfmd.linker.scenes import scenes_of
from tfmd.linker.speakers.assign import with_voices
from tfmd.linker.speakers.ranker import Ranker
from tfmd.linker.speakers.settings import SpeakerSettings
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.metrics.voices import voices_report
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.tasks import MENTIONS


def evaluate(
    model: StoredModel, settings: SpeakerSettings, corpus: Corpus, request: Request
) -> Evaluation:
    corpus.require_speakers()
    ranker = Ranker.of(model.with_settings(settings))
    detector = find_model(settings.token_model, model.options).require(MENTIONS)
    found = [with_voices(*pair, ranker) for pair in scenes_of(detector, corpus.documents)]
    pairs = list(zip(corpus.documents, found, strict=True))
    return Evaluation(
        {"mentions_from": detector.identity.name} | voices_report(pairs), pairs, found
    )

"""The mentions that a later model is given: a corpus's own, a detector's, or CoreNLP's."""

from collections.abc import Sequence
from dataclasses import replace

from tfmd.detection.candidates import find_mentions
from tfmd.detection.decoding import Selection
from tfmd.detection.folds import run_held_out
from tfmd.detection.settings import RULES, GivenMentionSettings
from tfmd.detection.stages.rule_mentions import RULES_IDENTITY, RuleMentions
from tfmd.document import Document
from tfmd.io.progress import progress_bar
from tfmd.models.identities import Provenance
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import open_runner
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.tasks import MENTIONS


def given_selection(detector: StoredModel, settings: GivenMentionSettings) -> Selection:
    ratio = settings.source_ratio or None
    return Selection.choose(detector.description.settings, settings.source_mode, ratio)


def given_mentions(
    documents: Sequence[Document], settings: GivenMentionSettings, encoding: str | None = None
) -> tuple[list[Document], Provenance | None]:
    """Return the documents with those mentions and their own clusters, and whose they are."""
    if settings.mention_source == RULES:
        ruled = RuleMentions(settings.corenlp_cache).pipe(documents)
        shown = progress_bar(ruled, "Parsing", len(documents), unit=" documents", delay=5)
        return list(shown), RULES_IDENTITY
    if not settings.detector:
        return list(documents), None
    detector = find_model(settings.detector, RunOptions.of(settings)).require(MENTIONS)
    selection = given_selection(detector, settings)

    def run(model: StoredModel, share: list[Document]) -> list[Document]:
        runner = open_runner(model)
        runner.vectors_for(share)  # whatever is missing is computed in one go
        found = find_mentions(runner, share, selection)
        return list(progress_bar(found, "Finding mentions", len(share), unit=" documents", delay=5))

    found, how = run_held_out(detector, documents, settings.folds, run, encoding)
    return found, replace(detector.identity, name=f"{detector.identity.name}, {selection}, {how}")

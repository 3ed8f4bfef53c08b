"""The mentions that a singleton model or a resolver is given: a corpus's own, or a detector's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfmd.corpora.provenance import Provenance
from tfmd.decoding import Selection
from tfmd.document import Document
from tfmd.inference import loading
from tfmd.inference.detector import Detector
from tfmd.inference.opening import ModelSource
from tfmd.inference.resolver import source_selection
from tfmd.inference.token_vectors import identity_of, model_source
from tfmd.progress import progress_bar
from tfmd.settings import DownstreamSettings
from tfmd.workflows.folds import run_held_out
from tfmd.workflows.train import train_on


def given_mentions(
    documents: Sequence[Document], settings: DownstreamSettings, encoding: str | None = None
) -> tuple[list[Document], Provenance | None]:
    """Return the documents with those mentions and their own clusters, and whose they are."""
    if not settings.detector:
        return list(documents), None
    detector = model_source(settings.detector, settings.embedder)
    loading.require_detector(detector.folder, detector.description)
    selection = source_selection(detector, settings)

    def run(folder: Path, own: list[Document]) -> list[Document]:
        return detect(replace(detector, folder=folder), own, selection, settings)

    found, how = run_held_out(detector, documents, settings.folds, train_on, run, encoding)
    identity = identity_of(detector)
    return found, replace(identity, name=f"{identity.name}, {selection}, {how}")


def detect(
    detector: ModelSource,
    documents: list[Document],
    selection: Selection,
    settings: DownstreamSettings,
) -> list[Document]:
    """As `evaluate` does it, through the feature cache."""
    if detector.runtime != "keras":
        found = Detector(detector, selection).pipe(documents)
    else:
        description = loading.describe_model(detector.folder, detector.description.settings)
        vectors = loading.cached_vectors(description, settings.lm_path, settings.embedder)
        vectors(documents)
        network = loading.load_network(detector.folder, description)
        featurizer = loading.make_featurizer(description, settings)
        annotator = loading.make_annotator(network, description, featurizer, vectors)
        found = annotator.annotate(documents, selection)
    return list(progress_bar(found, "Finding mentions", len(documents), unit=" documents", delay=5))

"""The mentions that a resolver is given, with their singleton probabilities where it uses those."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfmd.corpora.provenance import Provenance
from tfmd.document import Document
from tfmd.inference.loading import cached_vectors
from tfmd.inference.opening import ModelSource
from tfmd.inference.singletons import BUNDLED_SINGLETONS, SingletonDetector
from tfmd.inference.token_vectors import identity_of
from tfmd.settings import CorefSettings
from tfmd.workflows.folds import run_held_out
from tfmd.workflows.train_singletons import train_singletons_on


def singleton_source(settings: CorefSettings) -> ModelSource:
    place = settings.singleton_source
    return ModelSource.of(BUNDLED_SINGLETONS if place == "bundled" else Path(place))


def with_singleton_probabilities(
    documents: Sequence[Document], settings: CorefSettings, encoding: str | None = None
) -> tuple[list[Document], Provenance]:
    """Return the documents, and whose probabilities they have."""

    def run(folder: Path, own: list[Document]) -> list[Document]:
        source = ModelSource.of(folder, settings.embedder)
        vectors = cached_vectors(source.description, settings.lm_path, settings.embedder)
        model = SingletonDetector(source, vectors)
        vectors(own)
        return list(model.pipe(own))

    model = singleton_source(settings)
    SingletonDetector(model)  # refuses any other kind before a copy is trained
    scored, how = run_held_out(model, documents, settings.folds, train_singletons_on, run, encoding)
    identity = identity_of(model)
    return scored, replace(identity, name=f"{identity.name}, {how}")

"""The singleton probabilities that a resolver is given, in training and in evaluation."""

from dataclasses import replace

from tfmd.detection.folds import run_held_out
from tfmd.detection.settings import GivenMentionSettings
from tfmd.document import Document
from tfmd.models.identities import Provenance
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.stored import StoredModel
from tfmd.singletons.predict import SingletonDetector


def score_corpus(model: StoredModel, documents: list[Document]) -> list[Document]:
    """Through the feature cache, which first gets all that it lacks."""
    vectors = contextual_vectors(model.description, model.options)
    vectors(documents)
    return list(SingletonDetector(model, cached=vectors).pipe(documents))


def given_probabilities(
    model: StoredModel,
    documents: list[Document],
    settings: GivenMentionSettings,
    encoding: str | None,
) -> tuple[list[Document], Provenance]:
    """Return the documents with probabilities, and whose they are."""
    scored, how = run_held_out(model, documents, settings.folds, score_corpus, encoding)
    return scored, replace(model.identity, name=f"{model.identity.name}, {how}")

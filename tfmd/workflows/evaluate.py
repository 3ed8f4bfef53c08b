"""Scores an experiment's model on a corpus."""

import logging
from dataclasses import dataclass

from tfmd.config import Experiment
from tfmd.decoding import Candidates, Selection
from tfmd.features.targets import count_unreachable
from tfmd.inference.annotator import Annotator
from tfmd.inference.loading import (
    cached_vectors,
    describe_model,
    load_network,
    make_annotator,
    make_featurizer,
)
from tfmd.metrics.mentions import Pair
from tfmd.progress import progress_bar
from tfmd.workflows.data import Corpus, read_scored

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """A corpus with all its spans scored, so that any selection costs only decoding."""

    annotator: Annotator
    corpus: Corpus
    candidates: list[Candidates]

    @property
    def labelled(self) -> bool:
        """Labels are scored where both the model and the corpus have them."""
        has_labels = any(document.labels for document in self.corpus.documents)
        return has_labels and bool(self.annotator.description.labels)

    @property
    def context(self) -> dict[str, str]:
        """What must stand beside any of its scores."""
        description = self.annotator.description
        return {
            "trained_on": description.trained_on,
            "embeddings": description.embeddings,
            "corpus": str(self.corpus.provenance),
        }

    def pairs(self, selection: Selection) -> list[Pair]:
        return [
            (document, self.annotator.decode(document, candidates, selection))
            for document, candidates in zip(self.corpus.documents, self.candidates, strict=True)
        ]


def evaluate(
    experiment: Experiment,
    split: str = "test",
    data: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
) -> Evaluation:
    """Run the model on `data`, or else on the experiment's `dev` or `test` split."""
    settings = experiment.settings
    description = describe_model(experiment.folder, settings)
    corpus, cache_path = read_scored(settings, split, data, encoding, strict)
    vectors = cached_vectors(description, cache_path, settings.embedder)
    featurizer = make_featurizer(description, settings)
    network = load_network(experiment.folder, description)
    vectors(corpus.documents)  # whatever is missing is computed in one go
    if lost := count_unreachable(corpus.documents, description.settings):
        log.warning(
            "%s: %d gold mentions cross a sentence boundary or are too wide, and count as missed",
            corpus.path,
            lost,
        )
    annotator = make_annotator(network, description, featurizer, vectors)
    scored = annotator.candidates(corpus.documents)
    progress = progress_bar(scored, "Scoring", len(corpus.documents), unit=" documents", delay=5)
    return Evaluation(annotator, corpus, [candidates for _, candidates in progress])

"""Scores a coreference resolver on a corpus."""

from tfmd.corpora.reading import Corpus
from tfmd.io.progress import progress_bar
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.resolvers.end_to_end.linking import Linking
from tfmd.resolvers.end_to_end.settings import EndToEndSettings
from tfmd.resolvers.resolution import scored
from tfmd.resolvers.upstream import inputs_for_scoring
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.scoring import load_network
from tfmd.runtime.stored import StoredModel


def evaluate(
    model: StoredModel, settings: EndToEndSettings, corpus: Corpus, request: Request
) -> Evaluation:
    given, context = inputs_for_scoring(corpus.documents, settings, model.options, request.encoding)
    vectors = contextual_vectors(model.description, model.options)(given)
    linking = Linking(load_network(model), model.description, model.options, settings)
    progress = progress_bar(given, "Resolving", unit=" documents", delay=5)
    resolutions = [linking.resolve_cached(d, vectors, index) for index, d in enumerate(progress)]
    return scored(corpus, resolutions, context)

"""The stage that runs a retrained resolver. It needs CoreNLP, and no TensorFlow."""

from functools import partial
from pathlib import Path

from tfmd.document import Document
from tfmd.models.folder import WEIGHTS, read_arrays
from tfmd.models.validation import damaged
from tfmd.resolvers.parsed import ParsedResolver, Resolve, parse
from tfmd.resolvers.resolution import Resolution, chains_of
from tfmd.resolvers.stanford.retrained.features import THRESHOLD, inputs_of
from tfmd.resolvers.stanford.retrained.ranking import best_antecedents, choices_of
from tfmd.resolvers.stanford.retrained.settings import ClarkSettings
from tfmd.runtime.stored import StoredModel


def open_ranker(model: StoredModel, settings: ClarkSettings, cache: Path | None) -> Resolve:
    weights = read_arrays(model.folder / WEIGHTS)
    if THRESHOLD not in weights:
        raise damaged(model.folder / WEIGHTS, "it does not fit model.json", "copy the model again")

    def resolve(document: Document) -> Resolution:
        if settings.singletons:  # a filter must know the names
            document = document.with_mentions(parse(document, settings, cache).mentions)
        inputs = inputs_of(document, cache)
        antecedents = best_antecedents(choices_of(inputs, weights), float(weights[THRESHOLD]))
        return Resolution(chains_of(inputs.spans, antecedents), document.mentions)

    return resolve


first_stage = partial(ParsedResolver, open_ranker)

"""The stage that gives each mention its best antecedent, or none."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.models.folder import WEIGHTS, read_arrays
from tfmd.models.validation import damaged
from tfmd.resolvers.berkeley.features import features_of
from tfmd.resolvers.berkeley.graph import NO_FEATURE, SLOTS, build_graph
from tfmd.resolvers.berkeley.settings import BerkeleySettings
from tfmd.resolvers.parsed import Parsed, ParsedResolver, Resolve, parse
from tfmd.resolvers.resolution import Resolution, chains_of
from tfmd.runtime.stored import StoredModel


class Ranker:
    def __init__(self, description: Any, weights: NDArray[Any], settings: BerkeleySettings) -> None:
        self._settings, self._weights = settings, weights.ravel()
        self._common = set(description.words)
        self._rows = {name: row for row, name in enumerate(description.features, 1)}

    def __call__(self, parsed: Parsed) -> Resolution:
        if not parsed.mentions:
            return Resolution([], [])
        features = features_of(parsed, self._common, self._settings)
        graph = build_graph(features, lambda name: self._rows.get(name, NO_FEATURE))
        runs = np.split(graph.scores(self._weights[graph.used]), graph.firsts[1:])
        doubtful = np.array([mention.span in parsed.doubtful for mention in parsed.mentions])
        antecedents = []
        for index, scores in enumerate(runs):
            scores[:-1][doubtful[:index] & doubtful[index]] = -np.inf
            # Of equals, a new chain wins, or else the nearest.
            antecedents.append(index - int(scores[::-1].argmax()))
        spans = [mention.span for mention in parsed.mentions]
        return Resolution(chains_of(spans, antecedents), parsed.mentions)


def open_ranker(model: StoredModel, settings: BerkeleySettings, cache: Path | None) -> Resolve:
    description: Any = model.description
    weights = read_arrays(model.folder / WEIGHTS).get("weights", np.zeros(0))
    if weights.shape != (1 + len(description.features), SLOTS):
        raise damaged(model.folder / WEIGHTS, "it does not fit model.json", "copy the model again")
    ranker = Ranker(description, weights, settings)
    return lambda document: ranker(parse(document, settings, cache))


first_stage = partial(ParsedResolver, open_ranker)

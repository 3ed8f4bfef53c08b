"""The stage that gives each mention its best antecedent, or none."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Span
from tfmd.models.folder import WEIGHTS, read_arrays
from tfmd.models.validation import damaged
from tfmd.resolvers.berkeley.features import features_of
from tfmd.resolvers.berkeley.graph import NO_FEATURE, SLOTS, build_graph
from tfmd.resolvers.berkeley.settings import BerkeleySettings
from tfmd.resolvers.parsed import Parsed, ParsedResolver, Resolve, parse
from tfmd.resolvers.resolution import Resolution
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
        chains: list[list[Span]] = []  # one for each mention, which those of a chain share
        for index, (mention, scores) in enumerate(zip(parsed.mentions, runs, strict=True)):
            scores[:-1][doubtful[:index] & doubtful[index]] = -np.inf
            best = index - int(scores[::-1].argmax())  # of equals, a new chain or else the nearest
            chains.append(chains[best] if best < index else [])
            chains[-1].append(mention.span)
        distinct = {chain[0]: chain for chain in chains if len(chain) > 1}
        return Resolution(sorted(map(sorted, distinct.values())), parsed.mentions)


def open_ranker(model: StoredModel, settings: BerkeleySettings, cache: Path | None) -> Resolve:
    description: Any = model.description
    weights = read_arrays(model.folder / WEIGHTS).get("weights", np.zeros(0))
    if weights.shape != (1 + len(description.features), SLOTS):
        raise damaged(model.folder / WEIGHTS, "it does not fit model.json", "copy the model again")
    ranker = Ranker(description, weights, settings)
    return lambda document: ranker(parse(document, settings, cache))


first_stage = partial(ParsedResolver, open_ranker)

"""Runs a resolver over a document, a passage at a time, and gathers the links into chains."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmd.document import Document, Mention, Span
from tfmd.features.inputs import ContextualVectors
from tfmd.models.folder import Arrays
from tfmd.resolvers.end_to_end.features import END, PRONOUN, START, PassageFeaturizer, doubtful
from tfmd.resolvers.end_to_end.passages import Passage, Passages, shifted
from tfmd.resolvers.end_to_end.settings import EndToEndSettings
from tfmd.resolvers.resolution import Resolution
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import make_featurizer

if TYPE_CHECKING:
    from tfmd.resolvers.end_to_end.network import ResolverNetwork


class Linking:
    def __init__(
        self,
        network: "ResolverNetwork",
        description: Any,
        options: RunOptions,
        settings: EndToEndSettings,
    ) -> None:
        from tfmd.resolvers.end_to_end.network import ResolverFunctions

        self._functions = ResolverFunctions(network, settings.finds_mentions)
        featurizer = make_featurizer(description, options)
        self.featurizer = PassageFeaturizer(featurizer, description, settings)
        self._settings = settings

    def resolve_cached(
        self, document: Document, vectors: ContextualVectors | None, index: int
    ) -> Resolution:
        """`vectors` know the whole document, by `index`."""
        passages = Passages(document, self._settings.passage_words)
        return self.resolve((passage, passage.view_of(vectors, index)) for passage in passages)

    def resolve(self, passages: Iterable[tuple[Passage, ContextualVectors | None]]) -> Resolution:
        """A passage's spans may link to a bounded number of remembered ones from before it."""
        considered: list[Mention] = []
        chain_of: list[int] = []  # for each of those, the index of its chain's first
        remembered: list[int] = []
        memory: Arrays = {}
        for passage, vectors in passages:
            passage = self._filtered(passage)
            inputs = self.featurizer.arrays(passage, vectors)
            if not min(inputs["room"], len(inputs["candidates"])):
                continue
            spans = self._functions.spans(inputs)
            given = (shifted(mention, passage.offset) for mention in passage.document.mentions)
            known = {m.span: m for m in given if not self._settings.finds_mentions}
            new = spans["facts"][:, [START, END]].tolist()
            considered += [known.get((start, end)) or Mention(start, end) for start, end in new]
            memory = {k: np.concatenate([memory[k], v]) if memory else v for k, v in spans.items()}
            indices = remembered + list(range(len(chain_of), len(considered)))
            antecedents = self._functions.link(memory, inputs["genre"])[len(remembered) :]
            for antecedent in antecedents.tolist():
                chain_of.append(chain_of[indices[antecedent]] if antecedent >= 0 else len(chain_of))
            kept = _worth_remembering(
                [chain_of[index] for index in indices],
                memory["facts"][:, PRONOUN].tolist(),
                self._settings.remembered_spans,
            )
            remembered = [indices[place] for place in kept]
            memory = {name: values[kept] for name, values in memory.items()}
        members: dict[int, list[Span]] = {}
        for chain, mention in zip(chain_of, considered, strict=True):
            members.setdefault(chain, []).append(mention.span)
        return Resolution([spans for spans in members.values() if len(spans) > 1], considered)

    def _filtered(self, passage: Passage) -> Passage:
        if self._settings.singleton_filter != "mentions":
            return passage
        document = passage.document
        likely = (not flag for flag in doubtful(document, self._settings))
        kept = list(compress(document.mentions, likely))
        return replace(passage, document=replace(document, mentions=kept))


def _worth_remembering(chains: list[int], pronouns: list[int], room: int) -> list[int]:
    """The latest spans, and in up to half the room each chain's first and last non-pronoun."""
    ends: dict[int, list[int]] = {}
    sizes = np.unique(chains, return_counts=True)
    linked = set(sizes[0][sizes[1] > 1].tolist())
    for place, (chain, pronoun) in enumerate(zip(chains, pronouns, strict=True)):
        if chain in linked and not pronoun:
            ends.setdefault(chain, [place, place])[1] = place
    latest_first = sorted(ends.values(), key=lambda both: -both[1])
    kept = {place for both in latest_first[: room // 4] for place in both}
    for place in reversed(range(len(chains))):
        if len(kept) < room:
            kept.add(place)
    return sorted(kept)

"""Gold mentions as the classes that a network learns, and the training batches that carry them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.links.arrays import LinkSource, link_arrays
from tfmd.detection.links.taught import gold_links
from tfmd.detection.settings import DetectionSettings
from tfmd.document import Document, Mention
from tfmd.features.batching import by_document, by_length, from_step, prefetched
from tfmd.features.inputs import ContextualVectors, Featurizer, Vectors, pad_rows
from tfmd.features.rows import Row, make_rows
from tfmd.features.visible import VisibleTokens, VisibleVectors
from tfmd.models.description import Description
from tfmd.models.folder import Arrays

UNREACHABLE = "cross a sentence boundary, are too wide, or start or end on a hidden token"
_CASES = (str.lower, str.upper, str.capitalize)
_CASE_SHARES = (0.7, 0.22, 0.08)


def _reachable(row: Row, document: Document, max_width: int) -> list[Mention]:
    """The gold mentions among a row's candidates. A document's mentions are ordered by start."""
    first, stop = (
        bisect_left(document.mentions, token, key=lambda mention: mention.start)
        for token in (row.offset, row.offset + len(row.tokens))
    )
    return [
        mention
        for mention in document.mentions[first:stop]
        if row.holds(*mention.span) and not 0 < max_width <= mention.end - mention.start
    ]


def count_unreachable(documents: Sequence[Document], settings: DetectionSettings) -> int:
    """Count the gold spans that are no candidates."""
    visible = [VisibleTokens(document).document for document in documents]
    reachable = sum(
        len({m.span for m in _reachable(row, visible[row.document], settings.max_span_width)})
        for row in make_rows(visible, settings.max_sentence_tokens)
    )
    return sum(len({m.span for m in document.mentions}) for document in documents) - reachable


class TrainingBatches:
    """An endless, seeded sequence of batches that can be entered at any step."""

    def __init__(
        self,
        documents: Sequence[Document],
        description: Description[DetectionSettings],
        featurizer: Featurizer,
        contextual: ContextualVectors | None,
        links: Sequence[Sequence[LinkSource]] = (),
    ) -> None:
        """With a teacher, each mention's `score` is its weight as a target.

        `links` are by document, and are otherwise the documents' own chains.
        """
        visible = list(map(VisibleTokens, documents))
        self._links = []
        if description.settings.link_weight:
            links = links or list(map(_own_chains, documents))
            self._links = [
                [source.on_visible(tokens.places) for source in own]
                for own, tokens in zip(links, visible, strict=True)
            ]
        self._documents = [tokens.document for tokens in visible]
        self._settings = description.settings
        self._featurizer = featurizer
        self._contextual = VisibleVectors(contextual, visible)
        self._classes = {label: index for index, label in enumerate(description.labels, 1)}
        sizes = self._settings.max_sentence_tokens, self._settings.window_tokens
        self._rows = make_rows(self._documents, *sizes)
        self._costs = [featurizer.cost(row) for row in self._rows]
        self.per_epoch = len(self.epoch(0))

    def starting_at(self, step: int) -> Iterator[Arrays]:
        return prefetched(self.arrays, from_step(self.epoch, self.per_epoch, step))

    def epoch(self, number: int) -> list[list[Row]]:
        rng = np.random.default_rng([self._settings.seed, number])
        if self._settings.batching == "document":
            batches = by_document(self._rows, self._settings.max_training_sentences, rng)
        else:
            batches = by_length(self._rows, self._costs, self._settings.batch_words, rng)
        if share := self._settings.recased_share:
            return [[_recased(r, rng) if rng.random() < share else r for r in b] for b in batches]
        return batches

    def arrays(self, rows: list[Row]) -> Arrays:
        """The inputs with `targets`, `[rows, spans]`: 0 is no mention, and -1 no candidate.

        With a teacher, `soft_targets` are probabilities, `[rows, spans, classes]`.
        """
        batch = self._featurizer.batch(rows, self._contextual)
        spans = batch.inputs["spans"]
        width = 1 + int(spans[:, 1].max())
        ordered = (spans[:, 0] * width + spans[:, 1]).tolist()
        targets = pad_rows(batch.candidates, len(batch.inputs["lengths"])).astype(np.int32) - 1
        places, weights = [], []
        for index, row in enumerate(rows):
            gold = _reachable(row, self._documents[row.document], self._settings.max_span_width)
            for mention in reversed(gold):  # of two labels on one span, the first is learnt
                start, end = mention.start - row.offset, mention.end - row.offset
                span = bisect_left(ordered, start * width + end)
                targets[index, span] = kind = self._classes.get(mention.label or "", 1)
                places.append((index, span, kind))
                weights.append(mention.score)
        arrays = batch.inputs | {"targets": targets}
        if self._settings.teacher:
            arrays["soft_targets"] = self._soft(targets.shape, np.reshape(places, (-1, 3)), weights)
        return arrays | (link_arrays(rows, self._links) if self._links else {})

    def _soft(self, shape: tuple[int, ...], places: NDArray[Any], weights: list[Any]) -> Vectors:
        soft = np.zeros((*shape, 1 + max(1, len(self._classes))), np.float32)
        soft[..., 0] = 1
        rows, spans, kinds = places.astype(np.int64).T
        np.add.at(soft, (rows, spans, kinds), weights)
        np.subtract.at(soft, (rows, spans, 0), weights)
        marked = np.maximum(soft[rows, spans], 0)  # an alteration can make one span of two
        soft[rows, spans] = marked / marked.sum(axis=1, keepdims=True)
        return soft if self._classes else soft[..., 1:]


def _own_chains(document: Document) -> list[LinkSource]:
    """One without any would teach that nothing corefers."""
    is_linked = document.chains and document.has_own_chains
    return [LinkSource(gold_links(document), 1)] if is_linked else []


def _recased(row: Row, rng: np.random.Generator) -> Row:
    case = _CASES[rng.choice(len(_CASES), p=_CASE_SHARES)]
    return replace(row, tokens=list(map(case, row.tokens)))

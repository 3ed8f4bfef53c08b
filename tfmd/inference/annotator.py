"""Runs a scoring function over documents and turns its scores into mentions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.decoding import Candidates, Selection, mention_logits, select
from tfmd.document import Document, Mention
from tfmd.features.batching import by_length, prefetched
from tfmd.features.inputs import ContextualVectors, Featurizer
from tfmd.features.rows import Row, make_rows
from tfmd.model_folder import Arrays, Description

_Columns = tuple[NDArray[Any], ...]  # starts, ends, logits and labels
_BATCH_WORDS = 1200
_BATCHES_AT_ONCE = 3  # one batch's small steps leave cores idle, which the others then use
_GROUP_WORDS = 50_000  # documents are read this far ahead, to find sentences of like length


class Detector:
    def __init__(
        self,
        description: Description,
        featurizer: Featurizer,
        score: Callable[[Arrays], NDArray[np.float32]],
        vectors_for: Callable[[Sequence[Document]], ContextualVectors | None],
    ) -> None:
        self.description = description
        self._featurizer = featurizer
        self._score = score
        self._vectors_for = vectors_for

    def annotate(self, documents: Iterable[Document], selection: Selection) -> Iterator[Document]:
        """Yield a copy of each document whose `mentions` are the predicted ones."""
        for document, candidates in self.candidates(documents):
            yield self.decode(document, candidates, selection)

    def decode(self, document: Document, candidates: Candidates, selection: Selection) -> Document:
        chosen = select(candidates, selection)
        labels: Sequence[str | None] = self.description.labels or [None]
        tokens = document.tokens
        columns = (candidates.starts, candidates.ends, candidates.labels)
        scores = candidates.probabilities(chosen).tolist()
        return document.with_mentions(
            Mention(start, end, " ".join(tokens[start : end + 1]), score, labels[label])
            for start, end, label, score in zip(
                *(column[chosen].tolist() for column in columns), scores, strict=True
            )
        )

    def candidates(self, documents: Iterable[Document]) -> Iterator[tuple[Document, Candidates]]:
        """Yield each document, in order, with all its scored spans."""
        for group in in_groups(documents, _GROUP_WORDS):
            yield from zip(group, self._score_group(group), strict=True)

    def _score_group(self, documents: list[Document]) -> Iterator[Candidates]:
        contextual = self._vectors_for(documents)
        rows = make_rows(documents, self.description.settings.max_sentence_tokens)
        groups = by_length(rows, [self._featurizer.cost(row) for row in rows], _BATCH_WORDS)
        scored: dict[Row, _Columns] = {}
        for batch in prefetched(partial(self._score_rows, contextual), groups, _BATCHES_AT_ONCE):
            scored |= batch
        nothing = tuple(np.zeros(0, kind) for kind in (np.int32, np.int32, np.float32, np.int32))
        parts = [[nothing] for _ in documents]
        for row in rows:
            parts[row.document].append(scored.pop(row))
        for document, own in zip(documents, parts, strict=True):
            yield Candidates(document.token_count, *map(np.concatenate, zip(*own, strict=True)))

    def _score_rows(
        self, contextual: ContextualVectors | None, rows: list[Row]
    ) -> dict[Row, _Columns]:
        batch = self._featurizer.batch(rows, contextual)
        logits, labels = mention_logits(self._score(batch.inputs))
        scored: dict[Row, _Columns] = {}
        for index, row in enumerate(rows):
            kept = batch.candidates[index]
            spans = batch.inputs["spans"][kept] + row.offset
            scored[row] = spans[:, 0], spans[:, 1], logits[index][kept], labels[index][kept]
        return scored


def in_groups(documents: Iterable[Document], words: int) -> Iterator[list[Document]]:
    """Yield runs of documents, each ending with the one that brings it to `words`."""
    group, size = [], 0
    for document in documents:
        group.append(document)
        size += document.token_count
        if size >= words:
            yield group
            group, size = [], 0
    if group:
        yield group

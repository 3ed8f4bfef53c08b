"""Runs a scoring function over documents and turns its scores into mentions."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tfmd.decoding import Candidates, Selection, mention_logits, select
from tfmd.document import Document, Mention
from tfmd.features.batching import by_length, prefetched
from tfmd.features.inputs import ContextualVectors, Featurizer
from tfmd.features.projection import Projection
from tfmd.features.rows import Row, make_rows
from tfmd.model_folder import Arrays, Description

VectorsFor = Callable[[Sequence[Document]], ContextualVectors | None]
_Columns = tuple[NDArray[Any], ...]  # starts, ends, logits, labels and perhaps token vectors


@dataclass(frozen=True)
class Pace:
    """How work is portioned. It changes speed and memory, not results."""

    batch_words: int = 1200
    batches_at_once: int = 3
    """One batch's small steps leave cores idle, which the others then use."""
    group_words: int = 50_000
    """Documents are read this far ahead, to find sentences of like length."""


@dataclass(frozen=True)
class Annotator:
    description: Description
    featurizer: Featurizer
    score: Callable[[Arrays], NDArray[np.float32]]
    vectors_for: VectorsFor
    pace: Pace = Pace()
    token_projection: Projection | None = None
    """With one, candidates carry their tokens' vectors, which `score.outputs` must give."""

    def annotate(self, documents: Iterable[Document], selection: Selection) -> Iterator[Document]:
        """Yield a copy of each document whose `mentions` are the predicted ones."""
        for document, candidates in self.candidates(documents, selection.floor):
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

    def candidates(
        self, documents: Iterable[Document], floor: float = -math.inf
    ) -> Iterator[tuple[Document, Candidates]]:
        """Yield each document, in order, with all its spans whose log-odds reach `floor`."""
        for group in in_groups(documents, self.pace.group_words):
            yield from zip(group, self._score_group(group, floor), strict=True)

    def _score_group(self, documents: list[Document], floor: float) -> Iterator[Candidates]:
        contextual = self.vectors_for(documents)
        rows = make_rows(documents, self.description.settings.max_sentence_tokens)
        groups = by_length(rows, [self.featurizer.cost(row) for row in rows], self.pace.batch_words)
        scored: dict[Row, _Columns] = {}
        score_rows = partial(self._score_rows, contextual, floor)
        for batch in prefetched(score_rows, groups, self.pace.batches_at_once):
            scored |= batch
        nothing = tuple(np.zeros(0, kind) for kind in (np.int32, np.int32, np.float32, np.int32))
        if projection := self.token_projection:
            nothing += (np.zeros((0, projection.size), np.float16),)
        parts = [[nothing] for _ in documents]
        for row in rows:
            parts[row.document].append(scored.pop(row))
        for document, own in zip(documents, parts, strict=True):
            yield Candidates(document.token_count, *map(np.concatenate, zip(*own, strict=True)))

    def _score_rows(
        self, contextual: ContextualVectors | None, floor: float, rows: list[Row]
    ) -> dict[Row, _Columns]:
        batch = self.featurizer.batch(rows, contextual)
        projection, score = self.token_projection, cast(Any, self.score)
        outputs = score.outputs(batch.inputs) if projection else {"scores": score(batch.inputs)}
        logits, labels = mention_logits(outputs["scores"])
        if line := self.description.calibration:
            logits = logits * np.float32(line.scale) + np.float32(line.shift)
        vectors = projection.on_one_core(outputs["token_vectors"]) if projection else None
        scored: dict[Row, _Columns] = {}
        for index, row in enumerate(rows):
            kept = batch.candidates[index] & (logits[index] >= floor)
            spans = batch.inputs["spans"][kept] + row.offset
            scored[row] = spans[:, 0], spans[:, 1], logits[index][kept], labels[index][kept]
            if vectors is not None:
                scored[row] += (vectors[index, row.owned_tokens],)
        return scored


def in_groups(documents: Iterable[Document], words: int) -> Iterator[list[Document]]:
    """Yield runs of documents, each ending with the one that brings it to `words`."""
    group, size = [], 0
    for document in documents:
        group.append(document)
        size += document.token_count or 1
        if size >= words:
            yield group
            group, size = [], 0
    if group:
        yield group

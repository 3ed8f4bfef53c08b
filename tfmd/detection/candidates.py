"""Runs a detector over documents, and gathers each one's scored spans."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.decoding import Candidates, Selection, decode, mention_logits
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.batching import by_length, cut_into_parts, in_groups, prefetched, without_padding
from tfmd.features.inputs import Batch
from tfmd.features.projection import Projection
from tfmd.features.rows import Row, make_rows
from tfmd.features.visible import VisibleTokens, VisibleVectors
from tfmd.io.paged import empty_paged, page_out
from tfmd.models.validation import require_finite
from tfmd.runtime.scoring import Runner
from tfmd.runtime.stages import Progress

T = TypeVar("T")
_Columns = tuple[NDArray[Any], ...]
"""Starts, ends, logits, labels, the labels' scores, and each projection's vectors."""


def find_mentions(
    runner: Runner, documents: Iterable[Document], selection: Selection
) -> Iterator[Document]:
    """Yield a copy of each document whose `mentions` are the predicted ones."""
    for document, candidates in SpanScoring(runner, selection.floor).whole(documents):
        found = decode(document, candidates, selection, runner.description.labels)
        yield found.with_input_clusters()


def score_rows(
    runner: Runner,
    documents: list[Document],
    visible: list[VisibleTokens],
    score: Callable[[Batch], dict[Row, T]],
) -> list[list[T]]:
    """For each document, what `score` makes of each of its rows. Batches mix the documents."""
    contextual, pace = VisibleVectors(runner.vectors_for(documents), visible), runner.pace
    settings, shown = runner.description.settings, [tokens.document for tokens in visible]
    rows = make_rows(shown, settings.max_sentence_tokens, settings.window_tokens)
    grouped = without_padding if settings.window_tokens else by_length
    batches = grouped(rows, list(map(runner.featurizer.cost, rows)), pace.batch_words)

    def of_batch(chosen: list[Row]) -> dict[Row, T]:
        return score(runner.featurizer.batch(chosen, contextual))

    scored: dict[Row, T] = {}
    for done in prefetched(of_batch, batches, pace.batches_at_once):
        scored |= done
    by_document: list[list[T]] = [[] for _ in documents]
    for row in rows:
        by_document[row.document].append(scored.pop(row))
    return by_document


@dataclass(frozen=True)
class SpanScoring:
    runner: Runner
    floor: float = -math.inf
    """Spans with lower log-odds are not kept."""
    projections: Sequence[Projection] = ()
    """For each, the candidates carry their tokens' vectors."""
    with_label_scores: bool = False
    """Only `whole` gives them."""

    @property
    def _label_columns(self) -> int:
        return max(1, len(self.runner.description.labels)) if self.with_label_scores else 0

    def whole(self, documents: Iterable[Document]) -> Iterator[tuple[Document, Candidates]]:
        """Yield each document, in order, with its spans."""
        for group in in_groups(documents, self.runner.pace.group_words):
            yield from zip(group, self._score_group(group), strict=True)

    def in_parts(
        self, documents: Iterable[Document], progress: Progress
    ) -> Iterator[tuple[Document, Candidates]]:
        """The same in bounded memory: of a long document, only what a selection can choose."""
        waiting: deque[tuple[Document, int]] = deque()

        def all_parts() -> Iterator[Document]:
            for document in documents:
                parts = cut_into_parts(document)
                waiting.append((document, len(parts)))
                yield from parts

        scored: list[Candidates] = []
        for _, candidates in self.whole(all_parts()):
            document, count = waiting[0]
            if not scored:
                shapes = [(document.token_count, p.size) for p in self.projections]
                vectors, filled = [empty_paged(shape, np.float16) for shape in shapes], 0
            for whole, part in zip(vectors, candidates.token_vectors, strict=True):
                whole[filled : filled + len(part)] = part
                page_out(whole)
            filled += candidates.token_count
            spans = replace(candidates, token_vectors=())
            scored.append(spans.without_crossed() if count > 1 else spans)
            if progress:
                progress(candidates.token_count)
            if len(scored) == count:
                waiting.popleft()
                joined, scored = Candidates.join(scored, vectors), []
                yield document, joined

    def _score_group(self, documents: list[Document]) -> Iterator[Candidates]:
        visible = list(map(VisibleTokens, documents))
        scored = score_rows(self.runner, documents, visible, self._score)
        nothing = tuple(np.zeros(0, kind) for kind in (np.int32, np.int32, np.float32, np.int32))
        nothing += (np.zeros((0, self._label_columns), np.float32),)
        nothing += tuple(np.zeros((0, p.size), np.float16) for p in self.projections)
        for document, tokens, rows in zip(documents, visible, scored, strict=True):
            starts, ends, logits, labels, by_label, *found = map(
                np.concatenate, zip(nothing, *rows, strict=True)
            )
            kept = tokens.has_words(starts, ends)
            starts, ends, logits, labels = starts[kept], ends[kept], logits[kept], labels[kept]
            count, places = document.token_count, tokens.places
            vectors = [np.zeros((count, p.size), np.float16) for p in self.projections]
            for of_all, of_visible in zip(vectors, found, strict=True):
                of_all[places] = of_visible
            scores = by_label[kept] if self.with_label_scores else None
            yield Candidates(count, places[starts], places[ends], logits, labels, vectors, scores)

    def _score(self, batch: Batch) -> dict[Row, _Columns]:
        rows, score = batch.rows, self.runner.score
        outputs = (
            score.outputs(batch.inputs) if self.projections else {"scores": score(batch.inputs)}
        )
        if outputs["scores"].shape[-1] != 1 + len(self.runner.description.labels):
            raise TfmdError(
                "the model's labels do not fit its network, so it is damaged; copy it again"
            )
        logits, labels = mention_logits(outputs["scores"])
        require_finite(logits[: len(rows)][batch.candidates])
        if line := self.runner.description.calibration:
            logits = logits * np.float32(line.scale) + np.float32(line.shift)
        if self.runner.description.settings.share_embedder:
            layers = batch.inputs["contextual"]  # [rows, tokens, size, layers]
            outputs["token_vectors"] = layers.reshape(*layers.shape[:2], -1)
        vectors = [p.on_one_core(outputs["token_vectors"]) for p in self.projections]
        by_label = outputs["scores"][..., outputs["scores"].shape[-1] - self._label_columns :]
        scored: dict[Row, _Columns] = {}
        for index, row in enumerate(rows):
            kept = batch.candidates[index] & (logits[index] >= self.floor)
            spans = batch.inputs["spans"][kept] + row.offset
            scored[row] = spans[:, 0], spans[:, 1], logits[index][kept], labels[index][kept]
            scored[row] += (by_label[index][kept],)
            scored[row] += tuple(projected[index, row.owned_tokens] for projected in vectors)
        return scored

"""Runs a teacher over text, and stores its likely spans and links."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise, repeat
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.candidates import score_rows
from tfmd.detection.decoding import mention_logits
from tfmd.detection.distillation.label_folder import LabelFolder, Teacher, TeacherSpans
from tfmd.detection.links.taught import NO_LINKS, TaughtLinks
from tfmd.document import Document
from tfmd.features.batching import cut_into_parts, in_groups
from tfmd.features.inputs import Batch, ContextualVectors
from tfmd.features.rows import Row
from tfmd.features.visible import VisibleTokens
from tfmd.io.progress import progress_bar
from tfmd.models.identities import Embedder, Provenance
from tfmd.runtime.contextual import VectorsFor, side_by_side, vectors_of
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import Runner, open_runner
from tfmd.runtime.stored import StoredModel
from tfmd.settings.tasks import MENTIONS

log = logging.getLogger(__name__)

_Labels = tuple[TeacherSpans, TaughtLinks]
_SHARD_WORDS = 50_000  # the most work that a killed run loses
_GROUP_WORDS = 15_000  # their embeddings are held at once
_LEAST_PROBABILITY = 0.01
_LEAST_LABEL_PROBABILITY = 0.03  # a less likely label's share goes to the span's other labels


def describe_teacher(model: StoredModel) -> Teacher:
    described = model.require(MENTIONS).description
    widest = described.settings.max_span_width
    return Teacher(model.full_name, model.identity.digest, described.labels, widest)


class Linking(Protocol):
    identity: Provenance

    def __call__(self, runner: Runner, documents: list[Document]) -> Iterator[TaughtLinks]: ...


class Labeller:
    def __init__(self, model: StoredModel, folder: Path, linking: Linking | None = None) -> None:
        self._model, self._linking = model, linking
        linker = linking.identity.digest if linking else ""
        teacher = replace(describe_teacher(model), linker=linker)
        self.labels = LabelFolder.for_teacher(folder, teacher)

    def add(self, documents: Iterable[Document]) -> int:
        """Label the documents that the folder lacks, and return how many words they have."""
        words, missing = 0, (d for d in documents if not self.labels.holds(d))
        with progress_bar(desc="Labelling", unit=" words", delay=1) as bar:
            for shard in in_groups(missing, _SHARD_WORDS):
                spans, links = zip(*self._label(shard), strict=True)
                self.labels.add(list(zip(shard, spans, strict=True)), links)
                bar.update(done := sum(document.token_count for document in shard))
                words += done
        return words

    @cached_property
    def _runner(self) -> Runner:
        open_vectors = partial(_without_storing, options=self._model.options)
        vectors = side_by_side(self._model.description.embedders, open_vectors)
        return open_runner(self._model, vectors)

    def _label(self, documents: list[Document]) -> Iterator[_Labels]:
        """The parts of a long document are linked each on its own."""
        cut = list(map(_parts_with_text, documents))
        groups = in_groups((part for parts in cut for part in parts), _GROUP_WORDS)
        found = (taught for group in groups for taught in self._label_group(group))
        for parts in cut:
            spans, links, entities = [], [], 0
            for offset in accumulate((part.token_count for part in parts[:-1]), initial=0):
                own, linked = next(found)
                spans.append(own + [offset, offset, 0, 0])
                links.append(linked + (linked != 0) * [0, 0, entities, entities, 0])
                links[-1][:, :2] += offset
                entities += linked[:, 2].max(initial=0)
            yield np.concatenate(spans), np.concatenate(links)

    def _label_group(self, documents: list[Document]) -> Iterator[_Labels]:
        vectors, pace = self._runner.vectors_for(documents), self._runner.pace
        at_once = replace(pace, group_words=sys.maxsize)  # so that both passes share the vectors
        runner = replace(self._runner, vectors_for=lambda _: vectors, pace=at_once)
        links = self._linking(runner, documents) if self._linking else repeat(NO_LINKS)
        visible = list(map(VisibleTokens, documents))
        scored = score_rows(runner, documents, visible, self._score)
        for tokens, rows in zip(visible, scored, strict=True):
            taught = np.concatenate([np.zeros((0, 4), np.int64), *rows])
            taught[:, :2] = tokens.places[taught[:, :2]]
            yield taught[np.lexsort(taught.T[::-1])], next(links)

    def _score(self, batch: Batch) -> dict[Row, TeacherSpans]:
        scores = self._runner.score(batch.inputs)
        logits, _ = mention_logits(scores)
        if line := self._runner.description.calibration:
            logits = logits * line.scale + line.shift
        probabilities = np.exp(-np.logaddexp(0, -logits))
        scored = {}
        for index, row in enumerate(batch.rows):
            kept = batch.candidates[index] & (probabilities[index] >= _LEAST_PROBABILITY)
            percent = _by_label(scores[index, kept], probabilities[index, kept])
            span, label = np.nonzero(percent)
            spans = batch.inputs["spans"][kept][span] + row.offset
            scored[row] = np.column_stack([spans, label, percent[span, label]])
        return scored


def _parts_with_text(document: Document) -> list[Document]:
    """A linker reads the paragraphs. It gets no speakers, since a student's encoder has none."""
    parts, starts = cut_into_parts(document), document.token_starts
    if not document.text:
        return parts
    bounds = list(accumulate((part.token_count for part in parts), initial=0))
    places = [0, *(starts[n] for n in bounds[1:-1] if n < len(starts))]
    places += [len(document.text)] * (len(bounds) - len(places))
    return [
        replace(part, text=document.text[a:b], token_starts=[n - a for n in starts[first:stop]])
        for part, (first, stop), (a, b) in zip(
            parts, pairwise(bounds), pairwise(places), strict=True
        )
    ]


def _by_label(scores: NDArray[np.float32], probabilities: NDArray[np.float32]) -> TeacherSpans:
    """Share each span's probability among its likely labels: `[spans, labels]`, in percent."""
    logits = scores[:, 1:] if scores.shape[1] > 1 else scores
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    likely = odds / odds.sum(axis=1, keepdims=True) * probabilities[:, None]
    odds *= (likely >= _LEAST_LABEL_PROBABILITY) | (odds == 1)
    shares = odds / odds.sum(axis=1, keepdims=True) * probabilities[:, None]
    # Rounding the running sum keeps the span's total.
    return np.diff(np.rint(100 * shares.cumsum(axis=1)).astype(np.int64), prepend=0)


def _without_storing(embedder: Embedder, options: RunOptions) -> VectorsFor:
    """Embeddings take 9 KB a word, so the cache is read but not added to."""
    computed = cache(lambda: vectors_of(embedder, replace(options, cache=None)))

    def vectors(documents: Sequence[Document]) -> ContextualVectors | None:
        if options.cache and options.cache.exists():
            from tfmd.features.cache import FeatureCache  # needs h5py

            held = FeatureCache(options.cache, embedder)
            if not held.missing(documents):
                return held.reader(documents)
        return computed()(documents)

    return vectors

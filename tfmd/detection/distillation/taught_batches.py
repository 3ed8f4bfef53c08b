"""A student's batches: gold and the teacher's text, mixed, with one portion in memory at a time."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.distillation.alterations import altered_copies
from tfmd.detection.distillation.taught_text import TaughtText
from tfmd.detection.features import TrainingBatches
from tfmd.detection.settings import DetectionSettings
from tfmd.features.batching import prefetched
from tfmd.features.inputs import Featurizer
from tfmd.features.rows import Row
from tfmd.models.description import Description
from tfmd.models.folder import Arrays
from tfmd.runtime.contextual import VectorsFor

PORTION_WORDS = 250_000


class TaughtBatches:
    """A portion has the same documents in every epoch, so its number of batches is known."""

    def __init__(
        self,
        text: TaughtText,
        description: Description[DetectionSettings],
        featurizer: Featurizer,
        vectors: VectorsFor,
    ) -> None:
        self._text, self._description = text, description
        self._featurizer, self._vectors = featurizer, vectors
        settings = self._settings = description.settings
        repeats = np.where(text.is_gold, settings.gold_repeats - settings.gold_last, 1)
        self._portions = self._cut(np.repeat(range(len(text.words)), repeats))
        self._mixed = len(self._portions)
        self._portions += self._cut(np.flatnonzero(text.is_gold)) if settings.gold_last else []
        self._sizes = [self._open(portion).per_epoch for portion in range(len(self._portions))]
        self.per_epoch = sum(self._sizes)

    def starting_at(self, step: int) -> Iterator[Arrays]:
        return prefetched(lambda item: item[0].arrays(item[1]), self._rows_from(step))

    def _cut(self, parts: NDArray[np.int64]) -> list[list[int]]:
        parts = np.random.default_rng(self._settings.seed).permutation(parts)
        words = np.take(self._text.words, parts)
        number = -(-words.sum() // PORTION_WORDS)
        cuts = np.searchsorted(words.cumsum(), np.arange(1, number) * words.sum() / max(1, number))
        return [sorted(portion) for portion in np.split(parts, cuts) if len(portion)]

    def _rows_from(self, step: int) -> Iterator[tuple[TrainingBatches, list[Row]]]:
        first, done = divmod(step, self.per_epoch)
        for epoch in count(first):
            rng = np.random.default_rng([self._settings.seed, epoch])
            last = range(self._mixed, len(self._sizes))
            for portion in (*rng.permutation(self._mixed).tolist(), *last):
                if done < self._sizes[portion]:
                    batches = self._open(portion)
                    for rows in batches.epoch(epoch * len(self._sizes) + portion)[done:]:
                        yield batches, rows
                done = max(0, done - self._sizes[portion])

    def _open(self, portion: int) -> TrainingBatches:
        read = list(map(self._text.read, self._portions[portion]))
        documents, links = [document for document, _ in read], [own for _, own in read]
        if share := self._settings.altered_share:
            rng = np.random.default_rng([self._settings.seed, portion])
            documents.append(altered_copies(documents, share, rng))
            links.append([])  # its sentences have nothing to do with each other
        contextual = self._vectors(documents)
        return TrainingBatches(documents, self._description, self._featurizer, contextual, links)

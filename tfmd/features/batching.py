"""Which documents and rows go together, and in which order."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, groupby, islice
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document
from tfmd.features.rows import Row
from tfmd.models.folder import Arrays

T = TypeVar("T")
U = TypeVar("U")
_PART_WORDS = 10_000  # a longer document is scored in parts, so that memory does not grow with it


class Batches(Protocol):
    """An endless, seeded sequence that can be entered at any step. `lengths` counts its words."""

    per_epoch: int

    def starting_at(self, step: int) -> Iterator[Arrays]: ...


def from_step(epoch: Callable[[int], Sequence[T]], per_epoch: int, step: int) -> Iterator[T]:
    """Go through the numbered epochs for ever, leaving out the first `step` items."""
    first, done = divmod(step, per_epoch)
    return islice((item for number in count(first) for item in epoch(number)), done, None)


class ShuffledBatches:
    """Batches of examples in a new order each epoch; those of one `group` stay near each other."""

    def __init__(
        self,
        arrays: Callable[[NDArray[np.int64]], Arrays],
        groups: NDArray[Any],
        size: int,
        seed: int,
    ) -> None:
        self._arrays, self._groups, self._seed = arrays, groups, seed
        self.per_epoch = -(-len(groups) // size)

    def starting_at(self, step: int) -> Iterator[Arrays]:
        return map(self._arrays, from_step(self._epoch, self.per_epoch, step))

    def _epoch(self, number: int) -> list[NDArray[np.int64]]:
        rng = np.random.default_rng([self._seed, number])
        order = rng.permutation(len(self._groups))
        order = order[np.argsort(self._groups[order], kind="stable")]
        batches = np.array_split(order, self.per_epoch)
        return [batches[index] for index in rng.permutation(self.per_epoch)]


def by_length(
    rows: Sequence[Row], costs: Sequence[int], budget: int, rng: np.random.Generator | None = None
) -> list[list[Row]]:
    """Group rows of like cost, up to `budget` with padding. `rng` never changes their number."""
    order = np.arange(len(rows)) if rng is None else rng.permutation(len(rows))
    batches: list[list[Row]] = []
    for index in sorted(order.tolist(), key=costs.__getitem__):
        if not batches or (len(batches[-1]) + 1) * costs[index] > budget:
            batches.append([])
        batches[-1].append(rows[index])
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


def without_padding(rows: Sequence[Row], costs: Sequence[int], budget: int) -> list[list[Row]]:
    """Group rows of equal cost. Padding changes how sums round, and 8-bit products magnify that."""
    alike = defaultdict(list)
    for row, cost in zip(rows, costs, strict=True):
        alike[cost].append(row)
    return [b for cost, own in alike.items() for b in by_length(own, [cost] * len(own), budget)]


def by_document(rows: Sequence[Row], max_rows: int, rng: np.random.Generator) -> list[list[Row]]:
    """The original's batches: one document each, cut to a random run of its sentences."""
    documents = [list(group) for _, group in groupby(rows, key=lambda row: row.document)]
    batches = []
    for index in rng.permutation(len(documents)):
        first = rng.integers(max(0, len(documents[index]) - max_rows) + 1)
        batches.append(documents[index][first : first + max_rows])
    return batches


def prefetched(prepare: Callable[[T], U], items: Iterable[T], workers: int = 1) -> Iterator[U]:
    """Yield `prepare(item)` in order, preparing the next ones while the caller works."""
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(pool.submit(prepare, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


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


def cut_into_parts(document: Document) -> list[Document]:
    """Cut between sentences, which no span crosses. A window of sentences ends at a cut too."""
    text = None if document.text is None else ""  # the parts only know that there was one
    parts, size = [Document(document.doc_key, [], text=text)], 0
    for sentence in document.sentences:
        if size >= _PART_WORDS:
            parts.append(Document(document.doc_key, [], text=text))
            size = 0
        parts[-1].sentences.append(sentence)
        size += len(sentence)
    return parts

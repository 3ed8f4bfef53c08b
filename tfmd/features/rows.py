"""Sentences to rows, and spans within rows: the one owner of the sentence-to-document offset."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document
from tfmd.features.wordpieces import window_starts

_STRETCH = 1.25  # of a window, to take in the end of a text


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """What a network reads at once: a sentence, several, or a window on a very long one."""

    document: int
    sentence: int
    first: int
    """The index of its first token within the sentence."""
    offset: int
    """The same within the document."""
    tokens: list[str]
    owned: range
    """The values of `start + end` for which this window, and no other, scores a span."""
    breaks: tuple[int, ...] = ()
    """Where its later sentences start. No span crosses one."""

    def holds(self, start: int, end: int) -> bool:
        """Whether it scores this document-level span, leaving aside any width limit."""
        start, end = start - self.offset, end - self.offset
        is_within = bisect_right(self.breaks, start) == bisect_right(self.breaks, end)
        return is_within and start >= 0 and end < len(self.tokens) and start + end in self.owned

    @property
    def owned_tokens(self) -> slice:
        """Those of its tokens that are more central in no other window."""
        first, stop = (-(-edge // 2) for edge in (self.owned.start, self.owned.stop))
        return slice(max(0, first), min(stop, len(self.tokens)))


def make_rows(documents: Sequence[Document], max_tokens: int, window_tokens: int = 0) -> list[Row]:
    """Return a row for each sentence, or for each window of one that has over `max_tokens`.

    Windows overlap by half or more, and each span goes to the one where it is most central.
    With `window_tokens`, a document's whole sentences share rows of about that many tokens.
    """
    rows: list[Row] = []
    for index, document in enumerate(documents):
        own = list(_sentence_rows(index, document, max_tokens))
        rows += _joined(own, document, window_tokens) if window_tokens else own
    return rows


def _sentence_rows(index: int, document: Document, max_tokens: int) -> Iterator[Row]:
    for sentence, offset in enumerate(document.sentence_starts):
        tokens = document.sentences[sentence]
        if not tokens:
            continue
        firsts = window_starts(len(tokens), max_tokens)
        seams = [a + b + max_tokens - 1 for a, b in pairwise(firsts)]
        lows, highs = [0, *seams], [*seams, 2 * len(tokens)]
        for first, low, high in zip(firsts, lows, highs, strict=True):
            window = tokens[first : first + max_tokens]
            owned = range(low - 2 * first, high - 2 * first)
            yield Row(index, sentence, first, offset + first, window, owned)


def _joined(rows: list[Row], document: Document, size: int) -> Iterator[Row]:
    run: list[Row] = []
    for row in rows:
        is_whole = len(row.tokens) == len(document.sentences[row.sentence])
        if run:
            rest, filled = document.token_count - run[0].offset, row.offset - run[0].offset
            if not is_whole or (filled + len(row.tokens) > size and rest > _STRETCH * size):
                yield _as_one(run)
                run = []
        if is_whole:
            run.append(row)
        else:
            yield row
    if run:
        yield _as_one(run)


def _as_one(run: list[Row]) -> Row:
    tokens = [token for row in run for token in row.tokens]
    breaks = tuple(accumulate(len(row.tokens) for row in run[:-1]))
    return replace(run[0], tokens=tokens, owned=range(2 * len(tokens)), breaks=breaks)


@lru_cache(maxsize=128)
def all_spans(length: int, max_width: int) -> NDArray[np.int32]:
    """Return `[spans, 2]`, ordered by start and then end. A width of 0 means no limit."""
    starts, ends = np.triu_indices(length)
    spans = np.stack([starts, ends], axis=1)[ends - starts < (max_width or length)]
    return spans.astype(np.int32)


def candidate_mask(rows: Sequence[Row], spans: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Return `[rows, spans]`: which of the spans each row scores."""
    limits = np.array([(len(row.tokens), row.owned.start, row.owned.stop) for row in rows])
    lengths, lows, highs = limits.T[:, :, None]
    sums = spans[:, 0] + spans[:, 1]
    mask = np.asarray((spans[:, 1] < lengths) & (sums >= lows) & (sums < highs))
    for index, row in enumerate(rows):
        if row.breaks:
            sentences = np.searchsorted(row.breaks, np.arange(spans[-1, 1] + 1), "right")
            mask[index] &= sentences[spans[:, 0]] == sentences[spans[:, 1]]
    return mask

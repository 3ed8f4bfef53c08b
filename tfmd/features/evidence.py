"""What the rest of a document says about whether a mention is referred to again.

Each mention is compared with those within a fixed distance, so the cost is linear.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd import english
from tfmd.document import Document
from tfmd.features.singleton_inputs import Examples, context_positions, distinct_spans

SLOTS = 6  # first, last and head word, the word on each side, and the mean
FEATURES = 48
_BLOCK = 128
_NEAR = 40  # words: about the reach of a pronoun
_WITNESS_SCORE = 0.5  # less likely mentions are scored, but are no evidence for others


class Evidence:
    def __init__(self, document: Document, vectors: NDArray[np.float16], reach: int) -> None:
        """`vectors` are the tokens'; `reach` is in words, to either side."""
        self._vectors, self._reach = vectors, reach
        spans, tokens = distinct_spans(document), document.tokens
        phrases = [tokens[start : end + 1] for start, end in spans]
        self._spans = np.array(spans, np.int32).reshape(-1, 2)
        self._starts, self._ends = self._spans.T
        likely = {m.span for m in document.mentions if m.score is None or m.score >= _WITNESS_SCORE}
        self._witness = np.array([span in likely for span in spans], bool)
        self._heads = self._starts + np.array([english.head_index(p) for p in phrases], np.int32)
        self._stems = _numbered(map(english.stem, tokens))
        self._wordings = _numbered(map(english.wording, phrases))
        self._pronoun = np.array([english.is_pronoun(p) for p in phrases], bool)
        self._name = np.array([english.is_name(p) for p in phrases], bool)
        self._definite = np.array([p[0].lower() in english.DEFINITES for p in phrases], bool)
        # A name is the same however far away it returns.
        uses = Counter(self._wordings[self._witness].tolist())
        others = np.array([uses[wording] for wording in self._wordings.tolist()]) - self._witness
        self._name_returns = self._name & (others > 0)
        self._recurrences = _recurrences(self._stems, reach)

    def examples(self) -> Iterator[Examples]:
        """Yield all the document's distinct spans in order, a block at a time."""
        for first in range(0, len(self._spans), _BLOCK):
            yield self._block(first, min(first + _BLOCK, len(self._spans)))

    def _block(self, first: int, stop: int) -> Examples:
        edges = self._starts[first] - self._reach, self._starts[stop - 1] + self._reach + 1
        low, high = np.searchsorted(self._starts, edges).tolist()
        own, around = slice(first, stop), slice(low, high)
        inner = slice(first - low, stop - low)
        offset = max(0, int(self._starts[low]) - 1)
        tokens = self._vectors[offset : self._ends[around].max() + 2].astype(np.float32)
        spans = self._spans[around] - offset
        places = np.arange(len(tokens))
        inside = (places >= spans[:, :1]) & (places <= spans[:, 1:])  # [around, tokens]
        means = inside.astype(np.float32) @ tokens / inside.sum(axis=1, keepdims=True, dtype="f")
        heads = self._heads[around] - offset
        cosines = [unit[inner] @ unit.T for unit in map(_unit, (means, tokens[heads]))]
        recurring = self._recurrences[offset : offset + len(tokens)]
        columns = self._own_features(own, np.where(inside[inner], recurring, np.nan))
        columns += self._pair_features(own, around, *cosines)

        nothing = len(tokens)
        beside = context_positions(spans[inner].tolist(), 1)
        beside[beside < 0] = nothing
        mean_rows = nothing + 1 + np.arange(stop - first)
        slots = np.column_stack([spans[inner], heads[inner], beside, mean_rows])
        table = np.concatenate([tokens, np.zeros_like(tokens[:1]), means[inner]])
        return Examples(table, slots, np.stack(columns, axis=1, dtype=np.float32))

    def _own_features(self, own: slice, recurring: NDArray[Any]) -> list[NDArray[Any]]:
        """`recurring` is `[own, tokens]`: how often each of its words recurs, else NaN."""
        starts, ends = self._starts[own], self._ends[own]
        head, rarest = self._recurrences[self._heads[own]], np.nanmin(recurring, axis=1)
        return [
            self._pronoun[own],
            self._name[own],
            self._definite[own],
            self._name_returns[own],
            np.log1p(ends - starts) / 2,
            np.exp(-starts / _NEAR),
            np.exp((ends - len(self._vectors)) / _NEAR),
            head > 0,
            np.log1p(head) / 2,
            rarest > 0,
            np.log1p(rarest) / 2,
            (recurring > 0).sum(axis=1) / (ends - starts + 1),
        ]

    def _pair_features(
        self, own: slice, around: slice, by_mean: NDArray[np.float32], by_head: NDArray[np.float32]
    ) -> list[NDArray[Any]]:
        """All matrices are `[own, around]`. Earlier and later mentions are told apart."""
        starts, ends = self._starts[own, None], self._ends[own, None]
        usable = self._witness[around] & (np.abs(self._starts[around] - starts) <= self._reach)
        head_stems = self._stems[self._heads[around]]
        same_head = self._stems[self._heads[own], None] == head_stems
        same_wording = self._wordings[own, None] == self._wordings[around]
        pronoun, definite = self._pronoun[around], self._definite[around]
        columns = []
        for gaps in (starts - self._ends[around], self._starts[around] - ends):
            side = usable & (gaps > 0)
            near = side & (gaps <= _NEAR)
            closeness = np.float32(_NEAR) / (_NEAR + np.abs(gaps).astype(np.float32))
            headed, worded = side & same_head, side & same_wording
            columns += [np.log1p(np.count_nonzero(m, axis=1)) / 2 for m in (headed, worded)]
            columns += [(headed & definite).any(axis=1), (side & (gaps <= 3)).any(axis=1)]
            columns += [_most(closeness, m) for m in (headed, worded, near & pronoun)]
            columns += [_most(by_mean, m) for m in (side, near, headed, worded, near & pronoun)]
            columns += [_most(by_head, m) for m in (side, near, headed, near & pronoun)]
            columns += [_most(by_head, m) for m in (side & ~same_head, side & definite)]
        return columns


def _most(values: NDArray[np.float32], where: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Each row's largest value among those chosen, or 0."""
    return np.asarray((values * where).max(axis=1, initial=0))


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-6)))


def _numbered(values: Iterable[Hashable]) -> NDArray[np.int32]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)


def _recurrences(words: NDArray[np.int32], reach: int) -> NDArray[np.float32]:
    """For each token, how many others within `reach` are the same word."""
    keys = words.astype(np.int64) * (len(words) + reach + 1) + np.arange(len(words))
    ordered = np.sort(keys)
    stop, first = (
        np.searchsorted(ordered, keys + reach, "right"),
        ordered.searchsorted(keys - reach),
    )
    return np.asarray(stop - first - 1, np.float32)

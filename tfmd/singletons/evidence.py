"""What the rest of a document says about whether a mention is referred to again.

Each mention is compared with those within a fixed distance, so the cost is linear.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document
from tfmd.languages.heads import guess_heads
from tfmd.languages.lists import lists_of
from tfmd.settings.language_codes import ENGLISH
from tfmd.singletons.features import Examples, context_positions, distinct_spans

_CHUNK = 2048  # mentions whose vectors are held at once
_BLOCK = 128  # mentions that are compared at once with all around them
_NEAR = 40  # words: about the reach of a pronoun
_WITNESS_SCORE = 0.5  # less likely mentions are scored, but are no evidence for others
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class _Directions:
    """Unit vectors of the mentions from number `first` on."""

    first: int
    means: Floats
    heads: Floats

    def cosines(self, judged: slice, others: slice) -> list[Floats]:
        rows, columns = (slice(s.start - self.first, s.stop - self.first) for s in (judged, others))
        return [unit[rows] @ unit[columns].T for unit in (self.means, self.heads)]


class Evidence:
    def __init__(
        self, document: Document, vectors: NDArray[np.float16], reach: int, language: str = ENGLISH
    ) -> None:
        """`vectors` are the tokens'; `reach` is in words, to either side."""
        self._vectors, self._reach = vectors, reach
        spans, tokens = distinct_spans(document), document.tokens
        self.spans = spans
        self._starts, self._ends = np.array(spans, np.int32).reshape(-1, 2).T.copy()
        scored = (mention for mention in document.mentions if mention.score is not None)
        unlikely = {m.span for m in scored if (m.score or 0) < _WITNESS_SCORE}
        self._witness = np.array([span not in unlikely for span in spans], bool)

        lists = lists_of(language)
        words, of_token = _distinct(tokens)
        stems = _distinct(map(lists.stem, words))[1][of_token]
        self._recurrences = _recurrences(stems, reach)
        phrases, of_span = _distinct(tuple(tokens[start : end + 1]) for start, end in spans)
        self._heads = guess_heads(lists, tokens, spans)
        self._head_stems = stems[self._heads]
        self._wordings = _distinct(map(lists.wording, phrases))[1][of_span]
        self._name = np.array(list(map(lists.is_name, words)), bool)[of_token[self._heads]]
        self._pronoun, self._definite = (
            np.array([test(phrase) for phrase in phrases], bool)[of_span]
            for test in (lists.is_pronoun, lists.is_definite)
        )
        # A name is the same however far away it returns.
        others = np.bincount(self._wordings, self._witness)[self._wordings] - self._witness
        self._name_returns = self._name & (others > 0)

    def examples(self) -> Iterator[Examples]:
        """Yield all the document's distinct spans in order, a chunk at a time.

        A mention's vectors are its first, last and head word, the word on each side, and its mean.
        """
        for judged in _slices(0, len(self._starts), _CHUNK):
            around = self._around(judged)
            inner = slice(judged.start - around.start, judged.stop - around.start)
            offset = max(0, int(self._starts[around.start]) - 1)
            stop = int(self._ends[around].max()) + 2
            tokens = self._vectors[offset:stop].astype(np.float32)
            starts, ends, heads = (
                p[around] - offset for p in (self._starts, self._ends, self._heads)
            )
            means = _over_spans(np.add, tokens, starts, ends) / (ends - starts + 1)[:, None].astype(
                "f"
            )
            directions = _Directions(around.start, _unit(means), _unit(tokens[heads]))
            blocks = _slices(judged.start, judged.stop, _BLOCK)
            pairs = np.concatenate([self._pair_features(block, directions) for block in blocks])
            recurring = self._recurrences[offset:stop]
            features = self._mention_features(judged, recurring, starts[inner], ends[inner])

            spans, nothing = np.stack([starts[inner], ends[inner]], axis=1), len(tokens)
            beside = context_positions(spans, 1)
            beside[beside < 0] = nothing
            slots = np.column_stack(
                [spans, heads[inner], beside, nothing + 1 + np.arange(len(spans))]
            )
            table = np.concatenate([tokens, np.zeros_like(tokens[:1]), means[inner]])
            yield Examples(table, slots, np.column_stack([*features, pairs]).astype(np.float32))

    def _around(self, judged: slice) -> slice:
        starts = self._starts
        edges = starts[judged.start] - self._reach, starts[judged.stop - 1] + self._reach + 1
        return slice(*np.searchsorted(starts, np.array(edges, starts.dtype)).tolist())

    def _mention_features(
        self, judged: slice, recurring: Floats, starts: NDArray[Any], ends: NDArray[Any]
    ) -> list[NDArray[Any]]:
        """`recurring` is how often each token recurs, and `starts` and `ends` index it."""
        head = self._recurrences[self._heads[judged]]
        rarest = _over_spans(np.minimum, recurring, starts, ends)
        return [
            self._pronoun[judged],
            self._name[judged],
            self._definite[judged],
            self._name_returns[judged],
            np.log1p(ends - starts) / 2,
            np.exp(-self._starts[judged] / _NEAR),
            np.exp((self._ends[judged] - len(self._vectors)) / _NEAR),
            head > 0,
            np.log1p(head) / 2,
            rarest > 0,
            np.log1p(rarest) / 2,
            _over_spans(np.add, np.sign(recurring), starts, ends) / (ends - starts + 1),
        ]

    def _pair_features(self, judged: slice, directions: _Directions) -> Floats:
        """Return `[judged, features]`: first of the earlier mentions, then of the later ones."""
        around, starts, ends = (
            self._around(judged),
            self._starts[judged, None],
            self._ends[judged, None],
        )
        before, after = slice(around.start, judged.stop), slice(judged.start, around.stop)
        columns = []
        for others, gaps, reached in (
            (before, starts - self._ends[before], self._starts[before] >= starts - self._reach),
            (after, self._starts[after] - ends, self._starts[after] <= starts + self._reach),
        ):
            side = reached & (gaps > 0) & self._witness[others]
            columns += self._side_features(judged, others, side, gaps, directions)
        return np.stack(columns, axis=1, dtype=np.float32)

    def _side_features(
        self, judged: slice, others: slice, side: Any, gaps: Any, directions: _Directions
    ) -> list[NDArray[Any]]:
        """`side` and `gaps` are `[judged, others]`: which pairs count, and the words between."""
        by_mean, by_head = (cosines * side for cosines in directions.cosines(judged, others))
        same_head = self._head_stems[judged, None] == self._head_stems[others]
        same_wording = self._wordings[judged, None] == self._wordings[others]
        definite = self._definite[others]
        headed, worded, near = (
            _Pairs.of(side & m) for m in (same_head, same_wording, gaps <= _NEAR)
        )
        pronouns = near.where(self._pronoun[others][near.columns])
        return [
            *(np.log1p(pairs.count()) / 2 for pairs in (headed, worded)),
            headed.where(definite[headed.columns]).count() > 0,
            near.where(near.pick(gaps) <= 3).count() > 0,
            *(p.most(_NEAR / (_NEAR + p.pick(gaps))) for p in (headed, worded, pronouns)),
            by_mean.max(axis=1, initial=0),
            *(p.most(p.pick(by_mean)) for p in (near, headed, worded, pronouns)),
            by_head.max(axis=1, initial=0),
            *(p.most(p.pick(by_head)) for p in (near, headed, pronouns)),
            *((by_head * m).max(axis=1, initial=0) for m in (~same_head, definite)),
        ]


@dataclass(frozen=True)
class _Pairs:
    """The few true cells of a matrix."""

    size: int
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]

    @classmethod
    def of(cls, matrix: NDArray[np.bool_]) -> "_Pairs":
        return cls(len(matrix), *np.divmod(np.flatnonzero(matrix), matrix.shape[1]))

    def where(self, kept: NDArray[np.bool_]) -> "_Pairs":
        return _Pairs(self.size, self.rows[kept], self.columns[kept])

    def pick(self, matrix: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(matrix[self.rows, self.columns])

    def count(self) -> NDArray[np.int64]:
        return np.bincount(self.rows, minlength=self.size)

    def most(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each row's largest value, or 0."""
        largest = np.zeros(self.size, values.dtype)
        np.maximum.at(largest, self.rows, values)
        return largest


def _slices(first: int, stop: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, stop)) for start in range(first, stop, size))


def _over_spans(
    reduce: np.ufunc, values: Floats, starts: NDArray[Any], ends: NDArray[Any]
) -> Floats:
    result, going, step = values[starts], np.flatnonzero(ends > starts), 1
    while len(going):
        result[going] = reduce(result[going], values[starts[going] + step])
        going, step = going[ends[going] - starts[going] > step], step + 1
    return result


def _unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors))
    return np.asarray(vectors / (lengths[:, None] + np.float32(1e-6)))


def _distinct(values: Iterable[Hashable]) -> tuple[list[Any], NDArray[np.int32]]:
    """The distinct values, and which of them each value is."""
    numbers: dict[Hashable, int] = {}
    indices = [numbers.setdefault(value, len(numbers)) for value in values]
    return list(numbers), np.array(indices, np.int32)


def _recurrences(words: NDArray[np.int32], reach: int) -> Floats:
    """For each token, how many others within `reach` are the same word."""
    order = np.argsort(words, kind="stable")
    keys = words[order].astype(np.int64) * (len(words) + reach + 1) + order
    counts = np.zeros(len(words), np.float32)
    counts[order] = keys.searchsorted(keys + reach, "right") - keys.searchsorted(keys - reach) - 1
    return counts

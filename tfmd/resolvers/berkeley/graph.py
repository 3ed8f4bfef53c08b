"""A document's choices of antecedent, as sums of weights.

A choice has about a hundred features, but shares most with other choices. So features are summed
once per part: a mention with an antecedent's type, an antecedent with a mention's type, and each
distinct combination of pair features. A choice then adds up a few parts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.resolvers.berkeley.features import TYPES, Column, Features

SLOTS = 1 + len(TYPES) + len(TYPES) ** 2
"""A feature's weights: alone, with the mention's type, and with both types."""
NO_FEATURE = 0
"""The row of the weights that stays zero."""
Row = Callable[[str], int]
Ints = NDArray[Any]


@dataclass(frozen=True)
class Graph:
    """Mention `i` has `i + 1` choices in a run: each earlier mention, and last a new chain."""

    used: Ints
    """The places in the flat weights that it reads."""
    terms: Ints
    """For one part after another, its places in `used`."""
    sizes: Ints
    """`[parts]`: how many terms each has."""
    parts: Ints
    """`[parts per choice, choices]`"""
    mentions: int

    @property
    def firsts(self) -> Ints:
        """Where each mention's choices start."""
        return np.cumsum(np.arange(self.mentions))

    def scores(self, weights: NDArray[Any]) -> NDArray[Any]:
        """`weights` are those at `used`."""
        sums = np.add.reduceat(weights.take(self.terms), np.cumsum(self.sizes) - self.sizes)
        return np.asarray(sums.take(self.parts).sum(axis=0))

    def gradient(self, of_scores: NDArray[Any]) -> NDArray[Any]:
        of_parts: Any = sum(np.bincount(p, of_scores, len(self.sizes)) for p in self.parts)
        return np.bincount(self.terms, of_parts.repeat(self.sizes), len(self.used))


class _Parts:
    """Gathers the parts' terms. Part 0 is empty."""

    def __init__(self) -> None:
        self.terms, self.sizes, self._count = [np.zeros(1, np.int64)], [np.ones(1, np.int64)], 1

    def add(self, rows: Ints, ours: Ints, theirs: Ints | None, which: Ints) -> Ints:
        """`rows` is `[parts, features]`, the types are `[parts]`, and `which` picks parts."""
        slots = [0 * ours, 1 + ours]
        if theirs is not None:
            slots.append(1 + len(TYPES) * (1 + ours) + theirs)
        terms = np.concatenate([SLOTS * rows + slot[:, None] for slot in slots], axis=1)
        kept = terms >= SLOTS
        terms[:, 0] *= kept[:, 0]
        kept[:, 0] = True  # a sum needs one term
        self.terms.append(terms[kept])
        self.sizes.append(kept.sum(axis=1))
        self._count += len(rows)
        return np.asarray(self._count - len(rows) + which)


def build_graph(features: Features, row_of: Row) -> Graph:
    """There must be a mention."""
    types, count, parts = features.types, len(features.types), _Parts()
    later, earlier = np.tril_indices(count, -1)
    own = [a + b for a, b in zip(features.of_mention, features.of_anaphor, strict=True)]
    linking = []
    codes, which = _distinct(later * len(TYPES) + types[earlier])
    mention, theirs = np.divmod(codes, len(TYPES))
    linking.append(parts.add(_rows(own, "old", row_of)[mention], types[mention], theirs, which))
    codes, which = _distinct(earlier * len(TYPES) + types[later])
    mention, ours = np.divmod(codes, len(TYPES))
    rows = _rows(features.of_mention, "antecedent", row_of)[mention]
    linking.append(parts.add(rows, ours, types[mention], which))
    for columns in features.of_pair:
        rows, sample, which = _pair_rows(
            columns, types[later] * len(TYPES) + types[earlier], row_of
        )
        linking.append(parts.add(rows, types[later[sample]], types[earlier[sample]], which))
    is_new = np.equal(*np.tril_indices(count))
    choices = np.zeros((len(linking), len(is_new)), np.int32)
    choices[:, ~is_new] = linking
    choices[0, is_new] = parts.add(_rows(own, "new", row_of), types, None, np.arange(count))
    used, terms = _distinct(np.concatenate(parts.terms))
    sizes = np.concatenate(parts.sizes)
    return Graph(used.astype(np.int32), terms.astype(np.int32), sizes, choices, count)


def _distinct(codes: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, for small numbers, without sorting."""
    present = np.zeros(codes.max(initial=0) + 1, bool)
    present[codes] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]


def _rows(names: Sequence[Sequence[str]], role: str, row_of: Row) -> Ints:
    rows = np.full((len(names), max(map(len, names))), NO_FEATURE)
    for row, of_mention in zip(rows, names, strict=True):
        row[: len(of_mention)] = [row_of(f"{role} {name}") for name in of_mention]
    return rows


def _pair_rows(columns: list[Column], codes: Ints, row_of: Row) -> tuple[Ints, Ints, Ints]:
    """Return each distinct combination's rows, a pair that has it, and each pair's combination."""
    for _, values in columns:
        codes = _distinct(codes * (values.max(initial=0) + 2) + values + 1)[1]
    sample = np.zeros(codes.max(initial=-1) + 1, np.int64)
    sample[codes] = np.arange(len(codes))
    rows = []
    for name, values in columns:
        by_value = [row_of(f"{name}={value}") for value in range(values.max(initial=0) + 1)]
        rows.append(np.array([*by_value, NO_FEATURE])[values[sample]])
    return np.stack(rows, axis=1), sample, codes

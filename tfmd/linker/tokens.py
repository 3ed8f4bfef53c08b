"""A document's tokens as both of the linker's networks read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.features.shapes import piece_shapes
from tfmd.linker.lexicon import Lexicon

Integers = NDArray[np.int32]


@dataclass(frozen=True)
class Tokens:
    contextual: NDArray[np.float16]  # [tokens, size]
    lexicon: Lexicon
    entries: Integers
    """Each one's row in the lexicon."""
    words: Integers
    """Each one's place in the linker's own few words from 1, or 0."""
    shapes: Integers

    @classmethod
    def of(
        cls, tokens: Sequence[str], vectors: NDArray[Any], words: Sequence[str], lexicon: Lexicon
    ) -> "Tokens":
        numbers = {word: number for number, word in enumerate(words, 1)}
        known = {
            token: (lexicon.row_of(token), numbers.get(token.lower(), 0), piece_shapes(token, 1)[0])
            for token in set(tokens)
        }
        columns = np.array([known[token] for token in tokens], np.int32).reshape(-1, 3)
        return cls(vectors, lexicon, *columns.T)

    @property
    def size(self) -> int:
        return int(self.contextual.shape[1] + self.lexicon.vectors.shape[1])

    def at(self, places: NDArray[Any]) -> NDArray[np.float32]:
        """Each place's contextual vector and its word's, side by side."""
        parts = self.contextual[places], self.lexicon.at(self.entries[places])
        return np.concatenate(parts, axis=-1, dtype=np.float32)

    def means(self, spans: Integers) -> NDArray[np.float32]:
        """`[spans, size]`. Spans of one width are summed together, which is the fast way."""
        widths = spans[:, 1] - spans[:, 0] + 1
        means = np.zeros((len(spans), self.size), np.float32)
        for width in np.unique(widths):
            alike = widths == width
            means[alike] = self.at(spans[alike, :1] + np.arange(width)).mean(axis=1)
        return means


def offsets_of(sizes: Sequence[int]) -> Integers:
    """Codes of several kinds share one table, in which each kind has a run of rows."""
    return np.cumsum([0, *sizes[:-1]], dtype=np.int32)

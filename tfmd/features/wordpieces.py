"""Tokens to wordpieces: the one owner of that offset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from tfmd.features.shapes import piece_shapes
from tfmd.features.subwords import subwords_of
from tfmd.models.identities import Pooling, WordpieceVocabulary

Pieces = list[list[int]]
"""The wordpiece ids of each token."""
_REMEMBERED_WORDS = 50_000
_BEYOND_ANY_ID = 1 << 24
_ONE_WINDOW = 510  # pieces, in the usual BERT
_PIECES_PER_TOKEN = 5  # prose has under two


class Wordpieces:
    def __init__(self, vocabulary: WordpieceVocabulary, shaped: bool = False) -> None:
        """If `shaped`, each id carries its piece's shape, which `pack` takes off again."""
        self._shaped = shaped
        self._unknown, self._first, self._last = map(vocabulary.pieces.index, vocabulary.controls)
        self._subwords = subwords_of(vocabulary)
        self._pieces_of = lru_cache(_REMEMBERED_WORDS)(self._encode)

    def split(self, tokens: Sequence[str]) -> Pieces:
        """Where addresses or runs of marks would fill many windows, only their starts are read."""
        pieces = list(map(self._pieces_of, tokens))
        if sum(map(len, pieces)) > max(_ONE_WINDOW, _PIECES_PER_TOKEN * len(tokens)):
            return [of_token[:_PIECES_PER_TOKEN] for of_token in pieces]
        return pieces

    def _encode(self, token: str) -> list[int]:
        """A token with no wordpiece, such as a soft hyphen, keeps its place as `[UNK]`."""
        ids = self._subwords(token) or [self._unknown]
        shapes = piece_shapes(token, len(ids)) if self._shaped else [0] * len(ids)
        return [shape * _BEYOND_ANY_ID + piece for shape, piece in zip(shapes, ids, strict=True)]

    def pack(
        self, texts: Sequence[Pieces], limit: int, padded: Callable[[int], int] = int
    ) -> "PackedPieces":
        """Lay texts out as encoder inputs of at most `limit` pieces, `[CLS]` and `[SEP]` included.

        A longer text becomes overlapping windows, and each piece is read from the window in
        which it is most central. `padded` may round the width up.
        """
        flat = [list(chain.from_iterable(text)) for text in texts]
        room = limit - 2
        longest = min(room, max(map(len, flat))) + 2
        width = min(limit, padded(longest))
        windows: list[list[int]] = []
        positions = []
        for pieces in flat:
            starts = np.array(window_starts(len(pieces), room))
            index = np.arange(len(pieces))
            owner = np.searchsorted((starts[:-1] + starts[1:] + room) / 2, index, side="right")
            positions.append((len(windows) + owner) * width + index - starts[owner] + 1)
            windows += [[self._first, *pieces[at : at + room], self._last] for at in starts]
        ids = np.zeros((len(windows), width), np.int32)
        mask = np.zeros_like(ids)
        for row, window in enumerate(windows):
            ids[row, : len(window)] = window
            mask[row, : len(window)] = 1
        bounds = [np.array(list(accumulate(map(len, text), initial=0))) for text in texts]
        shapes, ids = np.divmod(ids, _BEYOND_ANY_ID)
        return PackedPieces(ids, shapes, mask, positions, bounds)


@dataclass(frozen=True)
class PackedPieces:
    ids: NDArray[np.int32]  # [windows, pieces]
    shapes: NDArray[np.int32]  # [windows, pieces]
    mask: NDArray[np.int32]  # [windows, pieces]
    positions: list[NDArray[np.int64]]  # per text: each piece's place in the flattened windows
    bounds: list[NDArray[np.int64]]  # per text: token t has pieces bounds[t] to bounds[t + 1]

    def first_pieces(self, text: int) -> NDArray[np.int64]:
        """The place of each token's first piece in the flattened windows."""
        return self.positions[text][self.bounds[text][:-1]]

    def token_means(self, text: int, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Average `[windows * pieces, size]` vectors over each token's pieces."""
        bounds = self.bounds[text]
        sums = np.add.reduceat(vectors[self.positions[text]], bounds[:-1])
        return np.divide(sums, np.diff(bounds)[:, None], dtype=np.float32)

    def pooled(self, text: int, vectors: NDArray[np.float32], how: Pooling) -> NDArray[np.float32]:
        """Turn `[windows * pieces, size]` vectors into one for each token."""
        if how == "first":
            return vectors[self.first_pieces(text)]
        if how == "max":
            return np.maximum.reduceat(vectors[self.positions[text]], self.bounds[text][:-1])
        return self.token_means(text, vectors)


def window_starts(length: int, size: int) -> list[int]:
    """Start windows of `size` at most half a window apart, so that they cover `length`."""
    if length <= size:
        return [0]
    return [*range(0, length - size, max(1, size // 2)), length - size]

"""Rows to the arrays that a network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tfmd.features.rows import Row, all_spans, candidate_mask
from tfmd.features.settings import InputSettings
from tfmd.features.word_vectors import WordVectors
from tfmd.features.wordpieces import Wordpieces
from tfmd.models.description import Description
from tfmd.models.folder import Arrays

Vectors = NDArray[np.float32]
"""One sentence's contextual embeddings: `[tokens, size, layers]`."""
_CHARACTER_PADDING = 5


class ContextualVectors(Protocol):
    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None: ...


@dataclass(frozen=True)
class Batch:
    rows: Sequence[Row]
    inputs: Arrays
    candidates: NDArray[np.bool_]  # [rows, spans]


def input_shapes(description: Description) -> dict[str, tuple[list[int | None], str]]:
    """Return each input's shape and type. `None` stands for an axis that varies."""
    per_token: list[int | None] = [None, None]  # [rows, tokens]
    shapes: dict[str, tuple[list[int | None], str]] = {
        "lengths": ([None], "int32"),
        "spans": ([None, 2], "int32"),
    }
    if embedder := description.embedder:
        shapes["contextual"] = [*per_token, description.embedded_size, embedder.layers], "float32"
    if description.context_vectors:
        shapes["context_vectors"] = [*per_token, description.context_vectors.size], "float32"
    if description.head_vectors:
        shapes["head_vectors"] = [*per_token, description.head_vectors.size], "float32"
    if description.characters:
        shapes["characters"] = shapes["character_owners"] = [None], "int32"
        shapes["token_slots"] = per_token, "int32"
    if description.wordpieces:
        shapes["piece_ids"] = shapes["piece_mask"] = [None, None], "int32"  # [windows, pieces]
        shapes["first_pieces"] = per_token, "int32"
        if description.settings.word_shapes:
            shapes["piece_shapes"] = [None, None], "int32"
    return shapes


def bucket(size: int) -> int:
    """Round up to 8, 12, 16, 24, 32, 48 and so on, so that XLA compiles few shapes."""
    power = 1 << (max(size, 8) - 1).bit_length()
    return power * 3 // 4 if 8 < size <= power * 3 // 4 else power


class Featurizer:
    """Makes a network's inputs, for running an export outside tfmd.

    `description` is that of a loaded `Detector`. For a model whose encoder is a BERT,
    `word_vectors` is an empty dictionary. `bucketed` pads the inputs to a few shapes, for XLA.
    """

    def __init__(
        self,
        description: Description[InputSettings],
        word_vectors: dict[str, WordVectors],
        bucketed: bool = False,
    ) -> None:
        self._description = description
        self._word_vectors = word_vectors
        self._padded = bucket if bucketed else int
        self._character_ids = {c: index for index, c in enumerate(description.characters, 1)}
        vocabulary, shaped = description.wordpieces, description.settings.word_shapes
        self._wordpieces = Wordpieces(vocabulary, shaped) if vocabulary else None

    def cost(self, row: Row) -> int:
        """The row's length for the encoder: in wordpieces if it reads those, else in tokens."""
        if self._wordpieces:
            return sum(map(len, self._wordpieces.split(row.tokens))) + 2
        return len(row.tokens)

    def batch(self, rows: Sequence[Row], contextual: ContextualVectors | None) -> Batch:
        """Return a batch whose `inputs` are the arrays for these rows, by name.

        Its `candidates` say which spans lie within each row. For a BERT, `contextual` is `None`.
        """
        lengths = [len(row.tokens) for row in rows]
        shape = self._padded(len(rows)), self._padded(max(lengths))
        spans = all_spans(shape[1], self._description.settings.max_span_width)
        candidates = candidate_mask(rows, spans)
        if self._description.settings.window_tokens and self._padded is int:
            is_wanted = candidates.any(axis=0)  # most spans of a window cross a sentence's end
            spans, candidates = spans[is_wanted], candidates[:, is_wanted]
        inputs: Arrays = {
            "lengths": pad_rows(np.array(lengths, np.int32), shape[0]),
            "spans": spans,
        }
        if embedder := self._description.embedder:
            assert contextual is not None
            size = self._description.embedded_size
            vectors = np.zeros((*shape, size, embedder.layers), np.float32)
            for row, out in zip(rows, vectors, strict=False):
                contextual.read(row.document, row.sentence, row.first, out[: len(row.tokens)])
            inputs["contextual"] = vectors
        for name, table in self._word_vectors.items():
            inputs[name] = np.zeros((*shape, table.size), np.float32)
            for row, out in zip(rows, inputs[name], strict=False):
                out[: len(row.tokens)] = [table.unit_vector(token) for token in row.tokens]
        if self._character_ids:
            inputs |= self._characters(rows, shape)
        if self._wordpieces:
            inputs |= self._pieces(self._wordpieces, rows, shape)
        return Batch(rows, inputs, candidates)

    def _characters(self, rows: Sequence[Row], shape: tuple[int, int]) -> Arrays:
        """Spell each distinct word once, end to end, so that one long word pads no other.

        A word owns the windows that start on its characters or on its first padding position.
        """
        padding = max(_CHARACTER_PADDING, *self._description.settings.filter_widths)
        slots: dict[str, int] = {}
        token_slots = np.zeros(shape, np.int32)
        for row, out in zip(rows, token_slots, strict=False):
            out[: len(row.tokens)] = [slots.setdefault(token, len(slots)) for token in row.tokens]
        ids: list[int] = []
        owners: list[int] = []
        for word, slot in slots.items():
            ids += [self._character_ids.get(character, 0) for character in word] + [0] * padding
            owners += [slot] * (len(word) + 1) + [-1] * (padding - 1)
        spare = self._padded(len(ids)) - len(ids)
        return {
            "characters": np.array(ids + [0] * spare, np.int32),
            "character_owners": np.array(owners + [-1] * spare, np.int32),
            "token_slots": token_slots,
        }

    def _pieces(
        self, wordpieces: Wordpieces, rows: Sequence[Row], shape: tuple[int, int]
    ) -> Arrays:
        assert self._description.bert is not None
        positions = self._description.bert.max_position_embeddings
        limit = min(positions, self._description.settings.max_bert_sent_len)
        packed = wordpieces.pack([wordpieces.split(r.tokens) for r in rows], limit, self._padded)
        first_pieces = np.zeros(shape, np.int32)
        for index, row in enumerate(rows):
            first_pieces[index, : len(row.tokens)] = packed.first_pieces(index)
        windows = self._padded(len(packed.ids))
        inputs = {
            "piece_ids": pad_rows(packed.ids, windows),
            "piece_mask": pad_rows(packed.mask, windows),
            "first_pieces": first_pieces,
        }
        if self._description.settings.word_shapes:
            inputs["piece_shapes"] = pad_rows(packed.shapes, windows)
        return inputs


def pad_rows(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """Add rows of zeros, up to `rows`."""
    padded = np.zeros((rows, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded

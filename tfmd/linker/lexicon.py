"""A vector for each common word, whatever its context.

Training for mention detection wears down what an encoder's last layer says about a word's own
meaning, such as that Susan is a woman's name. Its input embeddings keep that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError
from tfmd.languages.english.agreement import GENDER_PAIRS
from tfmd.models.folder import read_arrays, read_notes, write_arrays

LEXICON = "lexicon.safetensors"
_STEPS_PER_SPREAD = 20  # of the 8-bit numbers
_SPREAD = 0.4  # as the token vectors have


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: list[str]
    vectors: NDArray[np.int8]
    """`[1 + words, size]`, after zeros for unknown words. The first column is higher for males."""

    @classmethod
    def fit(cls, pieces: Sequence[str], embeddings: NDArray[Any], size: int) -> "Lexicon":
        """Keep the whole words' leading components, beside the direction of gender."""
        rows = {piece.lower(): row for row, piece in enumerate(pieces) if piece.isalpha()}
        x = embeddings[list(rows.values())].astype(np.float64)
        x -= x.mean(axis=0)
        x /= np.linalg.norm(x, axis=1, keepdims=True) + 1e-9
        place = {word: number for number, word in enumerate(rows)}
        pairs = (pair for pair in GENDER_PAIRS if place.keys() >= set(pair))
        gender = sum((x[place[he]] - x[place[she]] for he, she in pairs), np.zeros(x.shape[1]))
        x = x @ np.column_stack([gender, np.linalg.eigh(x.T @ x)[1][:, ::-1][:, : size - 1]])
        steps = np.round(x * _STEPS_PER_SPREAD / (x.std(axis=0) + 1e-9)).clip(-127, 127)
        return cls(list(rows), np.pad(steps, [(1, 0), (0, 0)]).astype(np.int8))

    @classmethod
    def empty(cls) -> "Lexicon":
        return cls([], np.zeros((1, 1), np.int8))

    @classmethod
    def read(cls, folder: Path) -> "Lexicon":
        arrays, notes = read_arrays(folder / LEXICON), read_notes(folder / LEXICON)
        if arrays.keys() != {"vectors"} or "words" not in notes:
            raise TfmdError(f"{folder / LEXICON}: is damaged; copy the model again")
        return cls(notes["words"].split(), arrays["vectors"])

    def write(self, folder: Path) -> None:
        write_arrays(folder / LEXICON, {"vectors": self.vectors}, {"words": " ".join(self.words)})

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words, 1)}

    def row_of(self, token: str) -> int:
        return self.rows.get(token.lower().removesuffix("."), 0)

    def at(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        return self.vectors[rows] * np.float32(_SPREAD / _STEPS_PER_SPREAD)

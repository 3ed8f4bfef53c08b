"""Brings word or token vectors to one size and scale, whatever made them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError
from tfmd.models.folder import read_arrays, write_arrays

PROJECTION = "projection.safetensors"
_SMALL_ROWS, _SMALL_MATRIX = 4, 250_000
_ONE_THREADS_PRODUCT = 500_000  # multiplications; OpenBLAS shares out any more
_SPREAD = 0.4  # about GloVe's own, so that the paper's learning rates suit any file


@dataclass(frozen=True, eq=False)
class Projection:
    mean: NDArray[np.float32]  # [inputs]
    matrix: NDArray[np.float32]  # [inputs, size]

    @classmethod
    def identity(cls, size: int) -> "Projection":
        return cls(np.zeros(size, np.float32), np.eye(size, dtype=np.float32))

    @classmethod
    def fit(cls, blocks: Iterable[NDArray[Any]], size: int, whitening: float = 0.0) -> "Projection":
        """Centre, and keep the leading components of wider vectors.

        `whitening` evens their spreads out: at 1 wholly, so that no few directions rule a cosine.
        """
        count, total, products = 0, np.zeros(1), np.zeros(1)
        for block in blocks:
            block = block.astype(np.float32)
            count += len(block)
            total, products = total + block.sum(axis=0, dtype=float), products + block.T @ block
        mean = total / count
        covariance = products / count - np.outer(mean, mean)
        matrix = np.eye(len(mean))
        if size < len(mean) or whitening:
            variances, axes = np.linalg.eigh(covariance)
            variances = np.maximum(variances, 1e-6 * variances[-1] + 1e-12)
            matrix = (axes * variances ** (-whitening / 2))[:, ::-1][:, :size]
        spread = np.sqrt(max(0.0, np.mean(np.sum(matrix * (covariance @ matrix), axis=0))))
        return cls(mean.astype(np.float32), (matrix * _SPREAD / (spread or 1)).astype(np.float32))

    @classmethod
    def read(cls, folder: Path) -> "Projection":
        arrays = read_arrays(folder / PROJECTION)
        if arrays.keys() != {"mean", "matrix"}:
            raise TfmdError(f"{folder / PROJECTION}: is damaged; copy the model again")
        return cls(arrays["mean"], arrays["matrix"].astype(np.float32, copy=False))

    def write(self, folder: Path, halved: bool = False) -> None:
        matrix = self.matrix.astype(np.float16) if halved else self.matrix
        write_arrays(folder / PROJECTION, {"mean": self.mean, "matrix": matrix}, {})

    @property
    def size(self) -> int:
        return int(self.matrix.shape[1])

    def __call__(self, vectors: NDArray[Any]) -> NDArray[np.float16]:
        """In half precision, since a whole book's are held at once."""
        return np.asarray((vectors - self.mean) @ self.matrix, np.float16)

    def on_one_core(self, vectors: NDArray[np.float32]) -> NDArray[np.float16]:
        """In products too small for BLAS's threads, which would slow a network beside it."""
        if self.matrix.size > _SMALL_MATRIX:  # it leaves the cache, and its network is far slower
            return self(vectors.reshape(-1, len(self.mean))).reshape(*vectors.shape[:-1], self.size)
        flat = vectors.reshape(-1, len(self.mean))
        rows = min(_SMALL_ROWS, _ONE_THREADS_PRODUCT // self.matrix.size)
        padded = np.zeros((-(-len(flat) // rows), rows, len(self.mean)), np.float32)
        padded.reshape(-1, len(self.mean))[: len(flat)] = flat
        projected = self(padded).reshape(-1, self.size)
        return projected[: len(flat)].reshape(*vectors.shape[:-1], self.size)

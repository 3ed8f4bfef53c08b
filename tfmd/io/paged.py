"""An array that waits on the disk, and is in memory only while a part of it is read."""

import mmap
import tempfile
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGEST_IN_MEMORY = 100_000_000  # bytes


def empty_paged(shape: tuple[int, ...], kind: Any) -> NDArray[Any]:
    """A small one is an ordinary array. The file of a large one has no name, and goes with it."""
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    if size <= _LARGEST_IN_MEMORY:
        return np.empty(shape, kind)
    with tempfile.TemporaryFile() as file:
        for _ in range(0, size, 1 << 20):  # a full disk is an error here, but a crash once mapped
            file.write(bytes(1 << 20))
        file.flush()
        return np.ndarray(shape, kind, mmap.mmap(file.fileno(), size))


def page_out(array: NDArray[Any]) -> None:
    """Give back the memory of what was read or written. The values stay."""
    if isinstance(array.base, mmap.mmap):
        with suppress(AttributeError):  # Windows decides by itself
            array.base.madvise(mmap.MADV_DONTNEED)

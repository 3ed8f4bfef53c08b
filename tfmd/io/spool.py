"""Temporary files, for what cannot go on until the input has ended."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Self

from tfmd.io.textfile import ByteStream, require_size

_IN_MEMORY = 1 << 22


class Spool:
    """A list that is on the disk once it is large. Only this process sees its file."""

    def __enter__(self) -> Self:
        self._file, self._length = tempfile.SpooledTemporaryFile(_IN_MEMORY), 0
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._length

    def append(self, item: Any) -> int:
        """Return its place, for `at` once all are appended."""
        place = self._file.tell()
        self._file.write(pickle.dumps(item))
        self._length += 1
        return place

    def at(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._length))


@contextmanager
def seekable(data: ByteStream) -> Iterator[IO[bytes]]:
    """Zip and Parquet files have their contents at the end, so a pipe or a gzip is copied first."""
    if data.is_seekable:
        data.stream.seek(0)
        yield data.stream
        return
    with tempfile.TemporaryFile() as copy:
        while block := data.read():
            copy.write(block)
            require_size(copy.tell(), data.name)
        copy.seek(0)
        yield copy

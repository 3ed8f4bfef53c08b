"""Makes a change to a file all-or-nothing, which HDF5 does not do by itself.

Before a stored byte is overwritten, it is copied to `FILE.journal`. Deleting the journal commits
the change. Whoever finds a journal puts the old bytes back and cuts the file to its old length.
Callers hold the file's lock.
"""

import io
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from tfmd.io.storage import beside, create_like

_RECORD = struct.Struct("<QQ")  # offset and length; then that many bytes and a checksum
_CHECKSUM = struct.Struct("<I")


class _JournaledFile(io.FileIO):
    def __init__(self, path: Path, journal: BinaryIO) -> None:
        super().__init__(path, "r+")
        self._journal = journal
        self._stored_length = path.stat().st_size
        self.failure: OSError | None = None
        self._record(self._stored_length, b"")

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        # HDF5 cannot close a file after a failed write, so the failure is raised afterwards.
        if self.failure is None:
            try:
                self._save(self.tell(), len(view))
                written = 0
                while written < len(view):
                    written += super().write(view[written:])
            except OSError as error:
                self.failure = error
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        size = self.tell() if size is None else size
        return size if self.failure else super().truncate(max(size, self._stored_length))

    def _save(self, offset: int, length: int) -> None:
        if offset < self._stored_length:
            self._record(offset, self.read(min(length, self._stored_length - offset)))
            self.seek(offset)

    def _record(self, offset: int, old: bytes) -> None:
        record = _RECORD.pack(offset, len(old)) + old
        self._journal.write(record + _CHECKSUM.pack(zlib.crc32(record)))
        self._journal.flush()
        os.fsync(self._journal.fileno())


@contextmanager
def transaction(path: Path) -> Iterator[io.FileIO]:
    """Yield the existing file `path`; unless the block ends well, its writes are undone."""
    roll_back(path)
    try:
        with create_like(_journal_of(path), path) as journal, _JournaledFile(path, journal) as file:
            yield file
            if file.failure:
                raise file.failure
            os.fsync(file.fileno())
        _journal_of(path).unlink()
    finally:
        roll_back(path)


def roll_back(path: Path) -> None:
    """Undo an unfinished change, if there was one."""
    journal = _journal_of(path)
    if not journal.exists():
        return
    records = list(_whole_records(journal.read_bytes()))
    if records and path.exists():
        stored_length = records[0][0]
        with path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) >= stored_length:
                for offset, old in reversed(records):
                    file.seek(offset)
                    file.write(old)
                file.truncate(stored_length)
                os.fsync(file.fileno())
    journal.unlink()


def _journal_of(path: Path) -> Path:
    return beside(path, ".journal")


def _whole_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """A record that is cut off ends the journal: the write that it guards had not begun."""
    start = 0
    while start + _RECORD.size <= len(data):
        offset, length = _RECORD.unpack_from(data, start)
        end = start + _RECORD.size + length
        if data[end : end + _CHECKSUM.size] != _CHECKSUM.pack(zlib.crc32(data[start:end])):
            return
        yield offset, data[start + _RECORD.size : end]
        start = end + _CHECKSUM.size

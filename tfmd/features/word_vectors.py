"""Word vectors in GloVe's text format, parsed once into an SQLite index and read from there."""

import codecs
import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tfmd.errors import TfmdError
from tfmd.io.progress import progress_bar
from tfmd.io.storage import value_digest

_INDEX_VERSION = 1
_REMEMBERED_WORDS = 50_000


class WordVectors:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise TfmdError(
                f"{path}: no such file of word vectors; run ./setup_all.sh or supply it"
            )
        status = path.stat()
        stamp = f"{_INDEX_VERSION} {status.st_size} {status.st_mtime_ns}"
        index = _index_path(path)
        with FileLock(index.with_name(index.name + ".lock")):
            if _stamp_of(index) != stamp:
                _build_index(path, index, stamp)
            self._database = sqlite3.connect(index, check_same_thread=False)
        self.size: int
        self.fingerprint: str
        self.size, self.fingerprint = self._database.execute(
            "SELECT size, fingerprint FROM source"
        ).fetchone()
        self._turn = threading.Lock()
        self.unit_vector = lru_cache(_REMEMBERED_WORDS)(self._unit_vector)

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM vectors").fetchone()[0])

    def get(self, word: str) -> NDArray[np.float32] | None:
        with self._turn:
            query = "SELECT vector FROM vectors WHERE word = ?"
            found = self._database.execute(query, [word.encode()]).fetchone()
        return np.frombuffer(found[0], np.float32) if found else None

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Yield all the vectors, as `[words, size]`."""
        rows = self._database.execute("SELECT vector FROM vectors")
        while block := rows.fetchmany(_REMEMBERED_WORDS):
            yield np.stack([np.frombuffer(vector, np.float32) for (vector,) in block])

    def _unit_vector(self, word: str) -> NDArray[np.float32]:
        """The vector at length 1, or zeros for an unknown word."""
        vector = self.get(word)
        if vector is None:
            return np.zeros(self.size, np.float32)
        return vector / np.float32(np.linalg.norm(vector) or 1)


def _index_path(path: Path) -> Path:
    if os.access(path.parent, os.W_OK):
        return path.with_name(path.name + ".index.sqlite")
    name = f"{path.name}.{value_digest(str(path.resolve()))[:12]}.index.sqlite"
    return user_cache_path("tfmd", ensure_exists=True) / name


def _stamp_of(index: Path) -> str | None:
    if not index.exists():
        return None
    try:
        with closing(sqlite3.connect(index)) as database:
            return str(database.execute("SELECT stamp FROM source").fetchone()[0])
    except sqlite3.DatabaseError:
        return None


def _build_index(path: Path, index: Path, stamp: str) -> None:
    partial = index.with_name(index.name + ".partial")
    partial.unlink(missing_ok=True)
    parser = _Parser(path)
    try:
        with closing(sqlite3.connect(partial)) as database, database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("PRAGMA page_size = 16384")
            database.execute("CREATE TABLE vectors (word BLOB PRIMARY KEY, vector BLOB)")
            database.execute("CREATE TABLE source (stamp, size, fingerprint)")
            # Of two lines for one word the later counts, as in dali-md.
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", parser.entries())
            origin = stamp, parser.size, parser.digest.hexdigest()
            database.execute("INSERT INTO source VALUES (?, ?, ?)", origin)
        partial.replace(index)
    except sqlite3.OperationalError as error:
        raise TfmdError(f"{index}: cannot write ({error}); mend that and run again") from error
    finally:
        partial.unlink(missing_ok=True)


class _Parser:
    """Counts numbers from the right, because some of GloVe's words hold spaces."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self.digest = hashlib.sha256()

    def entries(self) -> Iterator[tuple[bytes, bytes]]:
        found = False
        for number, line in self._lines():
            if not self.size:
                fields = line.split()
                if len(fields) == 2 and all(field.isdigit() for field in fields):
                    self.size = int(fields[1])  # word2vec's count of words, and their size
                    continue
                self.size = next((i for i, f in enumerate(fields[:0:-1]) if not _is_number(f)), 0)
                self.size = self.size or len(fields) - 1
            yield self._entry(number, line)
            found = True
        if not found:
            raise TfmdError(f"{self.path}: holds no vectors; supply a file in GloVe's text format")

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        total, title = self.path.stat().st_size, f"Indexing {self.path.name}"
        with (
            self.path.open("rb") as stream,
            progress_bar(desc=title, total=total, unit="B", unit_scale=True, delay=2) as progress,
        ):
            for number, line in enumerate(stream, 1):
                self.digest.update(line)
                progress.update(len(line))
                if line := line.removeprefix(codecs.BOM_UTF8).rstrip():
                    yield number, line

    def _entry(self, number: int, line: bytes) -> tuple[bytes, bytes]:
        word, *numbers = line.rsplit(None, self.size)
        try:
            vector = np.array(numbers, np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if not 0 < len(vector) == self.size or not np.isfinite(vector).all():
            raise TfmdError(
                f"{self.path}:{number}: expected a word and {self.size or 'its'} numbers in UTF-8 "
                "text; mend the line or fetch the file again"
            )
        return word, vector.tobytes()


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True

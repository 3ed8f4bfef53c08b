"""The HDF5 cache of contextual embeddings, in dali-md's layout (see docs/stored-formats.md)."""

import json
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from filelock import FileLock

from tfmd.document import Document
from tfmd.errors import TfmdError, first_line
from tfmd.features import journal
from tfmd.features.inputs import Vectors
from tfmd.io.storage import atomic_write, beside, value_digest
from tfmd.models.identities import Embedder

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


def stored_embedder(path: Path) -> Embedder | None:
    """Say whose vectors a cache holds. One that dali-md wrote counts as ELMo."""
    if not path.exists():
        return None
    with _reading(path) as file:
        if "embedder" in file.attrs:
            return Embedder(**json.loads(file.attrs["embedder"]))
        for group in file.values():
            for dataset in group.values() if isinstance(group, h5py.Group) else [None]:
                if not isinstance(dataset, h5py.Dataset) or dataset.ndim != 3:
                    raise TfmdError(f"{path}: this is no feature cache; name another file")
                return Embedder.unidentified_elmo(*dataset.shape[1:])
    return None


class FeatureCache:
    """One embedder's vectors. Nothing stored is ever deleted, so readers need no lock."""

    def __init__(self, path: Path, embedder: Embedder) -> None:
        """Use `path`, or a file beside it, so that no file mixes two embedders' vectors."""
        self._named = path
        self.embedder = embedder
        holder = stored_embedder(path)
        if holder and holder.matches(embedder):
            self.embedder = embedder if embedder.fingerprint else holder
        elif holder or self._beside(embedder).exists():
            path = self._beside(embedder)
        self.path = path.resolve()

    def missing(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents that have words but no vectors, each once."""
        wanted = {(_name(d), _fingerprint(d)): d for d in documents if d.token_count}
        if not self.path.exists():
            return list(wanted.values())
        with _reading(self.path) as file:
            return [document for document in wanted.values() if _find(file, document) is None]

    def add(self, entries: Sequence[tuple[Document, list[Vectors]]]) -> None:
        """Store documents' vectors, all or none."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.embedder.kind == "elmo" and not self.path.exists():
            self._replace_stand_in()
        with _lock(self.path):
            if not self.path.exists():
                journal.roll_back(self.path)
                with atomic_write(self.path) as stream, h5py.File(stream, "w"):
                    pass
            try:
                with journal.transaction(self.path) as stream, h5py.File(stream, "r+") as file:
                    self._claim(file)
                    for document, vectors in entries:
                        if _find(file, document) is None:
                            _store(file, document, vectors)
            except OSError as error:
                raise TfmdError(
                    f"{self.path}: cannot write ({error.strerror or first_line(error)}); "
                    "what it held is whole, so mend that and run again"
                ) from error

    def reader(self, documents: Sequence[Document]) -> "CacheReader":
        """Open the vectors of documents that are all in the cache."""
        return CacheReader(self.path, documents)

    def _beside(self, owner: Embedder) -> Path:
        parts = owner.kind, owner.fingerprint[:8], *owner.departures
        tag = "-".join(filter(None, parts)).replace(" ", "-")
        return self._named.with_name(f"{self._named.stem}.{tag}{self._named.suffix}")

    def _replace_stand_in(self) -> None:
        """Give ELMo the plain file name, which is the one that dali-md opens."""
        holder = stored_embedder(self._named)
        if holder and holder.kind != "elmo" and not self._beside(holder).exists():
            with _lock(self._named.resolve()):
                moved = self._named.rename(self._beside(holder))
            self.path = self._named.resolve()
            log.warning("%s now holds ELMo; the stand-in's vectors are in %s", self._named, moved)

    def _claim(self, file: h5py.File) -> None:
        if not len(file):
            file.attrs["format_version"] = FORMAT_VERSION
        if "embedder" not in file.attrs:
            file.attrs["embedder"] = json.dumps(asdict(self.embedder))
        elif not Embedder(**json.loads(file.attrs["embedder"])).matches(self.embedder):
            raise TfmdError(f"{self.path}: now holds another embedder's vectors; run again")


class CacheReader:
    """Reads sentences from disk as they are needed.

    Their places in the file are looked up once. Reading from there is ten times faster than
    through HDF5, and is safe while another process adds documents.
    """

    def __init__(self, path: Path, documents: Sequence[Document]) -> None:
        self._path = path
        self._places: list[list[tuple[int | str, tuple[int, ...]]]] = []
        self._turn = threading.Lock()
        if not any(document.token_count for document in documents):
            return
        with _reading(path) as file:
            for document in documents:
                group = _find(file, document)
                if group is None and document.token_count:
                    raise TfmdError(f"{path}: '{document.doc_key}' is not in it; run again")
                self._places.append(
                    [
                        _place(group, index) if sentence else (0, (0,))
                        for index, sentence in enumerate(document.sentences)
                    ]
                )
            self._stream = path.open("rb")

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        """Fill `out` with the vectors of a sentence's tokens from `first` on."""
        place, shape = self._places[document][sentence]
        if shape[1:] != out.shape[1:]:
            raise TfmdError(
                f"{self._path}: holds vectors of shape {shape[1:]}, not {out.shape[1:]}; "
                "move it away and run again"
            )
        if isinstance(place, str):
            with _reading(self._path) as file:
                out[:] = file[place][first : first + len(out)]
            return
        with self._turn:
            self._stream.seek(place + first * out[0].nbytes)
            if self._stream.readinto(out.data) != out.nbytes:
                raise TfmdError(f"{self._path}: is cut off; move it away and run again")

    def __del__(self) -> None:
        if hasattr(self, "_stream"):
            self._stream.close()


def _place(group: h5py.Group, sentence: int) -> tuple[int | str, tuple[int, ...]]:
    """A dataset's byte offset, or its name where it is compressed or of another type."""
    dataset = h5py.h5d.open(group.id, str(sentence).encode())
    offset = dataset.get_offset() if dataset.dtype == np.float32 else None
    return f"{group.name}/{sentence}" if offset is None else offset, dataset.shape


def _name(document: Document) -> str:
    name = document.doc_key.replace("/", ":").replace("\0", ":")
    return name if name.strip(".") else f":{name}"  # HDF5 reserves "" and "."


def _fingerprint(document: Document) -> str:
    return value_digest(document.sentences)[:32]


def _find(file: h5py.File, document: Document) -> h5py.Group | None:
    name, fingerprint = _name(document), _fingerprint(document)
    for candidate in (name, f"{name}#{fingerprint}", f"{name}#dali-md"):
        group = file.get(candidate)
        if group is None:
            continue
        if "fingerprint" in group.attrs:
            if group.attrs["fingerprint"] == fingerprint:
                return group
        elif len(group) == len(document.sentences) and all(
            str(index) in group and len(group[str(index)]) == len(sentence)
            for index, sentence in enumerate(document.sentences)
        ):
            return group
    return None


def _store(file: h5py.File, document: Document, vectors: list[Vectors]) -> None:
    name = _name(document)
    if name in file:  # the newest text gets the plain name, which is where dali-md looks
        file.move(name, f"{name}#{file[name].attrs.get('fingerprint', 'dali-md')}")
    group = file.create_group(name)
    group.attrs["fingerprint"] = _fingerprint(document)
    for index, sentence in enumerate(vectors):
        group.create_dataset(str(index), data=sentence, dtype=np.float32)


def _lock(path: Path) -> AbstractContextManager[Any]:
    if not os.access(path.parent, os.W_OK):
        return nullcontext()
    return FileLock(beside(path, ".lock"))


@contextmanager
def _reading(path: Path) -> Iterator[h5py.File]:
    path = path.resolve()
    with _lock(path):
        journal.roll_back(path)
        try:
            with h5py.File(path, "r", locking=False) as file:
                version = file.attrs.get("format_version", FORMAT_VERSION)
                if version > FORMAT_VERSION:
                    raise TfmdError(f"{path}: has cache format {version}; upgrade tfmd to read it")
                yield file
        except (OSError, KeyError, RuntimeError) as error:
            raise TfmdError(
                f"{path}: is no feature cache or is damaged ({first_line(error)}); "
                "move it away and the features are computed again"
            ) from error

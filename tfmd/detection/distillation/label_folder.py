"""A teacher's labels on disk, without their text. docs/stored-formats.md has the layout."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document
from tfmd.errors import TfmdError, first_line
from tfmd.io.storage import atomic_write, remove_abandoned, value_digest, write_json
from tfmd.models.folder import Arrays, read_record

FORMAT_VERSION = 1
RECORD = "labels.json"
TeacherSpans = NDArray[np.int64]
"""`[entries, 4]`, in order: a span's first and last token, a label's index, and a percentage."""
Labelled = tuple[list[list[str]], TeacherSpans]
"""The sentences that the teacher read, and what it found in them."""
_REMEDY = "delete it, and run tfmd label again"


@dataclass(frozen=True)
class Teacher:
    name: str
    digest: str
    labels: list[str]
    max_span_width: int


class LabelFolder:
    """Each shard is written whole and named by its content, so a killed run harms none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.teacher = read_record(folder / RECORD, Teacher, FORMAT_VERSION, _REMEDY)
        self._shard = lru_cache(2)(_read_shard)
        self._places: dict[int, tuple[Path, int]] = {}
        for path in sorted(folder.glob("*.npz")):
            self._index(path)

    @classmethod
    def for_teacher(cls, folder: Path, teacher: Teacher) -> "LabelFolder":
        """Open a folder to add to, which may be new."""
        if not (folder / RECORD).exists():
            if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
                raise TfmdError(f"{folder}: exists and holds no labels; name a new folder")
            write_json(folder / RECORD, {"format_version": FORMAT_VERSION, **asdict(teacher)})
        opened = cls(folder)
        if opened.teacher.digest != teacher.digest:
            raise TfmdError(
                f"{folder}: holds the labels of another model, {opened.teacher.name}; "
                "name a new folder"
            )
        remove_abandoned(folder)
        return opened

    def holds(self, document: Document) -> bool:
        return self._place(document) is not None

    def read(self, document: Document) -> Labelled | None:
        if not (place := self._place(document)):
            return None
        path, number = place
        shard = self._shard(path)
        bounds = np.cumsum([[0, 0, 0], *shard["counts"].tolist()], axis=0)[number : number + 2]
        sentences, tokens, entries = (slice(*column) for column in bounds.T)
        starts = np.cumsum(shard["start_steps"][entries], dtype=np.int64)
        columns = [
            shard[name][entries].astype(np.int64) for name in ("widths", "labels", "percent")
        ]
        taught = np.stack([starts, starts + columns[0], *columns[1:]], axis=1)
        if shard["keys"][number, 0] == _keys(document)[0]:
            return document.sentences, taught
        letters, ends = _letters(document), accumulate(shard["tokens"][tokens].tolist(), initial=0)
        words = (letters[start:end] for start, end in pairwise(ends))
        return [list(islice(words, n)) for n in shard["sentences"][sentences].tolist()], taught

    def add(self, labelled: Sequence[tuple[Document, TeacherSpans]]) -> None:
        documents = [document for document, _ in labelled]
        entries = np.concatenate([taught for _, taught in labelled])
        keys = list(map(_keys, documents))
        columns = {
            "counts": [(len(d.sentences), d.token_count, len(taught)) for d, taught in labelled],
            "sentences": [len(sentence) for d in documents for sentence in d.sentences],
            "tokens": [len("".join(token.split())) for d in documents for token in d.tokens],
            "start_steps": np.concatenate([np.diff(t[:, 0], prepend=0) for _, t in labelled]),
            "widths": entries[:, 1] - entries[:, 0],
            "labels": entries[:, 2],
            "percent": entries[:, 3],
        }
        arrays = {name: _narrowed(np.array(values, np.int64)) for name, values in columns.items()}
        path = self.folder / f"{value_digest(keys)[:16]}.npz"
        with atomic_write(path) as stream:
            np.savez_compressed(stream, allow_pickle=False, keys=np.array(keys), **arrays)
        self._index(path)

    def _index(self, path: Path) -> None:
        for number, keys in enumerate(self._shard(path)["keys"].tolist()):
            self._places |= dict.fromkeys(keys, (path, number))

    def _place(self, document: Document) -> tuple[Path, int] | None:
        """Text that was split in another way is still found, unless it has mentions to keep."""
        keys = _keys(document)[: 1 if document.mentions else 2]
        return next(filter(None, map(self._places.get, keys)), None)


def _letters(document: Document) -> str:
    return "".join("".join(document.tokens).split())


def _keys(document: Document) -> tuple[int, ...]:
    return tuple(int(value_digest(v)[:15], 16) for v in (document.sentences, _letters(document)))


def _narrowed(values: NDArray[np.int64]) -> NDArray[np.unsignedinteger]:
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def _read_shard(path: Path) -> Arrays:
    names = ("keys", "counts", "sentences", "tokens", "start_steps", "widths", "labels", "percent")
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            return {name: stored[name] for name in names}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise TfmdError(f"{path}: cannot be read ({first_line(error)}); {_REMEDY}") from error

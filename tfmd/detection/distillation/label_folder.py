"""A teacher's labels on disk, without their text. docs/stored-formats.md has the layout."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.links.taught import NO_LINKS, TaughtLinks
from tfmd.document import Document
from tfmd.errors import TfmdError, first_line
from tfmd.io.storage import atomic_write, remove_abandoned, value_digest, write_json
from tfmd.models.folder import Arrays, read_record

FORMAT_VERSION = 1
RECORD = "labels.json"
TeacherSpans = NDArray[np.int64]
"""`[entries, 4]`, in order: a span's first and last token, a label's index, and a percentage."""
_REMEDY = "delete it, and run tfmd label again"
_COLUMNS = "keys", "counts", "sentences", "tokens", "start_steps", "widths", "labels", "percent"
_LINK_COLUMNS = "link_start_steps", "link_widths", "link_entities", "link_choices", "link_percent"


class Labelled(NamedTuple):
    """The sentences that the teacher read, and what it found in them."""

    sentences: list[list[str]]
    spans: TeacherSpans
    links: TaughtLinks


@dataclass(frozen=True)
class Teacher:
    name: str
    digest: str
    labels: list[str]
    max_span_width: int
    linker: str = ""
    """The digest of the linker whose links the folder holds, if it holds any."""


class LabelFolder:
    """Each shard is written whole and named by its content, so a killed run harms none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.teacher = read_record(folder / RECORD, Teacher, FORMAT_VERSION, _REMEDY)
        names = (*_COLUMNS, "link_counts", *_LINK_COLUMNS) if self.teacher.linker else _COLUMNS
        self._shard = lru_cache(2)(partial(_read_shard, names))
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
        if opened.teacher.linker != teacher.linker:
            held = "another linker's links" if opened.teacher.linker else "no links"
            remedy = "add --chains, or " if not teacher.linker else ""
            raise TfmdError(f"{folder}: holds {held}; {remedy}name a new folder")
        remove_abandoned(folder)
        return opened

    def holds(self, document: Document) -> bool:
        return self._place(document) is not None

    def require_links(self) -> None:
        if not self.teacher.linker:
            raise TfmdError(f"{self.folder}: holds no links; make it with tfmd label --chains")

    def require(self, path: object, document: Document) -> Labelled:
        if found := self.read(document):
            return found
        raise TfmdError(
            f"{path}: '{document.doc_key}' has no labels in {self.folder} as it now reads; "
            f"run: tfmd label {path} --model TEACHER{' --chains' * bool(self.teacher.linker)} "
            f"-o {self.folder}"
        )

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
        links = _links_in(shard, number) if self.teacher.linker else NO_LINKS
        if shard["keys"][number, 0] == _keys(document)[0]:
            return Labelled(document.sentences, taught, links)
        letters, ends = _letters(document), accumulate(shard["tokens"][tokens].tolist(), initial=0)
        words = (letters[start:end] for start, end in pairwise(ends))
        split = [list(islice(words, n)) for n in shard["sentences"][sentences].tolist()]
        return Labelled(split, taught, links)

    def add(
        self, labelled: Sequence[tuple[Document, TeacherSpans]], links: Sequence[TaughtLinks] = ()
    ) -> None:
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
        columns |= _link_columns(links) if self.teacher.linker else {}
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


def _link_columns(links: Sequence[TaughtLinks]) -> dict[str, Any]:
    starts, ends, entities, choices, percents = np.concatenate(links).T
    steps = np.concatenate([np.diff(own[:, 0], prepend=0) for own in links])
    # Most choices are the mention's own entity, which compresses well as a 0.
    choices = np.where(choices == entities, 0, choices + 1)
    columns = steps, ends - starts, entities, choices, percents
    return dict(zip(_LINK_COLUMNS, columns, strict=True)) | {"link_counts": list(map(len, links))}


def _links_in(shard: Arrays, number: int) -> TaughtLinks:
    own = slice(*np.cumsum([0, *shard["link_counts"].tolist()])[number : number + 2])
    steps, widths, entities, choices, percents = (
        shard[name][own].astype(np.int64) for name in _LINK_COLUMNS
    )
    starts, choices = np.cumsum(steps), np.where(choices == 0, entities, choices - 1)
    return np.stack([starts, starts + widths, entities, choices, percents], axis=1)


def _letters(document: Document) -> str:
    return "".join("".join(document.tokens).split())


def _keys(document: Document) -> tuple[int, ...]:
    return tuple(int(value_digest(v)[:15], 16) for v in (document.sentences, _letters(document)))


def _narrowed(values: NDArray[np.int64]) -> NDArray[np.unsignedinteger]:
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def _read_shard(names: Sequence[str], path: Path) -> Arrays:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            return {name: stored[name] for name in names}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise TfmdError(f"{path}: cannot be read ({first_line(error)}); {_REMEDY}") from error

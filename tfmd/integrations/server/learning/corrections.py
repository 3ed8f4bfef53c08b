"""The corrections that the tools have sent: a jsonlines file for each annotation."""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import jsonlines, parse_files
from tfmd.formats.sink import Sink
from tfmd.io.storage import atomic_write, value_digest

FORMAT_VERSION = 1
HELD_BACK_EVERY = 5
_ENDING = ".jsonlines"
_ORDINARY = {"ground_truth": False}


@dataclass(frozen=True)
class Correction:
    documents: list[Document]
    """Without any, the annotation is withdrawn."""
    task: str | None = None
    """What it annotates, if the tool can delete that."""
    ground_truth: bool = False


Changes = dict[str, Correction]
"""By the annotation that each comes from."""


@dataclass(frozen=True)
class _Known:
    serial: int
    digest: str
    task: str | None
    ground_truth: bool
    held_back: dict[str, bool]
    """By the digest of each text."""


class Corrections:
    """It holds only digests in memory. One thread at a time may `put`, and any may count."""

    def __init__(self, folder: Path, least_serial: int = 0) -> None:
        self._folder = folder
        self._known = {path: _known(documents) for path, documents in _read_all(folder)}
        self.serial = max([least_serial, *(known.serial for known in self._known.values())])
        """Counts the corrections that have arrived."""
        self._sides = {t: s for known in self._known.values() for t, s in known.held_back.items()}

    def put(self, source: str, correction: Correction) -> None:
        path = self._folder / f"{value_digest(source)[:24]}{_ENDING}"  # no request names a file
        documents, known = correction.documents, self._known.get(path)
        if not documents:
            self._remove(path)
            return
        new = _digest(documents), correction.ground_truth
        is_changed = not known or (known.digest, known.ground_truth) != new
        if known and not is_changed and known.task == correction.task:
            return
        self.serial += is_changed
        serial = known.serial if known and not is_changed else self.serial
        notes = {"format_version": FORMAT_VERSION, "source": source, "serial": serial}
        notes |= {"task": correction.task, "ground_truth": correction.ground_truth}
        if correction.ground_truth:
            self._dethrone(correction.task)
        noted = [
            replace(d, doc_key=f"{path.stem}-{n}", extra=notes | {"held_back": self._side(d)})
            for n, d in enumerate(documents)
        ]
        self._write(path, noted)

    def withdraw(self, tasks: Container[str]) -> None:
        for path in [path for path, known in self._known.items() if known.task in tasks]:
            self._remove(path)

    def _dethrone(self, task: str | None) -> None:
        """A task has one ground truth, and Label Studio sends no word about the earlier one."""
        for path in [p for p, k in self._known.items() if k.ground_truth and k.task == task]:
            documents = _parse(path, path.read_bytes())
            self._write(path, [replace(d, extra=d.extra | _ORDINARY) for d in documents])

    def _write(self, path: Path, documents: list[Document]) -> None:
        with atomic_write(path) as stream:
            jsonlines.write(documents, Sink(stream))
        self._known[path] = _known(documents)

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._known.pop(path, None)

    def _side(self, document: Document) -> bool:
        """A text never changes sides, or a model would be scored on what it has learnt."""
        if (text := value_digest(document.text)) not in self._sides:
            due = (len(self._sides) + 1) // HELD_BACK_EVERY
            self._sides[text] = sum(self._sides.values()) < due
        return self._sides[text]

    def count_since(self, serial: int) -> int:
        return sum(known.serial > serial for known in list(self._known.values()))

    def count_texts(self) -> tuple[int, int]:
        """How many there are to train on, and how many are held back."""
        sides = {t: s for known in list(self._known.values()) for t, s in known.held_back.items()}
        held_back = sum(sides.values())
        return len(sides) - held_back, held_back


def latest_versions(folder: Path) -> tuple[list[Document], list[Document]]:
    """Each text's ground truth, or else its last correction: to train on, and held back."""
    documents = (document for _, found in _read_all(folder) for document in found)
    latest = {d.text: d for d in sorted(documents, key=_precedence)}
    training = [document for document in latest.values() if not document.extra["held_back"]]
    return training, [document for document in latest.values() if document.extra["held_back"]]


def _precedence(document: Document) -> tuple[bool, int]:
    return bool(document.extra.get("ground_truth")), document.extra["serial"]


def _read_all(folder: Path) -> Iterator[tuple[Path, list[Document]]]:
    for path in sorted(folder.glob(f"[!.]*{_ENDING}")):
        try:
            content = path.read_bytes()
        except FileNotFoundError:  # it was withdrawn while a round began
            continue
        yield path, _parse(path, content)


def _parse(path: Path, content: bytes) -> list[Document]:
    _require_notes(path, content)
    return parse_files({str(path): content}, str(path), "jsonlines")


def _require_notes(path: Path, content: bytes) -> None:
    for line in content.splitlines() or [b""]:
        try:
            record: Any = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        record = record if isinstance(record, dict) else {}
        version = record.get("format_version")
        if type(version) is int and version != FORMAT_VERSION:
            raise TfmdError(
                f"{path}: has format version {version}, and this release reads {FORMAT_VERSION}; "
                "upgrade tfmd"
            )
        kinds = [type(record.get(key)) for key in ("format_version", "serial", "held_back", "text")]
        if kinds != [int, int, bool, str]:
            raise TfmdError(f"{path}: is no correction that tfmd serve stored; move it away")


def _known(documents: list[Document]) -> _Known:
    sides = {value_digest(document.text): document.extra["held_back"] for document in documents}
    notes = documents[0].extra
    task, ground_truth = notes.get("task"), bool(notes.get("ground_truth"))
    return _Known(notes["serial"], _digest(documents), task, ground_truth, sides)


def _digest(documents: list[Document]) -> str:
    marks = [[(m.start_char, m.end_char, m.label) for m in d.mentions] for d in documents]
    return value_digest([[document.text for document in documents], marks])

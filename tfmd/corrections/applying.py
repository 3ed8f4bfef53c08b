"""Applies the lines of a corrections file to documents, and reports those that match nothing."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Self

from tfmd.corrections.draft import Draft
from tfmd.corrections.edits import EDITS
from tfmd.corrections.finding import Finder, NotFound
from tfmd.corrections.syntax import NOBODY, Line, Part, parse
from tfmd.document import Document
from tfmd.errors import TfmdError, brief
from tfmd.io.textfile import decode, read_bytes

log = logging.getLogger(__name__)

_OF_ANY_PART = ("join", "drop")  # they apply with those parts that a document has


@dataclass(frozen=True)
class Corrections:
    """The lines of a corrections file. `name` stands before a line's number in a message."""

    text: str
    name: str = "corrections"
    lines: tuple[Line, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TfmdError(f"{brief(self.text)} is no text; for a file, call Corrections.read")
        object.__setattr__(self, "lines", tuple(parse(self.text, self.name)))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Return the corrections in a file."""
        name = os.fspath(path)
        data = read_bytes(Path(path).expanduser())
        try:
            return cls(decode(data, name), name)
        except TfmdError as error:  # --encoding is for the texts
            raise TfmdError(str(error).partition(", or name its encoding")[0]) from None

    @property
    def types(self) -> set[str]:
        """Those that its lines give, which a model need not know."""
        return {line.parts[1].words for line in self.lines if line.verb == "type"}

    def apply(self, document: Document) -> Document:
        """Return a corrected copy of a document with chains. A line without a match is logged."""
        corrector = Corrector(self)
        corrected = corrector.apply(document)
        corrector.report()
        return corrected


class Corrector:
    """For a run over many documents, where a line need match in only one."""

    def __init__(self, corrections: Corrections) -> None:
        self.corrections = corrections
        self._causes: dict[tuple[Line, Part], str | None] = {}
        """Why a part has not been found, or `None` once it has."""
        self._tried: set[Line] = set()
        self._applied: set[Line] = set()

    def apply(self, document: Document) -> Document:
        keys = None, document.doc_key, PurePath(document.doc_key).name
        lines = [line for line in self.corrections.lines if line.document in keys]
        if not lines:
            return document
        if not document.has_own_chains:
            raise TfmdError(
                f"{document.doc_key}: its mentions are not linked, so there is nothing to correct; "
                "predict with --chains (in Python: chains=True)"
            )
        draft = Draft(document)
        find, is_changed = Finder(draft), False
        self._tried.update(lines)
        for line in lines:
            parts = [part for n, part in enumerate(line.parts) if self._finds(find, line, n)]
            if len(parts) == len(line.parts) or (parts and line.verb in _OF_ANY_PART):
                EDITS[line.verb](draft, find, parts)
                self._applied.add(line)
                is_changed = True
        return draft.finished() if is_changed else document

    def _finds(self, find: Finder, line: Line, place: int) -> bool:
        part = line.parts[place]
        is_nobody = line.verb in ("move", "speaker") and part == Part(NOBODY)
        if place and (is_nobody or line.verb in ("rename", "type")):
            return True
        seek = {"move": find.mention, "speaker": find.turn}.get(line.verb) if not place else None
        try:
            (seek or find.called)(part)
        except NotFound as error:
            if (line, part) not in self._causes:
                self._causes[line, part] = error.cause()
            return False
        self._causes[line, part] = None
        return True

    def notices(self) -> Iterator[str]:
        for line in self.corrections.lines:
            causes = list(filter(None, (self._causes.get((line, part)) for part in line.parts)))
            if line not in self._tried and line.document:
                causes = [f"no document has the doc_key '{line.document}'"]
            elif line in self._tried and line not in self._applied and not causes:
                causes = ["no one document has all its parts"]
            outcome = "is applied only in part" if line in self._applied else "matches nothing"
            yield from (f"{self.corrections.name}:{line.number}: {outcome}: {c}" for c in causes)

    def report(self) -> None:
        for notice in self.notices():
            log.warning("%s", notice)

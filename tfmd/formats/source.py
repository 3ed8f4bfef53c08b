"""A file being read, and what a reader has to say about it."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from tfmd.errors import TfmdError
from tfmd.textfile import split_lines

log = logging.getLogger(__name__)


@dataclass
class Source:
    name: str
    text: str
    strict: bool = False
    left_out: Counter[str] = field(default_factory=Counter)
    """How many of each kind of annotation a `Document` could not hold."""
    encoding: str | None = None
    """The one that the user named, for files that belong with this one."""

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """Numbered lines. Joining files leaves byte order marks at the starts of lines."""
        lines = split_lines(self.text)
        return [(number, line.lstrip("\ufeff")) for number, line in enumerate(lines, 1)]

    def default_key(self, position: int) -> str:
        """The key of the file's nth document, where the file gives none."""
        stem = PurePath(self.name.removesuffix(".gz")).stem
        stem = stem.encode(errors="replace").decode()  # a file's name need not be Unicode
        return f"{stem}_{position}" if position else stem

    def error(self, line: int, message: str) -> TfmdError:
        return TfmdError(f"{self.name}:{line}: {message}")

    def flaw(self, line: int, cause: str, remedy: str) -> None:
        """Report an annotation that is broken while the rest of the file can be read."""
        if self.strict:
            raise self.error(line, f"{cause}; {remedy}")
        log.warning("%s:%d: %s, so it is left out; %s", self.name, line, cause, remedy)


def split_columns(line: str) -> list[str]:
    """Split at tabs, or at spaces where there is no tab. Empty cells at the end are dropped."""
    line = line.rstrip(" \t")
    if "\t" in line:
        return [cell.strip(" ") or cell for cell in line.split("\t")]
    return [cell for cell in line.split(" ") if cell]

"""A file being read, and what a reader has to say about it."""

import io
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from zipfile import ZipFile

from tfmd.document import Document, Mention
from tfmd.errors import LimitError, TfmdError
from tfmd.io.textfile import ByteStream, count_breaks
from tfmd.limits import MAX_RECORD_CHARACTERS, MAX_RECORD_LINES
from tfmd.settings.language_codes import ENGLISH

log = logging.getLogger(__name__)

EVERYONE = "\0"
"""As the annotator: each one's documents are read, and `Source.annotator` says whose."""
OPENING_LINES = 200
_OPENING_CHARACTERS = 1 << 20
_NOT_BLANK = re.compile(r"[^\s\ufeff]")


@dataclass(frozen=True)
class Choices:
    """What the user has said about the input. A format uses those that concern it."""

    text_column: str | None = None
    id_column: str | None = None
    lines: bool = False
    annotator: str | None = None
    layer: str | None = None
    tag_column: str | None = None
    language: str = ENGLISH
    speaker_column: str | None = None
    header: bool | None = None
    records: str | None = None
    offsets: str | None = None
    unannotated: bool = False
    """Whether the texts are wanted rather than the gold, so also those that nobody annotated."""

    @property
    def annotators(self) -> list[str]:
        """Those that were named, the preferred one first. Nobody stands for all."""
        named = "" if self.annotator == EVERYONE else self.annotator or ""
        return list(filter(None, map(str.strip, named.split(","))))


class Source:
    """Its text comes in blocks, which a reader takes once. `keep` looks at them and leaves them."""

    def __init__(self, name: str, text: str | Iterable[str], strict: bool = False) -> None:
        self.name, self.strict, self.choices = name, strict, Choices()
        self.left_out: Counter[str] = Counter()
        """How many of each kind of annotation a `Document` could not hold."""
        self.encoding: str | None = None
        """The one that the user named, for files that belong with this one."""
        self.stem = stem_of(name)
        self.other_stems: Container[str] = ()
        self.choose: Callable[..., Iterable[Document]] | None = None
        """Files that share this may hold versions of the same documents, and it picks from them."""
        self.is_pipe = False
        self.data: ByteStream | None = None
        """For a format that is no text. A folder of Parquet files has `parts` instead."""
        self.parts: list[str] = []
        self.archive: ZipFile | None = None
        """For one that is a zip file."""
        self.beside: Callable[[str], bytes | None] = lambda _: None
        """Reads a file of that name from the same folder or archive."""
        self.annotator: str | None = None
        """Whose work the latest document is."""
        self.annotators: set[str] = set()
        """Those whose work a reader has come across."""
        self.notices: set[str] = set()
        self._blocks = iter([text] if isinstance(text, str) else text)
        self._kept: deque[str] = deque()
        self._characters = self._breaks = 0

    def blocks(self, keep: bool = False) -> Iterator[str]:
        yield from list(self._kept) if keep else ()
        while self._kept and not keep:
            yield self._kept.popleft()
        while (block := next(self._blocks, None)) is not None:
            self._count(block)
            if keep:
                self._kept.append(block)
            yield block

    def end_record(self) -> None:
        """The limits are on one document, however many the file holds."""
        self._characters = self._breaks = 0

    def _count(self, block: str) -> None:
        self._characters += len(block)
        self._breaks += count_breaks(block)
        if self._characters > MAX_RECORD_CHARACTERS or self._breaks > MAX_RECORD_LINES:
            raise LimitError(
                f"a document in it is over the limit of {MAX_RECORD_CHARACTERS:,} characters or "
                f"{MAX_RECORD_LINES:,} lines; split it"
            )

    @cached_property
    def text(self) -> str:
        text = "".join(self.blocks())
        self._kept.append(text)
        return text

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        return list(self.each_line())

    def each_line(self) -> Iterator[tuple[int, str]]:
        """Numbered lines. Joining files leaves byte order marks at the starts of lines."""
        for number, line in self.lines_with_ends():
            yield number, line.rstrip("\r\n").lstrip("\ufeff")

    def lines_with_ends(self) -> Iterator[tuple[int, str]]:
        return enumerate(chain.from_iterable(_whole_lines(self.blocks())), 1)

    def opening(self, least: int = OPENING_LINES) -> list[str]:
        """The first lines that are not blank, unread. A pipe is awaited for `least` of them."""
        found: list[str] = []
        for seen, lines in enumerate(_whole_lines(self._first_blocks()), 1):
            found += [line.lstrip("\ufeff") for line in lines if _NOT_BLANK.search(line)]
            would_wait = self.is_pipe and seen >= len(self._kept)
            if len(found) >= (least if would_wait else OPENING_LINES):
                break
        return found[:OPENING_LINES]

    def first_characters(self, count: int) -> str:
        """Those that are no white space, unread."""
        found = ""
        for block in self._first_blocks():
            found += "".join(block.lstrip().lstrip("\ufeff")[:999].split())
            if len(found) >= count:
                break
        return found[:count]

    def _first_blocks(self) -> Iterator[str]:
        size = 0
        for block in self.blocks(keep=True):
            yield block[:_OPENING_CHARACTERS]
            size += len(block) if size or _NOT_BLANK.search(block) else 0
            if size > _OPENING_CHARACTERS:
                return

    def default_key(self, position: int) -> str:
        """The key of the file's nth document, where the file gives none."""
        key = f"{self.stem}_{position}" if position else self.stem
        while position and key in self.other_stems:
            key += "_"
        return key

    def with_mentions(self, document: Document, mentions: list[Mention]) -> Document:
        document = document.with_mentions(mentions)
        self.left_out["repeated mentions"] += len(mentions) - len(document.mentions)
        return document

    def error(self, line: int, message: str) -> TfmdError:
        return TfmdError(f"{self.name}:{line}: {message}")

    def flaw(self, line: int, cause: str, remedy: str) -> None:
        """Report an annotation that is broken while the rest of the file can be read."""
        if self.strict:
            raise self.error(line, f"{cause}; {remedy}")
        log.warning("%s:%d: %s, so it is left out; %s", self.name, line, cause, remedy)

    def notice(self, message: str) -> None:
        """Say how the input was understood, once."""
        if message not in self.notices:
            self.notices.add(message)
            log.warning("%s: %s", self.name, message)


def _whole_lines(blocks: Iterable[str]) -> Iterator[list[str]]:
    """Yield, for each block, the lines that it completes."""
    begun: list[str] = []
    for block in blocks:
        lines = io.StringIO(block, newline="").readlines()
        rest = [lines.pop()] if lines and lines[-1][-1] not in "\r\n" else []
        if lines:
            lines[0], begun = "".join([*begun, lines[0]]), []
        begun += rest
        yield lines
    if begun:
        yield ["".join(begun)]


def unpacked_name(name: str) -> str:
    return name[:-3] if name.lower().endswith(".gz") else name


def ending_of(name: str) -> str:
    return PurePath(unpacked_name(name)).suffix.lower()


def stem_of(name: str) -> str:
    """A file's name need not be Unicode."""
    return PurePath(unpacked_name(name)).stem.encode(errors="replace").decode()


def split_columns(line: str) -> list[str]:
    """Split at tabs, or at spaces where there is no tab. Empty cells at the end are dropped."""
    line = line.rstrip(" \t")
    if "\t" in line:
        return [cell.strip(" ") or cell for cell in line.split("\t")]
    return [cell for cell in line.split(" ") if cell]


def aligned_columns(line: str) -> list[str]:
    """The same where several tabs may stand for one, to line the columns up."""
    return [cell for n, cell in enumerate(split_columns(line)) if cell.strip(" ") or cell and not n]

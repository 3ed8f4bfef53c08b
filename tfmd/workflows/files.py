"""A run over many files: each is read, perhaps given to a detector, and written."""

import logging
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import make_reader
from tfmd.formats.catalogue import output_format, writer_of
from tfmd.formats.detect import BY_ENDING
from tfmd.formats.folders import InputFile, find_inputs
from tfmd.formats.guard import Place, ProtectedFiles
from tfmd.formats.opening import is_pipe
from tfmd.formats.output import Output, is_folder
from tfmd.formats.reading import Reader
from tfmd.formats.source import ending_of
from tfmd.io.pauses import split_at_pauses
from tfmd.io.progress import progress_bar

if TYPE_CHECKING:
    from tfmd.models.description import Description

log = logging.getLogger(__name__)

Process = Callable[[Iterable[Document], Callable[[int], object]], Iterator[Document]]
"""Yields a document for each that it is given, in order, and reports the words that are done."""

_TABLES = ("csv", "tsv", "parquet")
_WORDS_CHECKED_FIRST = 200_000  # of each of several files, so that a bad one is left out whole
_LONG_DOCUMENT = 10_000


def unchanged(documents: Iterable[Document], done: Callable[[int], object]) -> Iterator[Document]:
    for document in documents:
        done(document.token_count)
        yield document


def chosen_format(
    place: str, named: str | None, arguments: Sequence[str], reading: dict[str, Any]
) -> str:
    """A `.tsv` file is WebAnno's, unless it is made from a table."""
    format = output_format(place, named)
    if named or format != "webanno":
        return format
    tables = [path for path in arguments if BY_ENDING.get(ending_of(path)) in _TABLES]
    is_table = reading.get("text_column") or reading.get("format") in _TABLES
    reader = make_reader(**reading)
    return "tsv" if is_table or any(reader.format_of(p) in _TABLES for p in tables) else format


@dataclass
class FileRun:
    """Of several files, one that cannot be read is reported and the rest go on."""

    inputs: Sequence[InputFile]
    reader: Reader
    format: str
    paths: dict[InputFile, str]
    protected: ProtectedFiles
    force: bool
    failed: list[InputFile] = field(default_factory=list)
    empty: list[InputFile] = field(default_factory=list)

    @classmethod
    def plan(
        cls,
        arguments: Sequence[str],
        place: str,
        format: str,
        reading: dict[str, Any],
        models: Iterable[Place] = (),
        force: bool = False,
        corrections: Place = None,
    ) -> "FileRun":
        """Find the inputs and where each goes, and refuse now what would replace one."""
        writable = writer_of(format)
        ending = "" if writable.one_document else writable.ending
        inputs = find_inputs(arguments, place, ending, reading.get("format"))
        if corrections:  # it may lie in the folder of texts
            own = Path(corrections).resolve()
            inputs = [file for file in inputs if Path(file.path).resolve() != own] or inputs
        protected = ProtectedFiles([*(file.path for file in inputs), corrections], models)
        target = Path(place).resolve()
        if is_folder(place) and any(Path(a).resolve() in target.parents for a in arguments):
            protected.refuse(place)
        paths = _output_paths(inputs, place, format)
        output = Output(format, protected, force)
        for path in {path for path in paths.values() if not is_folder(path)}:
            output.require_replaceable(path)
        reader = make_reader(**reading).for_paths([file.path for file in inputs])
        return cls(inputs, reader, format, paths, protected, force)

    def __post_init__(self) -> None:
        self.read: Callable[[InputFile], Iterable[Document]]
        self.read = lambda file: self.reader.of_paths([file.path], _title(file))

    def read_for(self, model: "Description", language: str | None = None) -> None:
        """Split text as the model's language or `language` needs, and check each file's."""
        from tfmd.runtime.language_notice import (
            with_language_check,  # converting needs no model's code
        )

        if not language:
            choices = replace(self.reader.choices, language=model.settings.language)
            self.reader = replace(self.reader, choices=choices)
        read = self.read
        self.read = lambda file: with_language_check(read(file), model, _title(file, "text"))

    def write(self, process: Process = unchanged, types: str | None = None, **writing: Any) -> None:
        """With `types`, only the mentions with those labels are written."""
        found = self._run(process) if types is None else _of_types(self._run(process), types)
        output = Output(self.format, self.protected, self.force, **writing)
        owners = {path: file for file, path in self.paths.items()}
        for path, pairs in groupby(found, key=lambda pair: self.paths[pair[0]]):
            with suppress(_Unfinished):
                output.write(self._whole(pairs, owners[path] if self._is_one_each else None), path)
        others = {self.paths[file] for file in set(self.inputs) - set(self.empty)}
        for path in sorted({self.paths[file] for file in self.empty}):
            if path not in others or is_folder(path):
                output.write_nothing(path)
        output.finish()
        self.report_failures()

    def results(self, process: Process) -> Iterator[Document]:
        """For a caller that shows the documents itself, and then calls `report_failures`."""
        return (document for _, document in self._run(process))

    def report_failures(self) -> None:
        if self.failed:
            raise TfmdError(
                f"{len(self.failed)} of {len(self.inputs)} files could not be read, as noted "
                "above; the others are written"
            )

    @cached_property
    def _is_one_each(self) -> bool:
        """Whether each input has one output file to itself."""
        is_own = len(set(self.paths.values())) == len(self.inputs)
        return is_own and not writer_of(self.format).one_document

    def _whole(
        self, found: Iterable[tuple[InputFile, Document]], only: InputFile | None
    ) -> Iterator[Document]:
        yield from (document for _, document in found)
        if only in self.failed:
            raise _Unfinished

    def _run(self, process: Process) -> Iterator[tuple[InputFile, Document]]:
        origins: deque[InputFile] = deque()
        numbers = {file: number for number, file in enumerate(self.inputs, 1)}
        pairs = ((file, document) for file in self.inputs for document in self._documents(file))
        may_wait = process is not unchanged and any(is_pipe(file.path) for file in self.inputs)
        words, on_terminal = 0, sys.stdout.isatty()
        with progress_bar(desc="Reading", unit=" words", delay=3, leave=False) as bar:

            def documents(run: Iterable[tuple[InputFile, Document]]) -> Iterator[Document]:
                nonlocal words
                for file, document in run:
                    origins.append(file)
                    words += (count := document.token_count)
                    bar.total = words if count > _LONG_DOCUMENT else None  # more may follow
                    bar.set_description(f"File {numbers[file]}/{len(self.inputs)}", refresh=False)
                    yield document

            for run in split_at_pauses(pairs) if may_wait else [pairs]:
                for document in process(documents(run), bar.update):
                    if on_terminal:  # the result may be printed on the bar's line
                        bar.clear()
                    yield origins.popleft(), document

    def _documents(self, file: InputFile) -> Iterator[Document]:
        given = 0
        try:
            documents = iter(self.read(file))
            is_checked = len(self.inputs) > 1 and not is_pipe(file.path)
            for document in chain(_first_words(documents) if is_checked else [], documents):
                given += 1
                yield document
        except TfmdError as error:
            if len(self.inputs) == 1:
                raise
            is_kept = given and not self._is_one_each
            kept = f" (its first {given:,} documents are written)" if is_kept else ""
            log.warning("%s%s", error, kept)
            self.failed.append(file)
        else:
            if not given:
                log.warning("%s: holds no documents", file.path)
                self.empty.append(file)


class _Unfinished(Exception):
    """An input broke off, so its output file is given up."""


def _of_types(
    found: Iterable[tuple[InputFile, Document]], types: str
) -> Iterator[tuple[InputFile, Document]]:
    from tfmd.detection.stages.keep_types import KeepTypes, note_absent_types, parse_types

    keeping, seen = KeepTypes(frozenset(parse_types(types)), from_chains=True), set[str]()
    for file, document in found:
        seen |= document.labels
        yield file, next(keeping.pipe([document]))
    note_absent_types(keeping.types, seen)


def _title(file: InputFile, of_stream: str = "stdin") -> str:
    return of_stream if file.path == "-" else file.path


def _first_words(documents: Iterator[Document]) -> list[Document]:
    first, words = [], 0
    while words < _WORDS_CHECKED_FIRST and (document := next(documents, None)):
        first.append(document)
        words += document.token_count + 10
    return first


def _output_paths(inputs: Sequence[InputFile], place: str, format: str) -> dict[InputFile, str]:
    """In a folder, an input gets a file, or a file per document."""
    if not is_folder(place):
        return dict.fromkeys(inputs, place)
    if writer_of(format).one_document:
        return {file: f"{Path(place) / file.name.parent}/" for file in inputs}
    ending = writer_of(format).ending
    paths = {file: str(file.output_in(place, ending)) for file in inputs}
    owners: dict[str, InputFile] = {}
    for file in inputs:
        if Path(paths[file]).name != file.name.name + ending:
            log.warning("%s: its output's name is shortened to fit, as %s", file.path, paths[file])
        if (other := owners.setdefault(paths[file], file)) is not file:
            raise TfmdError(
                f"{paths[file]}: would hold both {other.path} and {file.path}; "
                "name a folder above them instead"
            )
    return paths

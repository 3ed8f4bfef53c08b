"""Runs a detector over files, and writes what it finds."""

import logging
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import ENDINGS
from tfmd.inference.detector import Detector
from tfmd.progress import progress_bar
from tfmd.workflows.data import InputFile

log = logging.getLogger(__name__)


def output_paths(inputs: Sequence[InputFile], output: str, format: str) -> dict[InputFile, str]:
    """A folder, or a name that ends in a slash, gets a file per input. No input is replaced."""
    if output != "-" and (output.endswith(("/", os.sep)) or Path(output).is_dir()):
        paths = {file: str(Path(output) / file.name) + ENDINGS[format] for file in inputs}
        owners: dict[str, InputFile] = {}
        for file in inputs:
            if (other := owners.setdefault(paths[file], file)) is not file:
                raise TfmdError(
                    f"{paths[file]}: would hold both {other.path} and {file.path}; "
                    "name a folder above them instead"
                )
    else:
        paths = dict.fromkeys(inputs, output)
    read = {Path(file.path).resolve() for file in inputs if file.path != "-"}
    for path in set(paths.values()) - {"-"}:
        if Path(path).resolve() in read:
            raise TfmdError(f"{path}: is also an input; write to another place")
    return paths


@dataclass
class Prediction:
    """Of several files, one that cannot be read is reported and the rest go on."""

    detector: Detector
    read: Callable[[InputFile], list[Document]]
    failed: list[InputFile] = field(default_factory=list)

    def by_output(
        self, inputs: Sequence[InputFile], paths: dict[InputFile, str]
    ) -> Iterator[tuple[str, Iterable[Document]]]:
        """Yield each output's path with its documents, which are computed as they are taken."""
        for path, found in groupby(self._run(inputs), key=lambda pair: paths[pair[0]]):
            yield path, (document for _, document in found)

    def _run(self, inputs: Sequence[InputFile]) -> Iterator[tuple[InputFile, Document]]:
        origins: deque[InputFile] = deque()
        with progress_bar(desc="Reading", total=0, unit=" words", delay=3, leave=False) as bar:

            def documents() -> Iterator[Document]:
                for number, file in enumerate(inputs, 1):
                    own = self._documents(file, alone=len(inputs) == 1)
                    bar.set_description(f"File {number}/{len(inputs)}", refresh=False)
                    bar.total += sum(document.token_count for document in own)
                    origins.extend([file] * len(own))
                    yield from own

            for document in self.detector.pipe(documents(), bar.update):
                if sys.stdout.isatty():  # the result may be printed on the bar's line
                    bar.clear()
                yield origins.popleft(), document

    def _documents(self, file: InputFile, alone: bool) -> list[Document]:
        try:
            documents = self.read(file)
        except TfmdError as error:
            if alone:
                raise
            log.warning("%s", error)
            self.failed.append(file)
            return []
        if not documents:
            log.warning("%s: holds no documents, so nothing is written for it", file.path)
        return documents

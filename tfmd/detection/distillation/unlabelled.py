"""Reads a student's unlabelled text, and keeps the documents that it is measured on out of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from tfmd.document import Document
from tfmd.document.offsets import letters
from tfmd.errors import TfmdError
from tfmd.formats import read_documents, stream_documents
from tfmd.formats.folders import find_inputs


class UnlabelledText:
    def __init__(self, settings: Any, dev: Iterable[Document], encoding: str | None) -> None:
        self._settings = settings
        self._reading = {"encoding": encoding, "language": settings.language}
        test = Path(settings.test_path).expanduser()
        tested = read_documents(test, **self._reading) if test.is_file() else []
        self._held_out = {letters(document) for document in (*tested, *dev)} - {""}

    def __iter__(self) -> Iterator[tuple[str, Document]]:
        """Each document comes with its file."""
        settings = self._settings
        for path, most in zip_longest(settings.unlabelled_paths, settings.unlabelled_words):
            words = 0
            for file, document in self._documents_in(str(Path(path).expanduser())):
                yield file, document
                words += document.token_count or 1
                if most and words >= most:
                    break

    def _documents_in(self, path: str) -> Iterator[tuple[str, Document]]:
        for file in find_inputs([path]):
            for document in stream_documents(file.path, otherwise="text", **self._reading):
                if letters(document) in self._held_out:
                    raise TfmdError(
                        f"{file.path}: '{document.doc_key}' is a dev or test document; "
                        "take it out of unlabelled_paths"
                    )
                yield file.path, replace(document, mentions=[], clusters=[])

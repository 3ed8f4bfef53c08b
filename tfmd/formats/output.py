"""Where documents go: standard output, a file, or a folder with a file for each."""

import gzip
import io
import logging
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.catalogue import ANSWERS, not_carried, output_format, writer_of
from tfmd.formats.corrected import CORRECTED_IN_PLACE, may_be_corrected, refusal_to_replace
from tfmd.formats.guard import ProtectedFiles, file_identity
from tfmd.formats.sink import Sink, UniqueNames
from tfmd.formats.tools import brat, cas_writer
from tfmd.formats.tools.brat import brat_text
from tfmd.formats.tools.cas import TYPE_SYSTEM
from tfmd.io.storage import atomic_write, remove_abandoned

log = logging.getLogger(__name__)

_UNFIT_FOR_A_NAME = re.compile(r"[^\w .,()+=@-]|^[. -]|[. ]$|^$")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # on Windows
_NAME_BYTES = 200


def is_folder(path: str) -> bool:
    return path != "-" and (path.endswith(("/", os.sep)) or Path(path).is_dir())


class Output:
    """Writes each file whole or not at all, never over an input, and counts what is lost."""

    def __init__(
        self,
        format: str,
        protected: ProtectedFiles | None = None,
        force: bool = False,
        **options: Any,
    ) -> None:
        """`force` replaces files that may have been corrected. `options` are the writer's."""
        self.format = format if format in ANSWERS else output_format("", format)
        self.writable = writer_of(self.format)
        self._inputs = protected or ProtectedFiles([])
        self._force, self._options = force, options
        self._kept: list[str] = []
        self._lost: Counter[str] = Counter()
        self._names: dict[Path, UniqueNames] = defaultdict(UniqueNames)
        self._labels: dict[Path, set[str | None]] = defaultdict(set)
        self._swept: set[Path] = set()

    def write(self, documents: Iterable[Document], path: str) -> None:
        documents = self._counted(documents)
        if not self.writable.one_document:
            self._write_file(documents, path)
            return
        first = [] if is_folder(path) else list(islice(documents, 2))
        bare = path != "-" and not Path(path).suffix and not Path(path).exists()
        if is_folder(path) or (bare and (len(first) != 1 or self.format == "brat")):
            Path(path).mkdir(parents=True, exist_ok=True)
            for document in chain(first, documents):
                self._write_one(document, str(Path(path, self._file_name(document, Path(path)))))
        elif len(first) == 1:
            self._write_one(first[0], path)
        elif not first:
            raise TfmdError(
                f"{path}: is not written, since there is no document, and a {self.format} file "
                "must hold one; check the input"
            )
        else:
            table = ", or add --to tsv for a table" * (self.format == "webanno")
            raise TfmdError(
                f"a {self.format} file holds one document; name a folder: -o FOLDER/{table}"
            )

    def write_nothing(self, path: str) -> None:
        """For an input without documents, whose earlier result must not pass for the new one."""
        self.write([], path)
        found = sorted(Path(path).glob(f"*{self.writable.ending}")) if is_folder(path) else []
        for file in (file for file in found if file.stem not in self._names[Path(path)]):
            raise TfmdError(
                f"{file}: is not from this run, and may be what the empty input gave before; "
                "remove it, or leave out that input"
            )

    def finish(self, quiet: bool = False) -> None:
        for folder, labels in self._labels.items():
            _write_if_absent(folder / "annotation.conf", brat.configuration(labels).encode)
        if not quiet and (counts := [f"{kind}: {n:,}" for kind, n in self._lost.items() if n]):
            log.warning("%s could not carry %s", self.format, "; ".join(counts))
        if self._kept:
            raise refusal_to_replace(self._kept)

    def require_replaceable(self, path: str) -> None:
        """A brat or WebAnno file passes here, since it may turn out to be the same."""
        self._inputs.refuse(path)
        if self.format not in CORRECTED_IN_PLACE and self._is_guarded(path):
            raise refusal_to_replace([path])

    def _is_guarded(self, path: str) -> bool:
        return not self._force and may_be_corrected(path, self.format)

    def _counted(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self._lost.update(not_carried(document, self.format))
            yield document

    def _file_name(self, document: Document, folder: Path) -> str:
        above, _, last = document.doc_key.rpartition("/")  # `2019/report` goes into `2019`
        key = last if above and folder.as_posix().endswith(f"/{above}") else document.doc_key
        name = key.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
        name = _UNFIT_FOR_A_NAME.sub("_", name)
        name = self._names[folder].take(f"_{name}" if _DEVICE.fullmatch(name) else name)
        self._lost["document keys as they were, in file names"] += name != key
        return name + self.writable.ending

    def _write_one(self, document: Document, path: str) -> None:
        if self.format == "brat" and path == "-":
            self._lost["the text, which needs -o FOLDER/"] += 1
        elif self.format == "brat":
            self._write_brat_text(document, Path(path))
        self._write_file([document], path)
        if self.format == "xmi" and path != "-":
            _write_if_absent(Path(path).with_name(TYPE_SYSTEM), cas_writer.description)

    def _write_brat_text(self, document: Document, annotations: Path) -> None:
        """It comes first, so that no `.ann` is ever without it."""
        if annotations.suffix != ".ann":
            raise TfmdError(f"{annotations}: brat needs the ending .ann; or give -o FOLDER/")
        self._inputs.refuse(annotations)
        path, text = brat_text(annotations), (document.with_text().text or "").encode()
        is_another = path.exists() and path.read_bytes() != text
        if is_another and not (self._force and annotations.exists()):
            pair = f", or replace it and {annotations.name} with --force" * annotations.exists()
            raise TfmdError(
                f"{path}: holds another text, or another encoding; name a new folder{pair}"
            )
        if is_another or not path.exists():
            self._inputs.refuse(path)
            with atomic_write(path) as stream:
                stream.write(text)
        self._labels[path.parent] |= {mention.label for mention in document.mentions}

    def _write_file(self, documents: Iterable[Document], path: str) -> None:
        self.require_replaceable(path)
        if self._is_guarded(path):
            new = io.BytesIO()
            with _packing(new, path) as stream:
                self.writable.write(documents, Sink(stream, self._lost), **self._options)
            self._kept += [path] * (new.getvalue() != Path(path).read_bytes())
            return
        with self._opened(path) as stream:
            is_pipe = (path == "-" or Path(path).exists()) and not file_identity(path, sys.stdout)
            documents = _flushing(documents, stream) if is_pipe else documents
            self.writable.write(documents, Sink(stream, self._lost, is_pipe), **self._options)

    @contextmanager
    def _opened(self, path: str) -> Iterator[BinaryIO]:
        if path == "-":
            if sys.stdout is None or sys.stdout.closed:
                raise TfmdError("standard output is closed; name a file with -o")
            yield sys.stdout.buffer
            return
        if (folder := Path(path).resolve().parent) not in self._swept:
            self._swept.add(folder)
            remove_abandoned(folder)
        with atomic_write(Path(path)) as stream, _packing(stream, path) as packed:
            yield packed


@contextmanager
def _packing(stream: BinaryIO, path: str) -> Iterator[BinaryIO]:
    if not path.lower().endswith(".gz"):
        yield stream
        return
    packer: Any = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
    with io.BufferedWriter(packer) as packed:
        yield packed


def _flushing(documents: Iterable[Document], stream: BinaryIO) -> Iterator[Document]:
    """Whoever reads a pipe gets each document before the next is awaited."""
    for document in documents:
        yield document
        stream.flush()


def _write_if_absent(path: Path, content: Callable[[], bytes]) -> None:
    if not path.exists():
        with atomic_write(path) as stream:
            stream.write(content())

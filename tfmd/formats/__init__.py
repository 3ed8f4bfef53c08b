"""File formats, each to and from `Document`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError, suggest
from tfmd.formats.catalogue import READERS, WRITERS, output_format
from tfmd.formats.folders import find_inputs
from tfmd.formats.output import Output
from tfmd.formats.reading import Reader
from tfmd.formats.source import Choices
from tfmd.settings.language_codes import ENGLISH, language_code

__all__ = [
    "READERS",
    "WRITERS",
    "documents_by_annotator",
    "make_reader",
    "output_format",
    "parse_files",
    "read_documents",
    "stream_documents",
    "write_documents",
]
_Path = str | os.PathLike[str]


def read_documents(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
    otherwise: str | None = None,
    **choices: Any,
) -> list[Document]:
    """Return the documents of a file, of all files below a folder, or of standard input for `-`.

    Without `format`, a file's name and content tell its format. If they do not, it is taken to
    be `otherwise`. With `strict`, a broken bracket is an error instead of a warning. `choices` are
    `text_column`, `id_column`, `speaker_column`, `header`, `records`, `lines`, `annotator`,
    `layer`, `offsets`, `tag_column` and `language`, which mean what the command line's options of
    those names do. With `unannotated=True`, an export gives the texts that nobody annotated too.
    """
    reading = {"encoding": encoding, "strict": strict, "otherwise": otherwise}
    return list(stream_documents(path, format, **reading, **choices))


def stream_documents(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    format: str | None = None,
    **reading: Any,
) -> Iterator[Document]:
    """Yield the same documents one at a time, as the file is read. `path` may also be a list.

    `reading` takes the other arguments of `read_documents`.
    """
    paths, title = _paths(path, format)
    yield from make_reader(format, **reading).for_paths(paths).of_paths(paths, title)


def documents_by_annotator(
    path: str | os.PathLike[str], format: str | None = None, **reading: Any
) -> dict[str, list[Document]]:
    """Return each annotator's documents in an export, by name. A curated version is nobody's."""
    paths, title = _paths(path, format)
    return make_reader(format, **reading).for_paths(paths).by_annotator(paths, title)


def parse_files(
    files: Mapping[str, bytes] | Iterable[tuple[str, bytes]],
    title: str,
    format: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
    otherwise: str | None = None,
    **choices: Any,
) -> list[Document]:
    """Do what `read_documents` does for files in memory. `files` maps their names to their bytes.

    A notice about what had to be left out starts with `title`.
    """
    reader = make_reader(format, encoding=encoding, strict=strict, otherwise=otherwise, **choices)
    return list(reader.of_bytes(files.items() if isinstance(files, Mapping) else files, title))


def write_documents(
    documents: Iterable[Document],
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    quiet: bool = False,
    force: bool = False,
    **options: Any,
) -> None:
    """Write a file whole or not at all, or standard output for `-`. `options` are the writer's.

    Without `format`, the ending of `path` chooses one. With `.gz` after it, the file is gzipped.
    A format with one document per file takes a folder too. Unless `quiet`, a notice says what the
    format could not carry. Only with `force` is a brat or WebAnno file replaced by other content.
    """
    output = Output(output_format(path, format), force=force, **options)
    output.write(documents, os.fspath(path))
    output.finish(quiet)


def make_reader(format: str | None = None, **reading: Any) -> Reader:
    """`reading` takes the other arguments of `read_documents`."""
    own = {n: reading.pop(n) for n in ("encoding", "strict", "otherwise") if n in reading}
    known = asdict(Choices())
    for name in reading.keys() - known:
        raise TfmdError(f"there is no choice '{name}' for reading; {suggest(name, known)}")
    named: dict[str, Any] = {
        n: v if v is None or n in ("lines", "header", "unannotated") else str(v)
        for n, v in reading.items()
    }
    named["language"] = language_code(named.get("language") or ENGLISH)
    return Reader(format, **own, choices=Choices(**named))


def _paths(given: _Path | Iterable[_Path], format: str | None) -> tuple[list[str], str]:
    """Return the files that are meant, and a name for them all."""
    names = [os.fspath(p) for p in ([given] if isinstance(given, str | os.PathLike) else given)]
    title = ", ".join("stdin" if name == "-" else name for name in names[:3])
    return [file.path for file in find_inputs(names, format=format)], title

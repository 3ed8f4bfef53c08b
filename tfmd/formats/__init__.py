"""File formats, each to and from `Document`."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError, suggest
from tfmd.formats import conll, conllu, crac, genia, html, iob, jsonlines, marked, text
from tfmd.formats.detect import detect_format
from tfmd.formats.source import Source
from tfmd.storage import atomic_write
from tfmd.textfile import decode, read_bytes

log = logging.getLogger(__name__)

READERS: dict[str, Callable[[Source], Iterator[Document]]] = {
    "text": text.read,
    "jsonlines": jsonlines.read,
    "conll": conll.read,
    "conllu": conllu.read,
    "crac": crac.read,
    "genia": genia.read,
    "iob": iob.read,
}
WRITERS: dict[str, Callable[..., None]] = {
    "text": marked.write,
    "jsonlines": jsonlines.write,
    "html": html.write,
}
ENDINGS = {"text": ".txt", "jsonlines": ".jsonlines", "html": ".html"}
_UNWRITTEN_ENDINGS = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".xml", ".ann", ".tsv", ".csv")


def read_documents(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
    otherwise: str | None = None,
) -> list[Document]:
    """Read a file, or standard input for `-`. Its name and content tell the format.

    Where they do not, the format is `otherwise`.
    """
    if os.fspath(path) == "-":
        name, data = "stdin", sys.stdin.buffer.read()
    else:
        name, data = os.fspath(path), read_bytes(Path(path))
    return parse_files(
        {name: data}, name, format, encoding=encoding, strict=strict, otherwise=otherwise
    )


def parse_files(
    files: Mapping[str, bytes],
    title: str,
    format: str | None = None,
    *,
    encoding: str | None = None,
    strict: bool = False,
    otherwise: str | None = None,
) -> list[Document]:
    """Read files' contents, by name, and report under `title` what had to be left out.

    With `strict`, a broken bracket is an error, not a warning.
    """
    if format and format not in READERS:
        raise TfmdError(f"cannot read the format '{format}'; {suggest(format, READERS)}")
    documents: list[Document] = []
    left_out: Counter[str] = Counter()
    for name, data in files.items():
        source = Source(name, decode(data, name, encoding), strict, left_out)
        documents += READERS[format or detect_format(source, otherwise)](source)
    if counts := [f"{kind}: {count:,}" for kind, count in left_out.items() if count]:
        log.warning("%s: left out %s", title, "; ".join(counts))
    return documents


def output_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Check `format`; without one, tell it from the file's ending, or else take jsonlines."""
    if format is None:
        ending = Path(path).suffix.lower()
        if ending in _UNWRITTEN_ENDINGS:
            raise TfmdError(
                f"{path}: cannot write {ending} files; end it in {', '.join(ENDINGS.values())}"
            )
        return next((name for name, own in ENDINGS.items() if own == ending), "jsonlines")
    if format not in WRITERS:
        raise TfmdError(f"cannot write the format '{format}'; {suggest(format, WRITERS)}")
    return format


def write_documents(
    documents: Iterable[Document],
    path: str | os.PathLike[str],
    format: str = "jsonlines",
    **options: Any,
) -> None:
    """Write a file whole or not at all, or standard output for `-`. `options` are the writer's."""
    write = WRITERS[output_format(path, format)]
    if os.fspath(path) == "-":
        write(documents, sys.stdout.buffer, **options)
    else:
        with atomic_write(Path(path)) as stream:
            write(documents, stream, **options)

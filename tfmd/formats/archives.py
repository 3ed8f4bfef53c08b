"""A folder or a zip file as named streams. Nothing is unpacked onto the disk."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from tfmd.errors import TfmdError, first_line
from tfmd.formats.folders import files_below, is_hidden
from tfmd.io.spool import seekable
from tfmd.io.textfile import ByteStream, open_file

Members = dict[str, Callable[[], IO[bytes]]]
"""Opens each file, by its path with forward slashes."""
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
EPUB_CONTAINER = "META-INF/container.xml"
_PACKAGES = {EPUB_CONTAINER: "epub", "word/document.xml": "docx", "word/document2.xml": "docx"}
_DOCUMENTS = {
    "xl/workbook.xml": "an Excel workbook; save it as CSV UTF-8",
    "ppt/presentation.xml": "a PowerPoint presentation; save it as UTF-8 text",
    "content.xml": "an OpenDocument file; save it as CSV or as UTF-8 text",
}


def folder_members(folder: Path) -> Members:
    return {path.absolute().as_posix(): partial(open_file, path) for path in files_below(folder)}


@contextmanager
def opened_zip(data: ByteStream) -> Iterator[zipfile.ZipFile]:
    with seekable(data) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
            raise _refusal(data.name, error) from None
        with archive:
            yield archive


def package_format(archive: zipfile.ZipFile) -> str | None:
    """The format of a zip file that is one document."""
    paths = (path.replace("\\", "/") for path in archive.namelist())
    return next((_PACKAGES[path] for path in paths if path in _PACKAGES), None)


def zip_members(archive: zipfile.ZipFile, name: str) -> Members:
    def opened(member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except (zipfile.BadZipFile, RuntimeError, OSError, ValueError) as error:  # or encrypted
            raise _refusal(name, error) from None

    paths = {m.filename.replace("\\", "/").lstrip("/"): m for m in archive.infolist()}
    for kind in (kind for path, kind in _DOCUMENTS.items() if path in paths):
        raise TfmdError(f"{name}: this binary file is {kind}")
    return {
        path: partial(opened, member)
        for path, member in sorted(paths.items())
        if not member.is_dir() and not any(map(is_hidden, PurePosixPath(path).parts))
    }


def _refusal(name: str, error: Exception) -> TfmdError:
    cause = first_line(error)
    return TfmdError(f"{name}: cannot be unzipped ({cause}); fetch it again, or unzip it")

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
_DOCUMENTS = {
    "xl/workbook.xml": "an Excel workbook; save it as CSV UTF-8",
    "word/document.xml": "a Word document; save it as UTF-8 text",
    "ppt/presentation.xml": "a PowerPoint presentation; save it as UTF-8 text",
    "content.xml": "an OpenDocument file; save it as CSV or as UTF-8 text",
    "META-INF/container.xml": "an EPUB book; save it as UTF-8 text",
}


def folder_members(folder: Path) -> Members:
    return {path.absolute().as_posix(): partial(open_file, path) for path in files_below(folder)}


@contextmanager
def zip_members(data: ByteStream) -> Iterator[Members]:
    def refusal(error: Exception) -> TfmdError:
        cause = first_line(error)
        return TfmdError(f"{data.name}: cannot be unzipped ({cause}); fetch it again, or unzip it")

    def opened(member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except (zipfile.BadZipFile, RuntimeError, OSError, ValueError) as error:  # or encrypted
            raise refusal(error) from None

    with seekable(data) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
            raise refusal(error) from None
        paths = {m.filename.replace("\\", "/").lstrip("/"): m for m in archive.infolist()}
        for kind in (kind for path, kind in _DOCUMENTS.items() if path in paths):
            raise TfmdError(f"{data.name}: this binary file is {kind}")
        with archive:
            yield {
                path: partial(opened, member)
                for path, member in sorted(paths.items())
                if not member.is_dir() and not any(map(is_hidden, PurePosixPath(path).parts))
            }

"""The one place where a user's bytes become text."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path
from typing import IO

from tfmd.errors import TfmdError
from tfmd.limits import MAX_FILE_BYTES

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\x89HDF", b"\xff\xd8\xff")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path), path.stat().st_size)
    except FileNotFoundError:
        raise TfmdError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise TfmdError(f"{path}: cannot be read ({error.strerror}); name a file") from error


def read_stream(stream: IO[bytes] | gzip.GzipFile, name: str, size: int = 0) -> bytes:
    """Read to the end, or refuse: at once where `size` is known."""
    blocks, total = [], 0
    while max(size, total) <= MAX_FILE_BYTES and (block := stream.read(1 << 22)):
        blocks.append(block)
        total += len(block)
    if max(size, total) > MAX_FILE_BYTES:
        raise TfmdError(f"{name}: is over the limit of {MAX_FILE_BYTES:,} bytes; split it")
    return b"".join(blocks)


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Decode a file, gzipped or not, as `encoding`, as its byte order mark says, or as UTF-8."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
        except (OSError, EOFError, zlib.error) as error:
            raise TfmdError(f"{name}: damaged gzip file ({error}); fetch it again") from error
    binary = TfmdError(f"{name}: this is a binary file; save it as UTF-8 text")
    if data.startswith(_BINARY_SIGNATURES):
        raise binary
    chosen = encoding or _evident_encoding(data)
    try:
        text = data.decode(chosen)
    except LookupError:
        raise TfmdError(f"--encoding: '{chosen}' is unknown; try utf-8 or cp1252") from None
    except UnicodeError as error:
        if chosen == "utf-8" and b"\0" in data:
            raise binary from None
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise TfmdError(
            f"{name}:{line}: not valid {chosen}; save the file as UTF-8, "
            "or name its encoding with --encoding (cp1252 for most Windows files)"
        ) from None
    if "\0" in text:
        raise binary
    return text.removeprefix("\ufeff")


def split_lines(text: str) -> list[str]:
    """Split at line breaks only: `str.splitlines` also splits at characters that tokens hold."""
    return _LINE_BREAK.split(text)


def _evident_encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:400]
    for high, low, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
        if head[high::2].count(0) > len(head) / 4 and not head[low::2].count(0):
            return encoding
    return "utf-8"

"""The one place where a user's bytes become text."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from tfmd.errors import TfmdError
from tfmd.limits import MAX_FILE_BYTES

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_BINARY = {
    b"%PDF-": "PDF",
    b"PK\x03\x04": "zip",
    b"\x89PNG": "PNG",
    b"\x89HDF": "HDF5",
    b"\xff\xd8\xff": "JPEG",
    b"\xd0\xcf\x11\xe0": "Word or Excel, old or encrypted",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"BZh91AY": "bzip2",
    b"ARROW1\0": "Arrow",
}
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_BLOCK_BYTES = 1 << 16
_SIGNATURE_BYTES = 8


def open_file(path: Path) -> IO[bytes]:
    """Unbuffered, so that a read from a pipe gives what has come, and waits for no more."""
    try:
        return path.open("rb", buffering=0)
    except FileNotFoundError:
        raise TfmdError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise TfmdError(f"{path}: cannot be read ({error.strerror}); name a file") from error


def read_bytes(path: Path) -> bytes:
    with open_file(path) as stream:
        return read_stream(ByteStream(stream, str(path)), str(path), path.stat().st_size)


def read_stream(stream: "IO[bytes] | ByteStream", name: str, size: int = 0) -> bytes:
    """Read to the end, or refuse: at once where `size` is known."""
    require_size(size, name)
    blocks, total = [], 0
    while block := stream.read(1 << 22):
        blocks.append(block)
        total += len(block)
        require_size(total, name)
    return b"".join(blocks)


def require_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise TfmdError(f"{name}: is over the limit of {MAX_FILE_BYTES:,} bytes; split it")


class ByteStream:
    """Bytes as they arrive, whose `opening` can be looked at first."""

    def __init__(self, stream: Any, name: str) -> None:
        self.name, self.stream = name, stream
        self._read = getattr(stream, "read1", stream.read)
        self.opening = b""
        while len(self.opening) < _SIGNATURE_BYTES and (block := self._next(_BLOCK_BYTES)):
            self.opening += block
        self._unread = io.BytesIO(self.opening)

    @property
    def is_seekable(self) -> bool:
        """At no cost: a stream that is being unpacked would be unpacked again for each seek."""
        return isinstance(self.stream, io.FileIO | io.BytesIO) and self.stream.seekable()

    def read(self, size: int = _BLOCK_BYTES, /) -> bytes:
        return self._unread.read(size) or self._next(size)

    def unpacked(self) -> "ByteStream":
        if not self.opening.startswith(b"\x1f\x8b"):
            return self
        source: Any = self
        return ByteStream(gzip.GzipFile(fileobj=source, mode="rb"), self.name)

    def _next(self, size: int) -> bytes:
        try:
            return bytes(self._read(size))
        except (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile) as error:
            kind = "gzip file" if isinstance(self.stream, gzip.GzipFile) else "archive"
            raise TfmdError(f"{self.name}: damaged {kind} ({error}); fetch it again") from error
        except OSError as error:
            cause = error.strerror or error
            raise TfmdError(f"{self.name}: cannot be read ({cause}); name a file") from error


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Decode a file, gzipped or not, as `encoding` or else as the form of Unicode that it is in."""
    data = read_stream(ByteStream(io.BytesIO(data), name).unpacked(), name)
    return "".join(decode_blocks(ByteStream(io.BytesIO(data), name), encoding))


def decode_blocks(data: ByteStream, encoding: str | None = None) -> Iterator[str]:
    """The same as the bytes arrive. No block is empty, or ends inside a `\\r\\n`."""
    if kind := next((_BINARY[s] for s in _BINARY if data.opening.startswith(s)), None):
        raise TfmdError(f"{data.name}: this is a binary file ({kind}); save it as UTF-8 text")
    binary = TfmdError(f"{data.name}: this is a binary file; save it as UTF-8 text")
    detected = chardet.detect(data.opening, include_encodings=_UNICODE, no_match_encoding=None)
    chosen = encoding or detected["encoding"] or "utf-8"
    decoder, line, is_first, more = _decoder(chosen), 1, True, True
    while more:
        more = bool(block := data.read())
        try:
            text = decoder.decode(block, final=not more)
        except UnicodeError as error:
            if chosen == "utf-8" and b"\0" in block:
                raise binary from None
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise TfmdError(
                f"{data.name}:{line}: not valid {chosen}; save the file as UTF-8, "
                "or name its encoding with --encoding (cp1252 for most Windows files)"
            ) from None
        if "\0" in text:
            raise binary
        if text and is_first:
            text, is_first = text.removeprefix("\ufeff"), False
        line += count_breaks(text)
        if text:
            yield text


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as hex
    except (LookupError, UnicodeError):
        raise TfmdError(f"--encoding: '{encoding}' is unknown; try utf-8 or cp1252") from None
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=False)


def count_breaks(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def split_lines(text: str) -> list[str]:
    """Split at line breaks only: `str.splitlines` also splits at characters that tokens hold."""
    return _LINE_BREAK.split(text)

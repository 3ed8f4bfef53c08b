"""Decodes a file that may name its own encoding, as HTML and XML do."""

import codecs
import io
import re
from collections.abc import Iterator

from tfmd.errors import TfmdError
from tfmd.io.textfile import ByteStream, decode_blocks, read_stream

_DECLARED = re.compile(rb"(?i)<(?:meta\b[^<>]*?charset|\?xml\b[^<>]*?encoding) *=[ \"']*([\w-]+)")


def decoded(data: ByteStream, encoding: str | None) -> Iterator[str]:
    """In the encoding that the file declares, unless all of it shows that it was saved as UTF-8."""
    found = not encoding and data.opening.lstrip()[:1] == b"<" and _DECLARED.search(data.opening)
    try:
        name = codecs.lookup(found[1].decode()).name if found else "utf"
    except LookupError:
        name = "utf"
    if not name.startswith(("utf", "ascii")):
        raw = read_stream(data, data.name)
        as_utf8, data = raw.decode(errors="ignore"), ByteStream(io.BytesIO(raw), data.name)
        unfit = len(raw) - len(as_utf8.encode())
        fit = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
        if 0 < unfit <= fit:
            cause = f"declares {name}, but seems to be partly UTF-8"
            raise TfmdError(f"{data.name}: {cause}; mend it, or choose with --encoding")
        encoding = "utf-8" if fit > unfit else "cp1252" if name == "iso8859-1" else name
    yield from decode_blocks(data, encoding)

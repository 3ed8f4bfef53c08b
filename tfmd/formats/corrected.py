"""Tells the files that people correct where they lie, and that tfmd replaces only when asked."""

from contextlib import suppress
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.formats.source import ending_of
from tfmd.io.textfile import ByteStream, open_file

CORRECTED_IN_PLACE = ("brat", "webanno")
_WEBANNO_MARK = b"#FORMAT=WebAnno TSV"
_NAMES_SHOWN = 5


def may_be_corrected(path: str, format: str) -> bool:
    """Whether writing `format` there would replace a brat pair's file, or a WebAnno file."""
    file = Path(path).resolve()
    if path == "-" or not file.is_file():
        return False
    if ".ann" in (ending_of(path), ending_of(file.name)):  # even empty: all may have been deleted
        return True
    is_paired = any(file.with_suffix(ending).exists() for ending in (".ann", ".ANN"))
    if file.suffix.lower() == ".txt" and is_paired:
        return True
    with suppress(TfmdError), open_file(file) as stream:
        opening = ByteStream(stream, path).unpacked().opening[:1000]
        is_marked = _WEBANNO_MARK in opening.replace(b"\0", b"")  # in any form of Unicode
        return is_marked or (format == "webanno" and bool(opening))
    return False


def refusal_to_replace(paths: list[str]) -> TfmdError:
    more = f" and {len(paths) - _NAMES_SHOWN:,} more" if paths[_NAMES_SHOWN:] else ""
    return TfmdError(
        f"{', '.join(paths[:_NAMES_SHOWN])}{more}: kept, since what is there differs and may be "
        "someone's corrections; write to another place, or replace it with --force (in Python: "
        "force=True)"
    )

"""The zip file that an EPUB or a Word document is, once it is known to be within the limits."""

import zipfile
import zlib

from tfmd.errors import LimitError, TfmdError, first_line
from tfmd.formats.archives import package_format
from tfmd.formats.source import Source
from tfmd.limits import MAX_FILE_BYTES, MAX_PACKAGE_FILES, MAX_PACKAGE_MARKUP_BYTES

_MARKUP = (".xml", ".rels", ".xhtml", ".html", ".htm", ".opf", ".ncx", ".css")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Package:
    def __init__(self, source: Source, format: str, kind: str) -> None:
        if not source.archive or package_format(source.archive) != format:
            raise TfmdError(f"{source.name}: this is no {kind}; name its format with --from")
        self.source, self.archive, self._kind = source, source.archive, kind
        members = self.archive.infolist()
        self._members, self._taken = {m.filename.replace("\\", "/"): m for m in members}, 0
        markup = sum(m.file_size for m in members if m.filename.lower().endswith(_MARKUP))
        _require(len(members), MAX_PACKAGE_FILES, "files")
        _require(sum(m.file_size for m in members), MAX_FILE_BYTES, "bytes")
        _require(markup, MAX_PACKAGE_MARKUP_BYTES, "bytes of XML and HTML")
        if any(member.flag_bits & 1 for member in members):
            raise TfmdError(f"{source.name}: is encrypted; save it again without its password")

    def __contains__(self, path: str) -> bool:
        return path in self._members

    def read(self, path: str) -> bytes:
        if path not in self:
            raise self.damaged(f"it lacks '{path}'")
        member = self._members[path]
        self._taken += member.file_size  # markup may have any name
        _require(self._taken, MAX_PACKAGE_MARKUP_BYTES, "bytes of XML and HTML")
        try:
            with self.archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except ZIP_ERRORS as error:
            raise self.damaged(first_line(error)) from None

    def damaged(self, cause: str) -> TfmdError:
        return TfmdError(f"{self.source.name}: damaged {self._kind} ({cause}); fetch it again")


def _require(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"unpacked, it is over the limit of {limit:,} {what}; split it")

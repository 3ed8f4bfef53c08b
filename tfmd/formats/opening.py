"""From a path to the files that hold its documents: through folders, gzip, zip and exports."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.archives import (
    ZIP_SIGNATURES,
    Members,
    folder_members,
    opened_zip,
    package_format,
    zip_members,
)
from tfmd.formats.folders import PARQUET_PART, unique_stems
from tfmd.formats.source import EVERYONE, Choices, Source, ending_of, stem_of
from tfmd.formats.tools import projects
from tfmd.formats.tools.cas import TYPE_SYSTEM
from tfmd.io.declared import decoded
from tfmd.io.textfile import ByteStream, open_file, read_bytes, read_stream

_Beside = Callable[[str], bytes | None]
_MOST_ZIPS = 2  # INCEpTION zips each XMI file with its type system, inside the export


def is_pipe(path: str) -> bool:
    file = Path(path)
    return path == "-" or (file.exists() and not file.is_dir() and not file.is_file())


@dataclass
class Opener:
    """Makes the sources of one input, which share what they have left out and said."""

    choices: Choices
    encoding: str | None = None
    strict: bool = False
    left_out: Counter[str] = field(default_factory=Counter)
    annotators: set[str] = field(default_factory=set)
    notices: set[str] = field(default_factory=set)

    def of_path(self, path: str) -> Iterator[Source]:
        """A folder here is an export or a table; `find_inputs` has taken any other apart."""
        if path == "-":
            if sys.stdin is None or sys.stdin.closed:
                raise TfmdError("standard input is closed; name a file")
            # The raw stream has no lock, which a waiting thread would hold when the program ends.
            stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
            yield from self.of_stream("stdin", stream, lambda _: None)
        elif Path(path).is_dir():
            members, shown = folder_members(Path(path)), partial(_shown, Path(path))
            if projects.inception_versions(members):
                yield from self._of_export(path, members, shown, 0)
            else:
                source = self._source(path, "")
                source.parts = [n for n in map(shown, members) if PARQUET_PART.fullmatch(f"./{n}")]
                yield source
        else:
            versions = projects.inception_versions([Path(path).absolute().as_posix()])
            stem = stem_of(versions[0].document) if versions else None
            with open_file(Path(path)) as stream:
                yield from self.of_stream(path, stream, partial(_on_disk, Path(path)), stem)

    def of_stream(
        self, name: str, stream: IO[bytes], beside: _Beside, stem: str | None = None, zips: int = 0
    ) -> Iterator[Source]:
        packed = ByteStream(stream, name)
        data = packed.unpacked()
        source = self._source(name, decoded(data, self.encoding))
        source.data, source.beside, source.is_pipe = data, beside, not stream.seekable()
        source.stem = stem or source.stem
        if not data.opening.startswith(ZIP_SIGNATURES) or zips >= _MOST_ZIPS:
            yield source
            return
        with opened_zip(data) as source.archive:
            if package_format(source.archive):
                yield source
            else:
                yield from self._of_zip(name, zip_members(source.archive, name), stem, zips + 1)

    def _source(self, name: str, text: Iterable[str]) -> Source:
        source = Source(name, text, self.strict)
        source.encoding, source.choices = self.encoding, self.choices
        source.left_out, source.annotators = self.left_out, self.annotators
        source.notices = self.notices
        return source

    def _of_zip(self, name: str, members: Members, stem: str | None, zips: int) -> Iterator[Source]:
        shown = f"{name}/".__add__
        documents = [path for path in members if not path.lower().endswith(TYPE_SYSTEM.lower())]
        endings = set(map(ending_of, documents))
        if projects.inception_versions(members):
            yield from self._of_export(name, members, shown, zips)
        elif endings == {".xmi"} or (stem and len(documents) == 1):
            stem = (stem or stem_of(name)) if len(documents) == 1 else None
            for path in documents:
                yield from self._of_member(members, path, shown, stem, zips)
        elif endings and endings <= {".jsonl", ".jsonlines", ".ndjson"}:
            # doccano names a file after each annotator, or `all` if they shared their annotations.
            stems = unique_stems(documents)
            names = {path: stems[path] for path in documents if stem_of(path) != "all"}
            self.annotators |= set(names.values())
            choose = self._choosing(projects.of_all_files, name) if documents[1:] else None
            for path in (p for p in documents if p not in names or self._is_wanted(names[p])):
                stem = stem_of(name) + f"/{stems[path]}" * bool(documents[1:])
                for source in self._of_member(members, path, shown, stem, zips):
                    source.annotator, source.choose = names.get(path), choose
                    yield source
        else:
            raise TfmdError(
                f"{name}: this binary file is a zip, but no export of INCEpTION or doccano; "
                "unzip it, and name its folder"
            )

    def _of_member(
        self, members: Members, path: str, shown: Callable[[str], str], stem: str | None, zips: int
    ) -> Iterator[Source]:
        with members[path]() as stream:
            beside = partial(_in_archive, members, path)
            yield from self.of_stream(shown(path), stream, beside, stem, zips)

    def _of_export(
        self, name: str, members: Members, shown: Callable[[str], str], zips: int
    ) -> Iterator[Source]:
        versions = projects.inception_versions(members)
        is_binary = {v.path.endswith(".ser") for v in versions if v.annotator != projects.NOBODY}
        if is_binary == {True} and not self.choices.unannotated:
            raise TfmdError(
                f"{name}: this INCEpTION export has only its own binary files; export it again "
                "with WebAnno TSV v3.3 or UIMA CAS as the secondary format"
            )
        names = (path.removeprefix(versions[0].root) for path in members)
        self.left_out["files that are no part of the export"] += sum(
            "/" not in name and not name.startswith("exportedproject") for name in names
        )
        wanted = " or ".join(self.choices.annotators)
        nobody = f"{wanted} has not" if wanted else "nobody has"
        for key, found in projects.by_document(versions):
            self.annotators |= {version.annotator for version in found if version.annotator}
            taken = [version for version in found if self._is_wanted(version.annotator)]
            if self.choices.unannotated and not self.choices.annotator:
                taken = taken or found[:1]
            self.left_out[f"documents that {nobody} annotated"] += not taken
            choose = self._choosing(projects.one_version, f"{name}: '{key}'")
            for version in taken:
                for source in self._of_member(members, version.path, shown, key, zips):
                    source.annotator, source.choose = version.annotator, choose
                    yield source

    def _is_wanted(self, annotator: str | None) -> bool:
        wanted = self.choices.annotators
        return annotator in wanted if wanted else annotator != projects.NOBODY

    def _choosing(self, choose: Callable[..., Iterable[Document]], title: str) -> Any:
        is_for_all = self.choices.annotator == EVERYONE
        return None if is_for_all else partial(choose, title, self.choices, self.left_out)


def _shown(folder: Path, member: str) -> str:
    return str(folder / Path(member).relative_to(folder.absolute()))


def _on_disk(path: Path, name: str) -> bytes | None:
    return read_bytes(path.with_name(name)) if path.with_name(name).is_file() else None


def _in_archive(members: Members, path: str, name: str) -> bytes | None:
    other = path.removesuffix(path.rpartition("/")[2]) + name
    if other not in members:
        return None
    with members[other]() as stream:
        return read_stream(ByteStream(stream, other), other)

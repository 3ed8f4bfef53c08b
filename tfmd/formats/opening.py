"""From a path to the files that hold its documents: through folders, gzip, zip and exports."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from tfmd.errors import TfmdError
from tfmd.formats.archives import ZIP_SIGNATURES, Members, folder_members, zip_members
from tfmd.formats.source import EVERYONE, Choices, Source, ending_of, stem_of
from tfmd.formats.tools import projects
from tfmd.formats.tools.cas import TYPE_SYSTEM
from tfmd.io.declared import decoded
from tfmd.io.textfile import ByteStream, open_file, read_bytes, read_stream

_Beside = Callable[[str], bytes | None]
_MOST_ZIPS = 2  # INCEpTION zips each XMI file with its type system, inside the export


def is_pipe(path: str) -> bool:
    return path == "-" or (
        Path(path).exists() and not Path(path).is_dir() and not Path(path).is_file()
    )


@dataclass
class Opener:
    """Makes the sources of one input, which share what they have left out and said."""

    choices: Choices
    encoding: str | None = None
    strict: bool = False
    every_version: bool = False
    """Whether to give all annotators' files of an export, instead of one for each document."""
    left_out: Counter[str] = field(default_factory=Counter)
    annotators: set[str] = field(default_factory=set)
    notices: set[str] = field(default_factory=set)

    def of_path(self, path: str) -> Iterator[Source]:
        """A folder here is an export; `find_inputs` has taken any other apart."""
        if path == "-":
            if sys.stdin is None or sys.stdin.closed:
                raise TfmdError("standard input is closed; name a file")
            # The raw stream has no lock, which a waiting thread would hold when the program ends.
            stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
            yield from self.of_stream("stdin", stream, lambda _: None)
        elif Path(path).is_dir():
            members = folder_members(Path(path))
            yield from self._of_export(path, members, partial(_shown, Path(path)), 0)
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
        if data.opening.startswith(ZIP_SIGNATURES) and zips < _MOST_ZIPS:
            with zip_members(data) as members:
                yield from self._of_zip(name, members, stem, zips + 1)
            return
        source = Source(name, decoded(data, self.encoding), self.strict, self.left_out)
        source.encoding, source.choices, source.stem = (
            self.encoding,
            self.choices,
            stem or source.stem,
        )
        source.data, source.beside, source.is_pipe = data, beside, not stream.seekable()
        source.annotators, source.notices = self.annotators, self.notices
        yield source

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
        elif endings == {".jsonl"}:
            for path in self._of_doccano(documents):
                for source in self._of_member(members, path, shown, stem_of(name), zips):
                    source.annotator = stem_of(path) if self.annotators else None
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
        if all(version.is_binary for version in versions):
            raise TfmdError(
                f"{name}: this INCEpTION export has only its own binary files; export it again "
                "with WebAnno TSV v3.3 or UIMA CAS as the secondary format"
            )
        self.annotators |= {v.annotator for v in versions if v.annotator and v.is_readable}
        for key, found in projects.by_document(versions):
            for version in found if self.every_version else self._chosen(found):
                for source in self._of_member(members, version.path, shown, key, zips):
                    source.annotator = version.annotator
                    yield source

    def _chosen(self, versions: list[projects.Version]) -> list[projects.Version]:
        """Of one document's versions, the curated one coming first."""
        wanted = self.choices.annotator
        if wanted == EVERYONE:
            return [version for version in versions if version.annotator]
        if wanted:
            own = [version for version in versions if version.annotator == wanted]
            self.left_out[f"documents that {wanted} has not annotated"] += not own
            return own[:1]
        self.left_out["documents that nobody has annotated"] += not versions
        if versions and (first := versions[0].annotator):
            others = f"uncurated versions other than {first}'s (see --annotator)"
            self.left_out[others] += len(versions) - 1
        return versions[:1]

    def _of_doccano(self, paths: list[str]) -> list[str]:
        """It names a file after each annotator, or `all` if they shared their annotations."""
        if len(paths) == 1 and stem_of(paths[0]) == "all":
            return paths
        self.annotators |= set(map(stem_of, paths))
        if wanted := self.choices.annotator:
            return [path for path in paths if wanted in (EVERYONE, stem_of(path))]
        for path in paths[1:]:
            self.left_out[f"the work of {stem_of(path)} (see --annotator)"] += 1
        return paths[:1]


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

"""Gets an open corpus from an archive, a folder or its publisher, and checks it."""

import logging
import tarfile
import tempfile
import zlib
from dataclasses import astuple
from pathlib import Path

from tfmd.corpora.download import download
from tfmd.corpora.open_corpora import Files, Release, Splits
from tfmd.errors import TfmdError, first_line
from tfmd.io.storage import value_digest
from tfmd.io.textfile import read_stream

log = logging.getLogger(__name__)

Corpora = dict[str, tuple[str, Splits]]
"""By folder in `data/`: each corpus's name and documents."""


def content_digest(splits: Splits) -> str:
    """A checksum of words and annotations, whatever archive they came in."""
    content = {
        split: [
            [d.doc_key, d.sentences, d.clusters, [(m.span, m.label) for m in d.mentions]]
            + ([[astuple(speech) for speech in d.voices.speeches]] if d.voices else [])
            for d in documents
        ]
        for split, documents in splits.items()
    }
    return value_digest(content)[:32]


def find_copy(release: Release, folder: Path) -> Path | None:
    places = (folder / release.archive, folder / release.folder)
    return next((place for place in places if place.exists()), None)


def from_copy(release: Release, path: Path) -> Corpora:
    """A user's copy may be another release: it is used, under a name that says so."""
    try:
        found = _split(release, _files_in(release, path))
    except TfmdError as error:
        raise TfmdError(f"{path}: {error}; replace it with a copy of {release.url}") from error
    corpora = {}
    for key, (name, digest) in release.corpora.items():
        if content_digest(found[key]) != digest:
            log.warning("%s: this is not the release of %s that our figures are from", path, name)
            name += " (another release)"
        corpora[key] = name, found[key]
    return corpora


def from_publisher(release: Release, scratch: Path) -> Corpora:
    with tempfile.TemporaryDirectory(prefix=".download-", dir=scratch) as folder:
        archive = Path(folder, release.archive)
        download(release.url, archive, release.sha256)
        files = _files_in(release, archive)
        for name, url in release.other_urls:
            download(url, other := Path(folder, name))
            files[name] = other.read_bytes()
    found = _split(release, files)
    if any(content_digest(found[key]) != digest for key, (_, digest) in release.corpora.items()):
        raise TfmdError(f"{release.url} does not have the expected checksum")
    return {key: (name, found[key]) for key, (name, _) in release.corpora.items()}


def _split(release: Release, files: Files) -> dict[str, Splits]:
    found = release.split(files)
    for key, splits in found.items():
        for split, documents in splits.items():
            if not documents:
                raise TfmdError(f"{key} has no {split} documents")
    return found


def _files_in(release: Release, path: Path) -> Files:
    """Read the wanted files into memory. An archive is never unpacked onto the disk."""
    if path.is_dir():
        names = (file.relative_to(path).as_posix() for file in path.rglob("*"))
        return {
            name: (path / name).read_bytes() for name in filter(release.wanted.fullmatch, names)
        }
    files = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = member.name.removeprefix("./").partition("/")[2] or member.name
                if member.isfile() and release.wanted.fullmatch(name):
                    stream = archive.extractfile(member)
                    assert stream is not None
                    files[name] = read_stream(stream, name, member.size)
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise TfmdError(f"not a whole archive ({first_line(error).rstrip(':')})") from error
    return files

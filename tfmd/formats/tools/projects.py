"""The layout of a team's export: whose version of which document each file is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tfmd.formats.source import stem_of

_VERSION = re.compile(
    r"(?P<root>(?:.*/)?)(?P<stage>annotation|curation)(?P<binary>_ser)?/"
    r"(?P<document>[^/]+)/(?P<file>[^/]+)"
)
_IMPORTED, _CURATED = "INITIAL_CAS", "CURATION_USER"


@dataclass(frozen=True)
class Version:
    path: str
    root: str
    """The export's folder, with its closing slash."""
    document: str
    annotator: str | None
    """`None` if it is the curated version."""
    is_readable: bool
    """A `.ser` file is not, and the document as it was imported is nobody's work."""

    @property
    def is_binary(self) -> bool:
        return self.path.endswith(".ser")


def inception_versions(paths: Iterable[str]) -> list[Version]:
    """Find INCEpTION's `annotation/DOCUMENT/USER.tsv` and `curation/DOCUMENT/` among the paths."""
    paths = list(paths)
    found = [match for path in paths if (match := _VERSION.fullmatch(path))]
    # Other corpora have a folder `annotation` too, but none whose folders are named like files.
    roots = {
        match["root"]
        for match in found
        if stem_of(match["file"]) in (_IMPORTED, _CURATED)
        or match["binary"]
        or PurePosixPath(match["document"]).suffix[1:].isalpha()
    }
    roots |= {
        path.removesuffix(name)
        for path in paths
        if (name := path.rpartition("/")[2]).startswith("exportedproject")
    }
    return [_version(match) for match in found if match["root"] in roots]


def _version(match: re.Match[str]) -> Version:
    user = stem_of(match["file"])
    is_readable = not match["binary"] and user.lower() not in (_IMPORTED.lower(), "typesystem")
    annotator = None if match["stage"] == "curation" or user == _CURATED else user
    return Version(match[0], match["root"], match["document"], annotator, is_readable)


def by_document(versions: Iterable[Version]) -> Iterator[tuple[str, list[Version]]]:
    """Yield each document's key, and its readable versions: the curated one, then by annotator."""
    grouped: dict[tuple[str, str], list[Version]] = defaultdict(list)
    for version in versions:
        grouped[version.root, version.document] += [version] * version.is_readable
    stems = Counter((root, stem_of(name)) for root, name in grouped)
    for root, name in sorted(grouped):
        key = stem_of(name) if stems[root, stem_of(name)] == 1 else name
        yield key, sorted(grouped[root, name], key=lambda version: version.annotator or "")

"""A team's export: whose version of which document each file is, and which version is read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.source import Choices, stem_of
from tfmd.io.spool import Spool
from tfmd.io.storage import value_digest

NOBODY = ""
"""The annotator of a document as it was imported. That of a curated one is `None`."""
_VERSION = re.compile(
    r"(?P<root>(?:.*/)?)(?:(?P<stage>annotation|curation)(?:_ser)?/"
    r"(?P<document>[^/]+)/(?P<file>[^/]+)|source/(?P<source>[^/]+))"
)
_ONLY_IN_AN_EXPORT = re.compile(
    r"(?i)/(INITIAL_CAS|CURATION_USER)\.[^/]+$|\.ser$"
    r"|\.(txt|tsv|xmi|xml|json|conllu?|html?|pdf|docx|md)/[^/]+\.(tsv|xmi|json|zip|conllu?)(\.gz)?$"
)
_ROLES = {"INITIAL_CAS": NOBODY, "CURATION_USER": None}

Versions = Iterable[tuple[str | None, Iterable[Document]]]


@dataclass(frozen=True)
class Version:
    path: str
    root: str
    """The export's folder, with its closing slash."""
    document: str
    annotator: str | None


def inception_versions(paths: Iterable[str]) -> list[Version]:
    """Find `annotation/DOCUMENT/USER.tsv`, `curation/DOCUMENT/` and `source/DOCUMENT`."""
    paths = list(paths)
    found = [match for path in paths if (match := _VERSION.fullmatch(path))]
    roots = {m["root"] for m in found if m["stage"] and _ONLY_IN_AN_EXPORT.search(m[0])}
    roots |= {m[1] for path in paths if (m := re.fullmatch(r"(.*/|)exportedproject[^/]*", path))}
    return [
        Version(m[0], m["root"], m["document"] or m["source"], _ROLES.get(user, user))
        for m in found
        for user in ["CURATION_USER" if m["stage"] == "curation" else stem_of(m["file"] or "")]
        if m["root"] in roots and (m["file"] or "").lower() != "typesystem.xml"
    ]


def by_document(versions: Iterable[Version]) -> Iterator[tuple[str, list[Version]]]:
    """Yield each document's key, and its readable versions, the curated one first."""
    grouped: dict[tuple[str, str], list[Version]] = defaultdict(list)
    for version in sorted(versions, key=lambda v: (v.annotator is not None, v.path)):
        grouped[version.root, version.document] += [version] * (not version.path.endswith(".ser"))
    stems = Counter((root, stem_of(name)) for root, name in grouped)
    for root, name in sorted(grouped):
        yield stem_of(name) if stems[root, stem_of(name)] == 1 else name, grouped[root, name]


def one_version(
    title: str, choices: Choices, left_out: Counter[str], versions: Versions
) -> list[Document]:
    """The curated one, or the only one with mentions. Of one person's, the last comes first."""
    real: dict[str | None, list[Document]] = {}
    empty: list[list[Document]] = []
    for annotator, documents in ((name, list(documents)) for name, documents in versions):
        if not any(document.mentions for document in documents):
            empty.append(documents)
            continue
        left_out["a person's earlier versions"] += annotator in real
        real[annotator] = documents
        if annotator is None:
            break
    if not real:
        left_out["copies of a document without mentions"] += len(empty[1:])
        return empty[0] if empty else []
    asked = [name for name in (None, *choices.annotators) if name in real]
    name, *others = asked[:1] or real
    work = {n: [(document.mentions, document.clusters) for document in real[n]] for n in real}
    if (rivals := [str(n) for n in others if work[n] != work[name]]) and not choices.unannotated:
        raise TfmdError(
            f"{title} is annotated differently by {' and '.join([str(name), *rivals])}; name "
            f"one with --annotator, or several by preference: --annotator {name},{rivals[0]}"
        )
    left_out[f"empty versions beside that of {name or 'the task'}"] += len(empty)
    left_out[f"other versions than that of {name} (see --annotator)"] += len(others)
    return real[name]


def of_all_files(
    title: str, choices: Choices, left_out: Counter[str], files: Versions
) -> Iterator[Document]:
    """A zip's files are parts of a corpus, or in doccano's each annotator's copy of it."""
    places: dict[tuple[str, int], list[int]] = defaultdict(list)
    filled, has_ids = 0, True
    with Spool() as spool:
        for annotator, documents in files:
            uses: Counter[str] = Counter()
            for document in documents:
                has_ids &= "id" in document.extra
                same = value_digest([document.extra.get("id"), document.text or document.tokens])
                uses[same] += 1
                places[same, uses[same]].append(spool.append((annotator, [document])))
            filled += bool(uses)
        is_clear = set(map(len, places.values())) in ({1}, {filled}, set())  # none shared, or all
        if not (is_clear or has_ids or choices.annotators):
            raise TfmdError(
                f"{title}: its files share some texts, so they may be parts or annotators' work; "
                "name one with --annotator, or unzip it to read them all"
            )
        for versions in (list(map(spool.at, found)) for found in places.values()):
            key = versions[0][1][0].doc_key
            yield from one_version(f"{title}: '{key}'", choices, left_out, versions)

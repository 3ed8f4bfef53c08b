"""The stage that keeps the mentions of some types."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from tfmd.document import Document
from tfmd.errors import TfmdError, suggest
from tfmd.runtime.stages import Stage

log = logging.getLogger(__name__)


def parse_types(given: object, labels: Collection[str] = ()) -> list[str]:
    """`given` is a list of names, or a string of them with commas. `labels` are for the message."""
    if isinstance(given, str):
        given = filter(None, map(str.strip, given.split(",")))
    names = list(given) if isinstance(given, Iterable) else []
    if not names or not all(isinstance(name, str) for name in names):
        remedy = f"choose from {', '.join(labels)}" if labels else "write --types person,place"
        raise TfmdError(f"the types must be one or more names; {remedy}")
    return names


def note_absent_types(wanted: Iterable[str], seen: set[str]) -> None:
    for name in sorted(set(wanted) - seen):
        log.warning("no mention has the type '%s'; %s", name, suggest(name, seen))


@dataclass(frozen=True)
class KeepTypes(Stage):
    """It comes last, so a ratio and the singleton probabilities still count every type."""

    types: frozenset[str]
    from_chains: bool = False
    """Whether the document's chains are of these mentions, and so lose them too."""

    @classmethod
    def among(cls, wanted: object, labels: Collection[str], model: object) -> Self:
        """`wanted` is what a user gave, and must be among that model's `labels`."""
        is_one = isinstance(wanted, str) and wanted in labels  # a label may hold a comma
        names = parse_types([wanted] if is_one else wanted, labels)
        if not labels:
            raise TfmdError(
                f"{model}: gives its mentions no types; leave out --types (in Python: types=)"
            )
        for name in (name for name in names if name not in labels):
            raise TfmdError(f"{model}: has no type '{name}'; {suggest(name, labels)}")
        return cls(frozenset(names))

    def pipe(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            kept = [mention for mention in document.mentions if mention.label in self.types]
            if self.from_chains and document.clusters:
                clusters = document.clusters_among({mention.span for mention in kept})
                before = replace(document, stage_vectors=None)
                document = replace(document, clusters=clusters, unfiltered=before)
            yield replace(document, mentions=kept)

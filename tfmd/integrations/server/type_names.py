"""From a model's types to the labels of an annotation project."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from tfmd.document import Document
from tfmd.errors import TfmdError, suggest
from tfmd.formats.tools.standoff import NO_LABEL

OTHERS = "*"
_USUAL_LABELS = {
    "person": ["per", "pers"],
    "place": ["loc", "location"],
    "organization": ["org", "organisation"],
}
Labels = dict[str | None, str]
"""For each type that a project has a place for, its label there."""


@dataclass(frozen=True)
class TypeNames:
    types: tuple[str | None, ...]
    """A model without types has the one type `None`."""
    renames: Mapping[str, str]

    @classmethod
    def checked(cls, renames: Mapping[str, str], types: Collection[str]) -> Self:
        for name in renames.keys() - {OTHERS, *types}:
            remedy = suggest(name, [*types, OTHERS])
            raise TfmdError(f"--map: the model has no type '{name}'; {remedy}")
        return cls(tuple(types) or (None,), renames)

    def among(self, labels: Collection[str] | None, hints: Mapping[str, str] = {}) -> Labels:
        """`labels` are the project's, or `None` if it takes any. `hints` are its own renames."""
        known = {label.casefold(): label for label in labels or ()} | {x: x for x in labels or ()}
        only = next(iter(labels)) if labels and len(labels) == 1 else None
        found: Labels = {}
        for name in self.types:
            own = hints.get(name) if name else None
            others = self.renames.get(OTHERS)
            usual = _USUAL_LABELS.get(name or "", [])
            if name and name in self.renames:
                wishes = [self.renames[name], own, name]
            elif name is None:
                wishes = [others, only, NO_LABEL]
            else:
                wishes = [others, name] if labels is None else [own, name, others, *usual]
            for wish in filter(None, wishes):
                if label := wish if labels is None else known.get(wish, known.get(wish.casefold())):
                    found.setdefault(name, label)
        return found

    def notice(self, labels: Labels, wanted: Iterable[str] | None = None) -> str:
        """What a project with these labels is not shown, if anything."""
        lacking = [name for name in wanted or self.types if name not in labels]
        if not lacking:
            return ""
        names = ", ".join(name or "mentions without a type" for name in lacking)
        return (
            f"has no label for {names}, so those are left out; name one with --map "
            f"'{lacking[0] or OTHERS}=LABEL'"
        )


def parse_renames(arguments: Iterable[str]) -> dict[str, str]:
    renames = {}
    for pair in (pair for argument in arguments for pair in argument.split(",")):
        name, _, label = map(str.strip, pair.partition("="))
        if not (name and label):
            raise TfmdError(f"--map: '{pair}' is no pair; write TYPE=LABEL, as in person=PER")
        renames[name] = label
    return renames


def relabelled(document: Document, labels: Labels) -> Document:
    """Mentions of other types are left out, also from their chains."""
    kept = [replace(m, label=labels[m.label]) for m in document.mentions if m.label in labels]
    clusters = document.clusters_among({mention.span for mention in kept})
    return replace(document, mentions=kept, clusters=clusters)

"""Joins the named entities of many documents, without keeping the documents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from tfmd.across.forms import Form, form_of
from tfmd.across.subjects import Subjects
from tfmd.corrections.applying import Corrections
from tfmd.corrections.finding import name_key
from tfmd.document import Document, Entity
from tfmd.languages.english.agreement import HE, PRONOUN_CLASSES, SHE

ONE_SUBJECT = 0.1
"""The likeness of documents from which a short name is taken for a longer one."""
_CLEAR_LEAD = 1.3  # over another person of that name
_CANDIDATES, _DOCUMENTS, _FORMS = 30, 8, 20  # bounds that keep the time linear


@dataclass(frozen=True, slots=True)
class Appearance:
    """An entity of one document: `document` counts the documents from 0, and `entity` is its id."""

    document: int
    doc_key: str
    entity: int
    names: tuple[str, ...]
    label: str | None
    mentions: int
    speeches: int
    gender: int = field(repr=False)
    is_corrected: bool = field(repr=False)


@dataclass(frozen=True)
class SharedEntity:
    """A named entity in all the documents.

    - `name`, `other_names` and `label` are like an `Entity`'s, and `mentions` counts them all.
    - `counts` gives the number of its mentions by `doc_key`.
    - `appearances` lists the entities that it joins, each with its `doc_key` and, as `entity`, its
      `id`.
    """

    name: str
    other_names: list[str]
    label: str | None
    mentions: int
    counts: dict[str, int]
    appearances: list[Appearance] = field(repr=False)


def entities_across(
    documents: Iterable[Document], corrections: Corrections | None = None
) -> list[SharedEntity]:
    """Return a `SharedEntity` for each named entity of linked documents, the most mentioned first.

    The `join` and `apart` lines of `corrections` hold between documents too.
    """
    register = Register(corrections)
    for document in documents:
        register.add(document, document.entities)
    return register.joined()


@dataclass(eq=False)
class _Group:
    members: list[Appearance] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    """Those of its members' main names."""
    aliases: list[Form] = field(default_factory=list)
    documents: set[int] = field(default_factory=set)

    def add(self, member: Appearance) -> None:
        self.members.append(member)
        self.documents.add(member.document)
        main, *others = (form_of(name, member.label) for name in member.names[:_FORMS])
        self.forms = list(dict.fromkeys([*self.forms, main]))[:_FORMS]
        self.aliases = list(dict.fromkeys([*self.aliases, *others]))[:_FORMS]

    @property
    def handles(self) -> list[str]:
        return sorted(set().union(*(form.handles for form in self.forms + self.aliases)))

    @property
    def samples(self) -> list[int]:
        """A few of its documents, from all through the input."""
        step = len(self.members) // _DOCUMENTS + 1
        return [member.document for member in self.members[::step]]

    @property
    def gender(self) -> int:
        """By its titles, or else by its pronouns."""
        titles = ([f.person.gender for f in own if f.person] for own in (self.forms, self.aliases))
        for genders in (*titles, [member.gender for member in self.members[:_DOCUMENTS]]):
            if known := Counter(filter(None, genders)):
                return known.most_common(1)[0][0]
        return 0

    def may_be(self, other: "_Group") -> bool:
        """Unlike names that the linker has kept apart within a document stay apart."""
        if {self.gender, other.gender} == {HE, SHE}:
            return False
        if self.has_name_of(other) or any(map(other.is_also_called, self.bare_forms)):
            return True
        is_like = self._is_short_for(other) or other._is_short_for(self)
        return is_like and self.documents.isdisjoint(other.documents)

    def has_name_of(self, other: "_Group") -> bool:
        return any(a.words == b.words for a in self.forms for b in other.forms)

    def is_also_called(self, form: Form) -> bool:
        """A linker's slip would otherwise spread from a person to a team of that name."""
        is_kindred = bool(form.person) == bool(self.forms[0].person)
        return is_kindred and any(form.words == alias.words for alias in self.aliases)

    @property
    def bare_forms(self) -> list[Form]:
        return [form for form in self.forms if not (form.person and form.person.title)]

    def _is_short_for(self, other: "_Group") -> bool:
        is_alias = any(map(other.is_also_called, self.forms))
        return is_alias or any(a.is_short_for(b) for a in self.forms for b in other.forms)


class Register:
    def __init__(self, corrections: Corrections | None = None) -> None:
        self._subjects, self._appearances, self._count = Subjects(), list[Appearance](), 0
        self._keys: Counter[str] = Counter()
        self._meant: dict[str, str] = {}
        self._apart: list[set[tuple[str, ...]]] = []
        for line in corrections.lines if corrections else ():
            names = [part.words for part in line.parts if not part.is_place]
            if line.verb == "join" and not line.document and len(names) == len(line.parts):
                first = self._meant.get(name_key(names[0]), names[0])
                self._meant |= dict.fromkeys(map(name_key, names), first)
            elif line.verb == "apart" and not line.document and names[1:]:
                self._apart.append({form_of(name, None).words for name in names})

    def add(self, document: Document, entities: Iterable[Entity]) -> None:
        self._subjects.add(document)
        doc_key = document.doc_key
        while self._keys[doc_key]:  # two files may have one name
            self._keys[document.doc_key] += 1
            doc_key = f"{document.doc_key}-{self._keys[document.doc_key]}"
        self._keys[doc_key] += 1
        for e in (entity for entity in entities if entity.is_named):
            names = e.name, *e.other_names
            meant = [self._meant[key] for key in map(name_key, names) if key in self._meant]
            gender = PRONOUN_CLASSES.get(e.pronouns[0], 0) if e.pronouns else 0
            appearance = Appearance(
                *(self._count, doc_key, e.id, tuple(dict.fromkeys([*meant[:1], *names]))),
                *(e.label, len(e.mentions), e.speeches, gender if gender in (HE, SHE) else 0),
                is_corrected=bool(meant) or any(m.entity_name for m in e.mentions),
            )
            self._appearances.append(appearance)
        self._count += 1

    def joined(self) -> list[SharedEntity]:
        """A second pass joins what has grown alike in the first."""
        groups = self._merged(self._merged(self._of_one_name()))
        shared = (_shared(group.members) for group in groups)
        return sorted(shared, key=lambda e: (-e.mentions, e.appearances[0].document, e.name))

    def _merged(self, given: Iterable[_Group]) -> list[_Group]:
        """The fullest names come first, so that each shorter one can choose among them."""
        groups: list[_Group] = []
        by_handle: dict[str, list[_Group]] = defaultdict(list)
        for group in sorted(given, key=_fullness):
            near = chain.from_iterable(_few(by_handle[handle]) for handle in group.handles)
            if chosen := self._choose(group, dict.fromkeys(near)):
                known = chosen.handles
                for member in group.members:
                    chosen.add(member)
            else:
                groups.append(chosen := group)
                known = []
            for handle in set(chosen.handles).difference(known):
                by_handle[handle].append(chosen)
        return groups

    def _of_one_name(self) -> Iterator[_Group]:
        same: dict[object, list[_Group]] = defaultdict(list)
        for member in self._appearances:
            form = form_of(member.names[0], member.label)
            is_sure = form.is_distinctive or member.is_corrected
            groups = same[form.key if is_sure else member]
            group = next((g for g in groups if not self._must_differ(g.forms, [form])), None)
            if not group:
                groups.append(group := _Group())
            group.add(member)
        return chain.from_iterable(same.values())

    def _must_differ(self, ones: list[Form], others: list[Form]) -> bool:
        pairs = ((one, other) for one in ones for other in others)
        return any(a.excludes(b) or {a.words, b.words} in self._apart for a, b in pairs)

    def _choose(self, group: _Group, candidates: Iterable[_Group]) -> _Group | None:
        scored = [
            (self._likeness(group, other), other)
            for other in candidates
            if group.may_be(other) and not self._must_differ(group.forms, other.forms)
        ]
        scored = [pair for pair in scored if pair[0] >= ONE_SUBJECT / _CLEAR_LEAD]
        scored = [pair for pair in scored if _has_title_of(group, pair[1])] or scored
        scored.sort(key=lambda pair: -pair[0])
        if not scored or scored[0][0] < ONE_SUBJECT:
            return None
        (likeness, best), *rivals = scored
        is_unclear = any(
            _CLEAR_LEAD * theirs > likeness and self._must_differ(best.forms, rival.forms)
            for theirs, rival in rivals
        )
        return None if is_unclear else best

    def _likeness(self, group: _Group, other: _Group) -> float:
        name, theirs = set(group.forms[0].words), other.samples
        best = [
            max(self._subjects.likeness(one, two, name) for two in theirs) for one in group.samples
        ]
        return sum(best) / len(best)


def _few(groups: list[_Group]) -> list[_Group]:
    """The first have the fullest names, and the last are the likeliest to have this one."""
    return groups[:_CANDIDATES] + groups[_CANDIDATES:][-_CANDIDATES:]


def _has_title_of(group: _Group, other: _Group) -> bool:
    """One `Mrs. Bennet` is likelier another than whoever was once called so by mistake."""
    return not group.bare_forms and group.has_name_of(other)


def _fullness(group: _Group) -> tuple[bool, int, int]:
    form = group.forms[0]
    return not form.is_distinctive, -len(form.key), -sum(m.mentions for m in group.members)


def _shared(members: list[Appearance]) -> SharedEntity:
    members.sort(key=lambda member: (member.document, member.entity))
    main, labels, counts = Counter[str](), Counter[str | None](), Counter[str]()
    for member in members:
        main[member.names[0]] += member.mentions
        labels[member.label] += member.mentions
        counts[member.doc_key] += member.mentions
    label = next((label for label, _ in labels.most_common() if label), None)
    names = [name for name, _ in main.most_common()]
    names.sort(key=lambda name: not form_of(name, label).is_distinctive)
    given = [member.names[0] for member in members if member.is_corrected]
    spellings: dict[str, str] = {}
    for name in chain(given[:1], names, *(member.names for member in members)):
        spellings.setdefault(name.casefold(), name)
    name, *others = spellings.values()
    return SharedEntity(name, others, label, counts.total(), dict(counts), members)

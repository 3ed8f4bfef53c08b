"""Which names in a whole document are one person's or thing's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document.entities import is_person
from tfmd.document.mention import KINDS, NAME
from tfmd.languages.english.agreement import COURTESY_TITLES, HE, SHE, TITLES
from tfmd.languages.english.names import Name, parse_name
from tfmd.linker.links.table import Links, MentionTable
from tfmd.settings.language_codes import ENGLISH

_SURE_OF_GENDER = 0.7
_TITLE_VOTES = 5
_MOST_NAMESAKES = 50  # per word; so that a directory of Smiths takes linear time


@dataclass(eq=False)
class Bearer:
    """A person or thing that is known by name."""

    rows: list[int]
    names: dict[Name, int] = field(default_factory=dict)
    """A person's, each with the pronoun that it calls for, or 0."""
    words: frozenset[int] = frozenset()
    """A thing's, and their `initials`, as the table numbers them."""
    initials: int = 0

    def is_named_like(self, other: "Bearer") -> bool:
        is_short_for = self.initials in other.words or other.initials in self.words
        return is_short_for or self.words <= other.words or other.words <= self.words

    @property
    def gender(self) -> int:
        """As far as a title settles it."""
        return max((TITLES.get(name.title, 0) for name in self.names), default=0)

    def may_be(self, other: "Bearer") -> bool:
        ours, theirs = self.names.items(), other.names.items()
        return not any(_clash(*one, *another) for one in ours for another in theirs)


def find_bearers(table: MentionTable, links: Links, evidence: NDArray[Any]) -> list[Bearer]:
    """`evidence` is each mention's for he, she, it and they."""
    named = np.flatnonzero(table.kind == KINDS.index(NAME)).tolist()
    if table.language != ENGLISH:  # the parts of people's names are not known
        return _things(table, links, named)
    by_name: dict[Name, list[int]] = defaultdict(list)
    for row in named:
        start, end = table.mentions[row].span
        name = parse_name(table.text[start : end + 1], table.head[row] - start)
        if name and not table.is_coordinated[row]:
            by_name[name].append(row)
    genders, people = _genders(by_name, evidence), []
    for name, rows in by_name.items():
        he, she, _, they = links.agreement[rows].mean(axis=0).tolist()
        typed = sum(is_person(table.mentions[row].label) for row in rows) / len(rows)
        if max(he + she, typed - they) > 0.5 or name.title in COURTESY_TITLES:
            people.append(Bearer(rows, {name: TITLES.get(name.title) or genders[name.words[0]]}))
    taken = {row for person in people for row in person.rows}
    return join_namesakes(people) + _things(table, links, [r for r in named if r not in taken])


def _genders(by_name: dict[Name, list[int]], evidence: NDArray[Any]) -> dict[str, int]:
    """By a name's first word, from all its uses: `Miss Ada Byrne` settles it for `Ada`."""
    votes: dict[str, Any] = defaultdict(lambda: np.zeros(2))
    for name, rows in by_name.items():
        if not (gender := TITLES.get(name.title)):
            votes[name.words[0]] += evidence[rows, :2].sum(axis=0)
        elif name.words[1:] and name.title != "mrs":  # she may bear her husband's first name
            votes[name.words[0]][gender - HE] += _TITLE_VOTES * len(rows)
    return {
        word: (HE if he > she else SHE) * (max(he, she) > _SURE_OF_GENDER * max(0.5, he + she))
        for word, (he, she) in ((word, both.tolist()) for word, both in votes.items())
    }


def _clash(one: Name, gender: int, other: Name, other_gender: int) -> bool:
    """Without a title, a gender is only a guess from the name, and a surname gives a poor one."""
    is_guess = not one.title and not other.title and one.fits(other)
    return ({gender, other_gender} == {HE, SHE} and not is_guess) or one.excludes(other)


def join_namesakes(people: Sequence[Bearer]) -> list[Bearer]:
    """A name joins the commonest that it fits. A full name then bridges `Ada` and `Byrne`."""
    bearer_of: dict[Name, Bearer] = {}
    by_word: dict[str, list[Name]] = defaultdict(list)
    daughters = {name.words for person in people for name in person.names if name.is_daughters}

    def is_mother(name: Name, fuller: Name) -> bool:
        """Where there is a `Miss Byrne`, `Ada Byrne` is more likely her than `Mrs. Byrne`."""
        has_daughter = name.is_wifes and name.words in daughters
        return has_daughter and len(fuller.words) > 1 and fuller.title != name.title

    def fitting(name: Name) -> list[Name]:
        sharing = dict.fromkeys(other for word in name.words for other in by_word[word])
        return [
            n for n in sharing if name.fits(n) and not (is_mother(name, n) or is_mother(n, name))
        ]

    def join(person: Bearer, others: list[Bearer]) -> None:
        others = [other for other in others if len(other.names) < _MOST_NAMESAKES]
        if others:
            largest = max(others, key=lambda other: len(other.rows))
            largest.rows += person.rows
            largest.names |= person.names
            bearer_of.update(dict.fromkeys(person.names, largest))

    for person in sorted(people, key=lambda person: -len(person.rows)):
        (name,) = person.names
        bearer_of[name] = person
        possible = [other for other in fitting(name) if bearer_of[other].may_be(person)]
        personal = [other for other in possible if other.words[0] == name.words[0]]  # not a surname
        join(person, [bearer_of[other] for other in personal or possible])
        for word in (word for word in name.words if len(by_word[word]) < _MOST_NAMESAKES):
            by_word[word].append(name)
    for name in list(bearer_of):
        person = bearer_of[name]
        fuller = (other for other in fitting(name) if len(other.words) > len(name.words))
        others = list(dict.fromkeys(bearer_of[other] for other in fuller))
        others = [other for other in others if other is person or other.may_be(person)]
        if all(one.may_be(another) for one, another in combinations(others, 2)):
            join(person, [other for other in others if other is not person])
    return list(dict.fromkeys(bearer_of.values()))


def _things(table: MentionTable, links: Links, named: list[int]) -> list[Bearer]:
    """Other names of one wording, unless the network mostly keeps them apart, as with `Monday`."""
    by_wording = defaultdict(list)
    for row in named:
        by_wording[table.wording[row]].append(row)
    is_old = links.probabilities.sum(axis=1)
    repeated = (rows for rows in by_wording.values() if len(rows) > 1)
    return [
        Bearer(rows, {}, frozenset(table.content[rows[0]].tolist()) - {0}, table.initials[rows[0]])
        for rows in repeated
        if np.mean(is_old[rows[1:]]) > 0.5
    ]

"""Joins people whose names share no word: by a nickname, or by who answers to a name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tfmd.languages.english.agreement import HE, SHE
from tfmd.languages.english.names import Name, is_nickname, nicknames
from tfmd.linker.names.person import Person
from tfmd.linker.names.usage import FEW, answers, are_two, meetings, narrated
from tfmd.linker.tokens import Integers

_MOST_TRIED = 50  # namesakes, or leading people; so that a directory takes linear time
_ANSWERED_SHARE = 0.3  # of the tagged turns beside those that call the name out
_SAME_SCENE, _SAME_SCENE_SHARE = 120, 0.35  # tokens, and the share of a name's uses that near
_WELL_KNOWN = 25  # uses


@dataclass(frozen=True)
class _Parts:
    """The commonest first name and the surnames of one person, as far as they are known."""

    first: str
    surnames: frozenset[str]


class OtherNames:
    def __init__(
        self, people: list[Person], is_first_name: Callable[[Name], bool], starts: Integers
    ) -> None:
        self.people, self._is_first_name, self._starts = people, is_first_name, starts
        self._whole = {form: person for person in people for form in person.forms}

    def joined(self) -> list[Person]:
        for pairs in (self._nicknamed, self._answering, self._complementary):
            for person, whole in pairs():
                whole.add(person.forms, person.rows)
                self._whole |= dict.fromkeys(person.forms, whole)
                person.rows, person.forms = [], []
            self.people = [person for person in self.people if person.forms]
        return self.people

    def _rarest_first(self) -> list[Person]:
        return sorted(self.people, key=lambda person: len(person.rows))

    def _nicknamed(self) -> Iterator[tuple[Person, Person]]:
        """A narration keeps to one first name for a person, so a nickname is mostly spoken."""
        by_nickname: dict[str, list[Person]] = defaultdict(list)
        for person in reversed(self._rarest_first()):
            for word in nicknames().get(self._parts(person).first, ()):
                by_nickname[word].append(person)
        for person in self._rarest_first():
            fuller = []
            for other in by_nickname[self._parts(person).first][:_MOST_TRIED]:
                if FEW * len(other.rows) >= len(person.rows) and self._may_be(person, other):
                    met, of = meetings(person.forms, other.forms)
                    told = min(narrated(person.forms), narrated(other.forms))
                    if met <= of // 25 and told < max(2 * FEW, of / 10):
                        fuller.append(other)
            if fuller:
                yield (
                    person,
                    max(fuller, key=lambda p: (answers(person.forms, p.forms), len(p.rows))),
                )

    def _answering(self) -> Iterator[tuple[Person, Person]]:
        for person in self._rarest_first():
            counts: Counter[Person] = Counter()
            for form in person.forms:
                for speaker, count in form.answered_by.items():
                    counts[self._whole[speaker]] += count
            for other, count in counts.most_common(1):
                is_sure = count >= 3 and count >= _ANSWERED_SHARE * (counts.total() + 1)
                is_sure |= count == 2 and counts.total() <= 3
                if is_sure and self._may_be(person, other) and self._seldom_meet(person, other):
                    yield person, other

    def _complementary(self) -> Iterator[tuple[Person, Person]]:
        """One has only a first name and one only a surname. They share scenes, but never meet."""
        known = [p for p in self._rarest_first()[-_MOST_TRIED:] if len(p.rows) >= _WELL_KNOWN]
        for index, person in enumerate(known):
            shares = {}
            for other in (other for other in known[index + 1 :] if other.forms):
                ours, theirs = self._parts(person), self._parts(other)
                fit = not (ours.first and theirs.first) and not (ours.surnames and theirs.surnames)
                is_alike = person.gender and person.gender == other.gender
                if fit and is_alike and self._may_be(person, other):
                    met, of = meetings(person.forms, other.forms)
                    if met <= of // 50:
                        shares[other] = self._share_near(person, other)
            if shares and max(shares.values()) >= _SAME_SCENE_SHARE:
                yield person, max(shares, key=shares.__getitem__)

    def _share_near(self, person: Person, other: Person) -> float:
        places = self._starts[person.rows]
        theirs = np.sort(self._starts[other.rows])
        within = np.searchsorted(theirs, [places - _SAME_SCENE, places + _SAME_SCENE])
        return float(np.mean(within[1] > within[0]))

    def _seldom_meet(self, person: Person, other: Person) -> bool:
        met, of = meetings(person.forms, other.forms)
        return met <= of // 12

    def _parts(self, person: Person) -> _Parts:
        firsts, surnames = Counter[str](), set()
        for form in (
            f for f in person.forms if 30 * len(f.rows) >= len(person.rows) or f.name.title
        ):
            name = form.name
            is_first = bool(name.words[1:]) or self._is_first_name(name)
            if is_first and not name.is_wifes:
                firsts[name.words[0]] += len(form.rows)
            if name.words[1:] or not is_first:
                surnames.add(name.words[-1])
        return _Parts(max(firsts, key=firsts.__getitem__, default=""), frozenset(surnames))

    def _may_be(self, one: Person, other: Person) -> bool:
        if one is other or not (one.forms and other.forms) or (one.speaker and other.speaker):
            return False
        if {one.sure_gender, other.sure_gender} == {HE, SHE}:
            return False
        ours, theirs = self._parts(one), self._parts(other)
        are_firsts_alike = ours.first[:1] == theirs.first[:1] or is_nickname(
            ours.first, theirs.first
        )
        if ours.first and theirs.first and not are_firsts_alike:
            return False
        if ours.surnames and theirs.surnames and ours.surnames.isdisjoint(theirs.surnames):
            return False
        names = [(a.name, b.name) for a in one.forms for b in other.forms]
        return not any(a.differs_in_title(b) for a, b in names) and not are_two(
            one.forms, other.forms
        )

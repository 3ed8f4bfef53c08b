"""Which names are one person's. Full names come first, and shorter ones then choose among them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from tfmd.languages.english.agreement import HE, SHE
from tfmd.languages.english.names import Name, first_names, is_office
from tfmd.linker.names.bearers import Bearer
from tfmd.linker.names.forms import Form
from tfmd.linker.names.other_names import OtherNames
from tfmd.linker.names.person import Person
from tfmd.linker.names.usage import FEW, answers, are_two, meetings
from tfmd.linker.tokens import Integers

_MOST_NAMESAKES = 50  # per word; so that a directory of Smiths takes linear time
_BEFORE_SURNAMES = ("mr", "mrs", "ms", "herr", "frau", "signor", "signora", "madame")
_NEAR = 200  # tokens, over which a namesake's pull falls to a half


def find_people(forms: Sequence[Form], starts: Integers) -> list[Bearer]:
    """`starts` has each row's first token."""
    cast = _Cast(forms, starts)
    for form in sorted(forms, key=cast.order):
        cast.place(form)
    people = OtherNames(cast.people, cast.is_first_name, starts).joined()
    return [
        Bearer(p.rows, [form.name for form in p.forms], p.speaker, p.known_gender) for p in people
    ]


class _Cast:
    def __init__(self, forms: Sequence[Form], starts: Integers) -> None:
        self.people: list[Person] = []
        self._starts = starts
        self._by_word: dict[str, list[Person]] = defaultdict(list)
        self._daughters = {form.name.words for form in forms if form.name.title == "miss"}
        self._titled = {form.name.words[-1] for form in forms if form.name.title}
        self._firsts, self._surnames = Counter[str](), Counter[str]()
        for name, uses in ((form.name, max(1, len(form.rows))) for form in forms):
            if name.words[1:] or name.takes_first_name:
                self._firsts[name.words[0]] += uses
            if name.words[1:] or name.title in _BEFORE_SURNAMES:
                self._surnames[name.words[-1]] += uses

    def is_first_name(self, name: Name) -> bool:
        """Whether a name of one word is that."""
        word = name.words[0]
        if word in self._firsts or word in self._surnames:
            return self._firsts[word] >= self._surnames[word] and word in self._firsts
        if name.title:
            return name.title == "miss" and word in first_names()
        return word not in self._titled or word in first_names()

    def order(self, form: Form) -> tuple[int, ...]:
        name = form.name
        ranks = bool(name.words[1:]), self.is_first_name(name), bool(name.title), True
        rank = ranks.index(True)
        return rank, not (name.suffix or name.epithet), -len(form.rows)

    def place(self, form: Form) -> None:
        sharing = dict.fromkeys(p for word in form.name.words for p in self._by_word[word])
        fitting = [p for p in sharing if self._fits(form, p) and not self._differs(form, p)]
        if self.is_first_name(form.name) or form.name.words[1:]:
            first = form.name.words[0]
            own = [p for p in fitting if any(f.name.words[0] == first for f in p.forms)]
            fitting = own or fitting
        if not fitting:
            self.people.append(Person())
        shares = self._share_out(form, fitting) if fitting else [(self.people[-1], form.rows)]
        for person, rows in shares:
            person.add([form], rows)
            for namesakes in (self._by_word[word] for word in form.name.words):
                if person not in namesakes and len(namesakes) < _MOST_NAMESAKES:
                    namesakes.append(person)

    def _fits(self, form: Form, person: Person) -> bool:
        """Whether it can be a shortening of the person's names, or share a part with them."""
        name, theirs = form.name, [other.name for other in person.forms]
        if len(theirs) >= _MOST_NAMESAKES or any(name.excludes(other) for other in theirs):
            return False
        if form.speaker and person.speaker:
            return False
        is_sure = name.gender or name.words[1:] or len(form.rows) >= FEW
        is_repeated = not name.title and any(
            not o.title and name.words[0] == o.words[0] for o in theirs
        )
        if is_sure and not is_repeated and {form.gender, person.gender} == {HE, SHE}:
            return False
        if name.words[1:]:
            return True
        word = name.words[0]
        is_last = any(
            o.words[-1] == word and (o.words[1:] or not self.is_first_name(o)) for o in theirs
        )
        is_first = any(
            o.words[0] == word and (o.words[1:] or self.is_first_name(o)) for o in theirs
        )
        if is_office(name.title) and not is_last and all(o.title != name.title for o in theirs):
            return is_first and len(form.rows) <= max(FEW, len(person.rows))
        return is_last or (is_first and (name.takes_first_name or self.is_first_name(name)))

    def _differs(self, form: Form, person: Person) -> bool:
        """Whether the way in which the document uses them shows two people."""
        name = form.name
        # Where there is a `Miss Byrne`, `Ada Byrne` is more likely her than `Mrs. Byrne`.
        has_daughter = name.is_wifes and name.words in self._daughters
        if has_daughter and all(other.name.title != name.title for other in person.forms):
            return True
        for other in person.forms:
            if other.name.suffix and not name.suffix and name.words == other.name.words:
                # A name is given in full when it is first used.
                is_earlier = self._first_use(form) < self._first_use(other)
                if is_earlier and (name.words[1:] or not name.title):
                    return True
            if _tells_apart(other, form) or _is_relative(form, other) or _is_relative(other, form):
                return True
        return are_two([form], person.forms)

    def _first_use(self, form: Form) -> int:
        return int(self._starts[form.rows].min()) if form.rows else 0

    def _share_out(self, form: Form, people: list[Person]) -> list[tuple[Person, list[int]]]:
        """Each use goes to the namesake who is named nearby, and who is mostly meant by it."""
        if len(people) == 1 or not form.rows:
            return [(people[0], form.rows)]
        rows = np.array(form.rows)
        pulls = np.stack([self._pull(person, self._starts[rows]) for person in people], axis=1)
        pulls *= [_plausibility(form, person) * (1 + len(person.rows)) ** 0.3 for person in people]
        usual = (pulls / pulls.sum(axis=1, keepdims=True)).mean(axis=0)
        is_own_name = len(rows) > max(FEW, *(len(person.rows) for person in people))
        if is_own_name or form.speaker or form.name.words[1:]:
            return [(people[int(usual.argmax())], form.rows)]
        chosen = (pulls * usual ** np.log2(1 + len(rows))).argmax(axis=1)
        return [(people[index], rows[chosen == index].tolist()) for index in np.unique(chosen)]

    def _pull(self, person: Person, places: Integers) -> np.ndarray:
        """A name that came before counts for more than one that is yet to come."""
        own = np.concatenate([[-1e9], np.sort(self._starts[person.rows]), [1e9]])
        after = np.searchsorted(own, places)
        gaps = np.minimum(places - own[after - 1], 4 * (own[after] - places))
        return np.asarray(1 / (1 + gaps / _NEAR) / (1 + 1e-3 * np.log1p(gaps)))


def _tells_apart(full: Form, short: Form) -> bool:
    """Beside `Mrs. Byrne`, a text keeps saying `Mrs. John Byrne` only if she is another."""
    has_same_title = bool(short.name.title) and short.name.title == full.name.title
    is_shorter = not short.name.words[1:] and full.name.words[1:] == short.name.words
    if not (has_same_title and is_shorter and min(full.narrated, short.narrated) >= 2 * FEW):
        return False
    return short.name.gender == SHE and short.name.is_wifes or meetings([full], [short])[0] > 1


def _is_relative(form: Form, other: Form) -> bool:
    """A text that keeps calling one woman `Mrs. Byrne` means another by `Ada`, and so for `Mr.`
    Byrne and `General Byrne`.
    """
    is_wife = form.name.is_wifes and not form.name.words[1:]
    if is_wife and not other.name.title:
        return min(form.narrated, other.narrated) >= 5 * FEW
    is_senior = form.name.title == "mr" and not form.name.words[1:]
    is_officer = is_senior and is_office(other.name.title)
    return is_officer and min(form.narrated, other.narrated) >= 2 * FEW


def _plausibility(form: Form, person: Person) -> float:
    """A surname alone is seldom that of a `Mrs.` or `Miss`, and `Miss Ada` is the younger."""
    name, theirs = form.name, [other.name for other in person.forms]
    odds = 1.0 + answers([form], person.forms)
    if {form.gender, person.gender} == {HE, SHE}:
        odds /= 10
    if not name.title and any(
        o.title in ("mrs", "miss", "lady") and o.words[-1:] == name.words for o in theirs
    ):
        odds /= 10
    if name.title and any(
        f.name.title == name.title and f.name.words[0] != name.words[0] and len(f.rows) > 1
        for f in person.forms
    ):
        odds /= 5
    return odds

"""Which names may be one person's or thing's, when two documents use them."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from tfmd.document.entities import is_person
from tfmd.languages.english.agreement import CONJUNCTIONS, FUNCTION_WORDS
from tfmd.languages.english.names import Name, is_nickname, parse_name

_WORD = re.compile(r"[^\W_][\w'’+#-]*|[,&]")
_INITIALS = re.compile(r"\b((?:[A-Z] ?\. ?)+[A-Z])\b(?: ?\.)?")
_IN_FULL = {"mt": "mount", "st": "saint", "ft": "fort", "&": "and"}
_OF_FIRMS = {"inc", "corp", "corporation", "ltd", "llc", "plc", "co", ","}
_PLACES = ("place", "loc", "gpe", "fac")
_TIMES = ("time", "date")


class Form(NamedTuple):
    """A name's `words` are in lower case. `person` is set for a person's."""

    words: tuple[str, ...]
    person: Name | None
    is_place: bool
    is_time: bool
    is_acronym: bool

    @property
    def key(self) -> tuple[str, ...]:
        """Two spellings of one name share it."""
        if self.person is None:
            return self.words
        is_wife = self.person.is_wifes  # `Mrs. Tom Kemp` needs more to be Tom Kemp
        return (*["mrs"] * is_wife, *self.person.words, *filter(None, [self.person.suffix]))

    @property
    def is_distinctive(self) -> bool:
        """Whether it means the same wherever it stands, as `Smith` and `Monday` do not."""
        if self.person:
            return len(self.person.words) > 1 and len(self.person.words[0]) > 1
        return not self.is_time or any(len(w) == 4 and w.isdigit() for w in self.words)

    @property
    def initials(self) -> str:
        letters = [word[0] for word in self.words if word not in FUNCTION_WORDS and word != ","]
        return "".join(letters) if letters[1:] and not self.person else ""

    @property
    def handles(self) -> set[str]:
        """A form that is like this one has one of them too."""
        words = self.person.words if self.person else self.words
        return {words[0], words[-1], self.initials} - {""}

    def excludes(self, other: "Form") -> bool:
        if not self.person or not other.person:
            return False
        one, two = self.person, other.person
        if min(len(one.words), len(two.words)) > 2 and one.words[1][0] != two.words[1][0]:
            return True
        short, full = sorted((one.words, two.words), key=len)
        if short[1:] and short == full[-len(short) :]:  # as `Lo Presti` is of `Gaetano Lo Presti`
            return one.differs_in_title(two)
        if is_nickname(one.words[0], two.words[0]):
            two = two._replace(words=(one.words[0], *two.words[1:]))
        return one.excludes(two)

    def is_short_for(self, other: "Form") -> bool:
        """Or the same. The documents must then be on one subject."""
        if self.person and other.person:
            short, full = self.person.words, other.person.words
            if self.person.title and not short[1:]:  # `Mrs. Bennet` is seldom `Jane Bennet`
                return self.person.title == other.person.title and short[0] in (full[0], full[-1])
            return len(short) <= len(full) and (short[-1] == full[-1] or short == full[:1])
        if self.words == other.words or (self.is_acronym and self.words == (other.initials,)):
            return True
        if self.is_place or other.is_place:  # `Mexico` is not `New Mexico`
            return self.is_place and (*self.words, ",") == other.words[: len(self.words) + 1]
        before = other.words[: -len(self.words)]
        is_end = other.words[len(before) :] == self.words and not other.person
        return is_end and FUNCTION_WORDS.isdisjoint(before) and not self.is_time


@lru_cache(4096)
def form_of(name: str, label: str | None) -> Form:
    found = _WORD.findall(_INITIALS.sub(lambda m: re.sub(r"[ .]", "", m[1]) + " ", name))
    first = next((n for n, word in enumerate(found) if _may_begin(word)), 0)
    words = [_IN_FULL.get(word, word) for word in map(_plain, found[first:])] or [name]
    while words[1:] and words[-1] in _OF_FIRMS:
        words.pop()
    is_one = is_person(label) and CONJUNCTIONS.isdisjoint(words) and name.split()
    person = parse_name(name.split(), 0) if is_one else None
    kind, is_acronym = (label or "").lower(), len(found[first:]) == 1 and found[first].isupper()
    return Form(tuple(words), person, kind in _PLACES, kind in _TIMES, is_acronym)


def _may_begin(word: str) -> bool:
    """As the `the notorious` of `the notorious Gulf of Aden` may not."""
    return not word.islower() and (word.lower() not in FUNCTION_WORDS or word in ("US", "WHO"))


def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'").rstrip("'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

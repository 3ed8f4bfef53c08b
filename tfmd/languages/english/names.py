"""The parts of English personal names, and which names one person can bear."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tfmd.languages.english.agreement import FUNCTION_WORDS, HE, SHE, TITLES
from tfmd.languages.english.speech import FORMS_OF_ADDRESS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ALL_TITLES = {
    **TITLES,
    **dict.fromkeys(_words("squire marquis viscount emperor tsar pope friar senor mas'r"), HE),
    **dict.fromkeys(
        _words("mistress missus auntie aunty marquise empress senora fraulein granny"), SHE
    ),
    **dict.fromkeys(
        _words(
            """gen lt sgt sen rep gov hon minister secretary chancellor mayor councillor councilor
            commissioner chairman chair superintendent constable officer detective justice bishop
            archbishop archdeacon rabbi pastor nurse coach corporal commander chief prime vice
            alderman ambassador premier cardinal agent"""
        ),
        0,
    ),
}
_SAME_TITLE = {
    **{"mister": "mr", "missus": "mrs", "mme": "madame", "mlle": "mademoiselle", "doctor": "dr"},
    **{"professor": "dr", "prof": "dr", "capt": "captain", "col": "colonel", "rev": "reverend"},
    **{
        "gen": "general",
        "lt": "lieutenant",
        "sgt": "sergeant",
        "sen": "senator",
        "gov": "governor",
    },
}
_EXCLUSIVE = _words("mrs miss lady"), _words("mr sir lord master"), _words("madame mademoiselle")
_BEFORE_FIRST_NAMES = _words("sir dame aunt auntie aunty uncle cousin king queen prince princess")
_RANKS = _words("captain colonel general major admiral lieutenant sergeant")
_OF_WIVES = _words("mrs lady madame")
_AGES = _words("old young elder younger")
_NO_PART = FUNCTION_WORDS | _AGES | _words("dear dearest poor little good oh ah yes no well")
_PARTICLES = _words("de du da di del la le van von der bin al des")
_SUFFIXES = {"jr": "jr", "junior": "jr", "sr": "sr", "senior": "sr"}
_NUMERAL = re.compile(r"(?=.)X{0,3}(IX|IV|V?I{0,3})|\d+")
_HONOURS = _words("esq AM MP MS MSP MD M.D PhD QC KC OBE MBE")


class Name(NamedTuple):
    """In lower case. An `epithet` is such as `young`, or `of Kent`."""

    title: str
    words: tuple[str, ...]
    suffix: str = ""
    epithet: str = ""

    @property
    def gender(self) -> int:
        """As far as its title or suffix settles it."""
        return ALL_TITLES.get(self.title, 0) or HE * (self.suffix in ("jr", "sr"))

    @property
    def is_wifes(self) -> bool:
        return self.title in _OF_WIVES

    @property
    def takes_first_name(self) -> bool:
        return self.title in _BEFORE_FIRST_NAMES

    def differs_in_title(self, other: "Name") -> bool:
        """Or in a suffix or an epithet."""
        titles = {self.title, other.title}
        if len(titles) == 2 and any(titles <= exclusive for exclusive in _EXCLUSIVE):
            return True
        if titles & _RANKS and titles & {"miss", "mrs", "lady", "mistress"}:
            return True
        if {self.gender, other.gender} == {HE, SHE} or _differ(self.suffix, other.suffix):
            return True
        is_aged = self.epithet in _AGES, other.epithet in _AGES
        return _differ(self.epithet, other.epithet) and is_aged[0] == is_aged[1]

    def excludes(self, other: "Name") -> bool:
        """Whether the two say different things of the same part."""
        titles = {self.title, other.title}
        if self.differs_in_title(other):
            return True
        if min(len(self.words), len(other.words)) > 1:
            return not _is_one_full_name(self.words, other.words)
        if any(n.suffix not in ("", "jr", "sr") and not n.words[1:] for n in (self, other)):
            return self.words != other.words  # a monarch has no surname
        is_short = len(self.words) == len(other.words) == 1
        return is_short and len(titles) == 2 and all(map(is_office, titles))


def short_title(title: str) -> str:
    return _SAME_TITLE.get(title, title)


def is_office(title: str) -> bool:
    """Whether it is such as `Colonel`, which tells neither a gender nor a kinship."""
    return bool(title) and not ALL_TITLES.get(title) and title != "cousin"


def _differ(one: str, other: str) -> bool:
    return bool(one and other and one != other)


def _is_one_full_name(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """The shorter may lack middle names or its last name, and may have initials."""
    short, full = sorted((one, other), key=len)
    if not _is_same_first_name(short[0], full[0]):
        return False
    if short == full[: len(short)]:
        return True
    middle = iter(full[1:-1])
    is_within = all(any(_is_same_first_name(a, b) for b in middle) for a in short[1:-1])
    return short[-1] == full[-1] and is_within


def _is_same_first_name(one: str, other: str) -> bool:
    return one in (other, other[0]) or other == one[0]


def is_nickname(one: str, other: str) -> bool:
    """Whether either is short for the other."""
    return one in nicknames().get(other, ()) or other in nicknames().get(one, ())


@cache
def nicknames() -> dict[str, set[str]]:
    """By the name that they stand for."""
    found = defaultdict(set)
    with files(__package__).joinpath("nicknames.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            found[row["name1"]].add(row["name2"])
    return dict(found)


@cache
def first_names() -> frozenset[str]:
    return frozenset(nicknames()).union(*nicknames().values())


def _plain(word: str) -> str:
    """Without accents too, which a transcript's labels often lack."""
    letters = unicodedata.normalize("NFD", word.lower().removesuffix("."))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def name_extent(span: Sequence[str], head: int) -> tuple[int, int]:
    """The words of the name around the head: `Mr. Byrne Jr.` of `my dear Mr. Byrne Jr. there`."""
    has_capitals = any(word[:1].isupper() for word in span)

    def is_part(place: int) -> bool:
        word = span[place] if 0 <= place < len(span) else ""
        is_capital = word[:1].isalpha() and (word[0].isupper() or not has_capitals)
        is_initial = len(word) == 2 and word[1] == "."
        return is_capital and (is_initial or _plain(word) not in _NO_PART)

    def belongs(place: int, step: int) -> bool:
        if not 0 <= place < len(span):
            return False
        word, beyond = span[place], "".join(span[place + 1 : place + 2])
        if word == ".":  # cut from Mr. or an initial
            return 0 < place < len(span) - 1 and len(span[place - 1]) < 5
        if word == "-" and beyond == "".join(span[place - 1 : place]):
            return False
        if word == "-" or word in _PARTICLES:
            return is_part(place + 1) or beyond in _PARTICLES
        if step > 0 and (_NUMERAL.fullmatch(word) or (word == "," and _plain(beyond) in _SUFFIXES)):
            return True
        return is_part(place) or (step < 0 and _plain(word) in TITLES)

    while span[head].lower() in _NO_PART and is_part(head + 1):  # as in `Dearest Ada`
        head += 1
    first, stop = head, head + 1
    while belongs(first - 1, -1):
        first -= 1
    while belongs(stop, 1):
        stop += 1
    return first, stop


def parse_name(
    span: Sequence[str], head: int, is_title: Callable[[str], bool] = lambda _: False
) -> Name | None:
    """`is_title` knows further titles. A title or a form of address alone is no name."""
    first, stop = name_extent(span, head)
    joined = " ".join(word for word in span[first:stop] if word not in ".,").replace(" - ", "-")
    parts, suffix = joined.split(), ""
    while parts[1:] and (parts[-1].rstrip(".") in _HONOURS or _plain(parts[-1]) in _HONOURS):
        parts.pop()
    is_initial = len(parts) > 1 and parts[-1].endswith(".") and _plain(parts[-2]) in ALL_TITLES
    if parts[1:] and not is_initial and (_plain(parts[-1]) in _SUFFIXES or _is_numeral(parts[-1])):
        suffix = _SUFFIXES.get(last := _plain(parts.pop()), last)
    words = [_plain(word) for word in parts if word not in _PARTICLES or word == parts[-1]]
    ends = [n for n, w in enumerate(words[:-1], 1) if w in ALL_TITLES or (n == 1 and is_title(w))]
    titles = [word for word in words[: max(ends, default=0)] if word in ALL_TITLES or not words[2:]]
    titles = titles or words[: max(ends, default=0)][-1:]
    if len(words) > 1 and parts[0] == "M.":  # Monsieur, or an initial
        ends = ends or [1]
    rest = tuple(dict.fromkeys(words[max(ends, default=0) :]))  # as in `Ada - Ada!`
    if not rest or (not ends and not suffix and not rest[1:] and _is_no_name(rest[0])):
        return None
    title = max(reversed(titles), key=lambda title: bool(ALL_TITLES.get(title)), default="")
    before, after = "".join(span[first - 1 : first]).lower(), [w.lower() for w in span[stop:]]
    is_told_apart = not title and not rest[1:] and after[:1] in (["the"], ["of"])
    epithet = before if before in _AGES else " ".join(after[:2]) * is_told_apart
    return Name(short_title(title), rest, suffix, epithet)


def _is_numeral(word: str) -> bool:
    return bool(_NUMERAL.fullmatch(word.removesuffix(".")))


def _is_no_name(word: str) -> bool:
    return word in ALL_TITLES or word in FORMS_OF_ADDRESS or word in _NO_PART


def is_only_address(span: Sequence[str]) -> bool:
    """As `Sir` and `my dear` are, but not `the Doctor`, which a story may use as a name."""
    words = [_plain(word) for word in span if word[:1].isalpha()]
    has_address = any(word in FORMS_OF_ADDRESS or word in ALL_TITLES for word in words)
    return has_address and words[0] != "the" and all(map(_is_no_name, words))

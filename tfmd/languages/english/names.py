"""The parts of English personal names, and which names one person can bear."""

from collections.abc import Sequence
from typing import NamedTuple

from tfmd.languages.english.agreement import CONJUNCTIONS, FUNCTION_WORDS, TITLES
from tfmd.languages.english.words import ENGLISH_LISTS

_NO_PART = FUNCTION_WORDS.union("dear dearest poor little old young good oh".split())  # noqa: SIM905
_PARTICLES = frozenset("de du da di del la le van von der bin al".split())  # noqa: SIM905
_EXCLUSIVE = {"mrs", "miss", "lady"}, {"mr", "sir", "lord"}  # no one bears two of a set
_BEFORE_SURNAMES = {"mr", "mrs", "ms", *(t for t, gender in TITLES.items() if not gender)} - {
    "cousin"
}
_CLAUSES = {"who", "whom", "whose", "which", "where", "("}
_OF_WIVES = {"mrs", "lady", "madame"}


class Name(NamedTuple):
    """In lower case."""

    title: str
    words: tuple[str, ...]

    def fits(self, other: "Name") -> bool:
        """Whether one is the other made shorter."""
        return set(self.words) <= set(other.words) or set(other.words) <= set(self.words)

    def excludes(self, other: "Name") -> bool:
        titles = {self.title, other.title}
        if len(titles) == 2 and any(titles <= exclusive for exclusive in _EXCLUSIVE):
            return True
        for one, another in ((self, other), (other, self)):
            ends_in_surname = another.title in _BEFORE_SURNAMES or len(another.words) > 1
            if (
                one.title in _BEFORE_SURNAMES
                and ends_in_surname
                and one.words[-1] != another.words[-1]
            ):
                return True
        return min(len(self.words), len(other.words)) > 1 and not self.fits(other)

    @property
    def is_daughters(self) -> bool:
        """Sisters share such a name."""
        return self.title == "miss" and len(self.words) == 1

    @property
    def is_wifes(self) -> bool:
        return self.title in _OF_WIVES and len(self.words) == 1


def name_bounds(span: Sequence[str], head: int) -> tuple[int, int]:
    """The capitalised words around the head: `Mr. Byrne` of `my dear Mr. Byrne`."""
    has_capitals = any(word[:1].isupper() for word in span)

    def belongs(place: int) -> bool:
        word = span[place].lower() if 0 <= place < len(span) else ""
        if word in _PARTICLES or ENGLISH_LISTS.title_of(word):
            return True
        if word == "." and place and len(span[place - 1]) < 5:  # cut from Mr. or an initial
            return True
        is_capital = word[:1].isalpha() and (span[place][0].isupper() or not has_capitals)
        return is_capital and word not in _NO_PART

    first, stop = head, head + 1
    while belongs(first - 1):
        first -= 1
    while belongs(stop):
        stop += 1
    return first, stop


def before_clause(span: Sequence[str], head: int) -> int:
    """Where the span stops without any relative clause or aside after its head."""
    after = (place for place in range(head + 1, len(span)) if span[place].lower() in _CLAUSES)
    stop = next(after, len(span))
    return stop - (span[stop - 1] == "," and stop - 1 > head)


def is_coordinated(span: Sequence[str], head: int) -> bool:
    """As `Ada and her aunt` and `Mr. and Mrs. Byrne` are, but not `Ada, who sang and danced`."""
    lowered = [word.lower() for word in span]
    if CONJUNCTIONS.isdisjoint(lowered):
        return False
    first, stop = name_bounds(span, head)
    while (
        lowered[stop : stop + 1] == [","] and span[stop + 1 : stop + 2] and span[stop + 1].istitle()
    ):
        stop = name_bounds(span, stop + 1)[1]
    stop += lowered[stop : stop + 1] == [","]
    return not CONJUNCTIONS.isdisjoint(
        [*lowered[stop : stop + 1], *lowered[max(0, first - 1) : first]]
    )


def parse_name(span: Sequence[str], head: int) -> Name | None:
    first, stop = name_bounds(span, head)
    words = [word.lower().removesuffix(".") for word in span[first:stop] if word != "."]
    titles = [word for word in words[:-1] if word in TITLES]
    rest = tuple(word for word in words if word not in titles)
    title = max(titles, key=lambda title: bool(TITLES[title]), default="")
    is_title_alone = not titles and len(rest) == 1 and rest[0] in TITLES
    return Name(title, rest) if rest and not is_title_alone else None

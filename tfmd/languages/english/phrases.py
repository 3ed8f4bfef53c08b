"""Where the core of an English noun phrase ends. Stored linkers depend on `is_coordinated`."""

from collections.abc import Sequence

from tfmd.languages.english.agreement import CONJUNCTIONS, FUNCTION_WORDS
from tfmd.languages.english.words import ENGLISH_LISTS

_NO_PART = FUNCTION_WORDS.union("dear dearest poor little old young good oh".split())  # noqa: SIM905
_PARTICLES = frozenset("de du da di del la le van von der bin al".split())  # noqa: SIM905
_CLAUSES = {"who", "whom", "whose", "which", "where", "("}


def _name_bounds(span: Sequence[str], head: int) -> tuple[int, int]:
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
    first, stop = _name_bounds(span, head)
    while (
        lowered[stop : stop + 1] == [","] and span[stop + 1 : stop + 2] and span[stop + 1].istitle()
    ):
        stop = _name_bounds(span, stop + 1)[1]
    stop += lowered[stop : stop + 1] == [","]
    return not CONJUNCTIONS.isdisjoint(
        [*lowered[stop : stop + 1], *lowered[max(0, first - 1) : first]]
    )

"""Pairs the quotation marks of one paragraph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tfmd.languages.tokenised import TokenisedText

PAUSES = ".,!?;:…—–-"
OPENS, CLOSES, EITHER = range(3)
DOUBLE, SINGLE, ANGLE = range(3)
_MARKS = {
    **dict.fromkeys(("“", "``", "„"), (DOUBLE, OPENS)),
    **dict.fromkeys(("”", "''"), (DOUBLE, CLOSES)),
    **dict.fromkeys(("‘", "`", "‚"), (SINGLE, OPENS)),
    **dict.fromkeys("«‹", (ANGLE, OPENS)),
    **dict.fromkeys("»›", (ANGLE, CLOSES)),
    **{"’": (SINGLE, CLOSES), '"': (DOUBLE, EITHER), "'": (SINGLE, EITHER)},
}
_LONGEST_WORDS, _LONGEST_PHRASE = 4, 40  # tokens in single marks that end after a letter
_ELIDED = frozenset(
    "tis twas twere twill twould em im er cause bout til till n ave ere ow".split()  # noqa: SIM905
)


class Mark(NamedTuple):
    place: int
    kind: int
    side: int
    may_be_apostrophe: bool = False


@dataclass(slots=True)
class Marked:
    """Tokens, with the marks and without `stop`."""

    start: int
    stop: int
    is_closed: bool = True


def is_mark(token: str) -> bool:
    return token in _MARKS


def find_marks(document: TokenisedText, tokens: list[str]) -> list[Mark]:
    places = [place for place, token in enumerate(tokens) if token in _MARKS]
    used = [tokens[place] for place in places]
    # German closes with the marks that open in English and French.
    turned = {"“": used.count("„") > used.count("”"), "‘": used.count("‚") > used.count("’")}
    turned |= dict.fromkeys("«»", next((mark for mark in used if mark in "«»"), "") == "»")
    marks: list[Mark] = []
    for place, token in zip(places, used, strict=True):
        kind, side = _MARKS[token]
        before, after = _neighbours(document, tokens, place)
        if turned.get(token):
            side = OPENS + CLOSES - side
        elif side == EITHER and document.text is not None:
            side = _side(before, after)
        if kind == SINGLE and token in "'’":
            following = "".join(tokens[place + 1 : place + 2]).lower()
            is_elision = (following in _ELIDED or following[:1].isdigit()) and after.isalnum()
            is_within = side == CLOSES and after.isalnum() and before not in tuple(".,!?")
            if is_elision or (is_within and document.text is not None):
                continue
        if not (token == '"' and before.isdigit() and side != OPENS and len(marks) % 2 == 0):
            marks.append(Mark(place, kind, side, kind == SINGLE and before.isalpha()))
    return marks


def _neighbours(document: TokenisedText, tokens: list[str], place: int) -> tuple[str, str]:
    if document.text is None:
        return "".join(tokens[place - 1 : place])[-1:], "".join(tokens[place + 1 : place + 2])[:1]
    at = document.token_starts[place]
    return document.text[at - 1 : at].strip(), document.text[at + 1 : at + 2].strip()


def _side(before: str, after: str) -> int:
    if bool(before) != bool(after):
        return OPENS if after else CLOSES
    if after.isalnum() and before in "—–-([:":
        return OPENS
    return CLOSES if before and (before.isalnum() or before in ".,!?") else EITHER


def pair_marks(marks: list[Mark], first: int, stop: int, tokens: list[str]) -> Iterator[Marked]:
    """The outermost pairs among a paragraph's marks. One without a partner reaches to its edge."""
    index, reached = 0, first
    while index < len(marks):
        mark = marks[index]
        if mark.side == CLOSES or mark.may_be_apostrophe:
            is_speech = mark.kind != SINGLE and tokens[mark.place - 1][-1:] in ".,!?"
            if is_speech and reached == first < mark.place:
                yield Marked(first, reached := mark.place + 1)
            index += 1
        elif (partner := _partner(marks, index, tokens)) is not None:
            is_closed = marks[partner].side != OPENS
            yield Marked(mark.place, reached := marks[partner].place + is_closed, is_closed)
            index = partner + is_closed
        elif mark.kind != SINGLE or mark.place == first or tokens[mark.place - 1] in ".,:":
            yield Marked(mark.place, stop, False)
            return
        else:
            index += 1


def _partner(marks: list[Mark], opening: int, tokens: list[str]) -> int | None:
    """The mark that closes it, or else the next one that opens speech anew."""
    kind, depth = marks[opening].kind, 0
    doubtful = reopening = None
    for index in range(opening + 1, len(marks)):
        mark = marks[index]
        if mark.kind != kind:
            continue
        if mark.side == OPENS:
            if doubtful is not None and (kind != SINGLE or _begins_speech(mark, tokens)):
                return doubtful
            depth += kind != SINGLE  # a single one may be an apostrophe, as in 'orse
            reopening = reopening or (index if kind != SINGLE else None)
        elif mark.may_be_apostrophe:
            is_short = mark.place - marks[opening].place <= _LONGEST_WORDS
            if is_short and not tokens[marks[opening].place + 1].istitle():
                return index
            doubtful = index
        elif depth:
            depth -= 1
        else:
            return index
    is_far = doubtful is not None and marks[doubtful].place - marks[opening].place > _LONGEST_PHRASE
    return reopening or (None if is_far else doubtful)


def _begins_speech(mark: Mark, tokens: list[str]) -> bool:
    return tokens[mark.place - 1][-1:] in ".,:" or tokens[mark.place + 1].istitle()

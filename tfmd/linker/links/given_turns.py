"""The turns of a transcript: from the input's speakers, or from `Name:` labels in its text."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from tfmd.document import Document, Mention
from tfmd.document.entities import is_person
from tfmd.languages.english.names import first_names
from tfmd.languages.labels import LABEL

_LONGEST_MEAN_TURN = 1500  # tokens; a book with two labels in it is no transcript
_NOBODY = ("", "-", "_", "None")


class GivenTurn(NamedTuple):
    """Places are tokens. The label, if it is in the text, runs from `label_start` to `start`."""

    label_start: int
    start: int
    stop: int
    speaker: str


def find_given_turns(document: Document, mentions: Sequence[Mention]) -> list[GivenTurn]:
    turns, start = [], 0
    for speaker, run in groupby(document.speakers):
        stop = start + sum(1 for _ in run)
        if speaker not in _NOBODY:
            turns.append(GivenTurn(start, start, stop, speaker))
        start = stop
    return turns or _labelled(document, mentions)


def _labelled(document: Document, mentions: Sequence[Mention]) -> list[GivenTurn]:
    """Headers and the parts of an abstract have labels too, so these must be people's."""
    places, count = document.token_starts, document.token_count
    labels = list(LABEL.finditer(document.text or ""))
    if not labels or count > _LONGEST_MEAN_TURN * len(labels):
        return []
    firsts = [bisect_left(places, label.start()) for label in labels]
    spellings: dict[str, str] = {}
    turns = [
        GivenTurn(
            first,
            bisect_left(places, label.end()),
            stop,
            spellings.setdefault(label["name"].casefold(), label["name"]),
        )
        for label, first, stop in zip(labels, firsts, [*firsts[1:], count], strict=True)
    ]
    typed = {m.start for m in mentions if is_person(m.label)}
    people = {
        turn.speaker
        for turn in turns
        if not typed.isdisjoint(range(turn.label_start, turn.start))
        or turn.speaker.split()[0].lower() in first_names()
    }
    words = {token.lower() for token in document.tokens}
    is_dialogue = len(turns) >= 2 * len(spellings) == 4 and {"i", "you"} <= words
    if len(spellings) < 2 or not (is_dialogue or 2 * len(people) > len(spellings)):
        return []
    return [turn for turn in turns if turn.start < turn.stop]

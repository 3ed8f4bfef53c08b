"""Finds direct speech, and which quotations one speaker says in a row.

Stored linkers read `turn` and the four places, so those keep their meaning.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tfmd.languages.english.dashes import DASHES, dashed_speech, find_tag
from tfmd.languages.english.marks import (
    CLOSES,
    EITHER,
    OPENS,
    PAUSES,
    SINGLE,
    Mark,
    Marked,
    find_marks,
    pair_marks,
)
from tfmd.languages.english.speech import SPEAKING
from tfmd.languages.paragraphs import paragraph_starts
from tfmd.languages.tokenised import TokenisedText

_LONGEST_PHRASE = 6  # tokens; a shorter one is speech only with punctuation or a tag
_LONGEST_UNCLOSED = 600  # where paragraphs are not known
_LONGEST_TAG = 30


@dataclass(frozen=True, slots=True)
class Quoted:
    """Each place is a token. The narration around it in its sentences tends to name the speaker."""

    lead_start: int
    start: int
    stop: int
    tag_stop: int
    turn: int
    paragraph: int
    """Where its paragraph starts."""
    goes_on: bool
    """Whether it is a further paragraph of the speech before it."""
    inner: tuple[tuple[int, int], ...]
    """The speech that it quotes in its turn."""


def find_quotations(document: TokenisedText) -> list[Quoted]:
    """Only the outermost, and a piece for each paragraph."""
    tokens, marks = document.tokens, find_marks(document, document.tokens)
    sentences, places = [*document.sentence_starts, len(tokens)], [mark.place for mark in marks]
    paragraphs = paragraph_starts(document)
    pieces = list(_pieces(document, tokens, marks, paragraphs))
    found: list[Quoted] = []
    for index, piece in enumerate(pieces):
        start, stop = piece.start, piece.stop
        following = pieces[index + 1].start if index + 1 < len(pieces) else len(tokens)
        has_more = stop < len(tokens) and (tokens[stop][:1].islower() or _is_tag(tokens, stop))
        paragraph = bisect_right(paragraphs, start)
        sentence_stop = sentences[bisect_right(sentences, stop - (not has_more))]
        edges = sentence_stop, following, *paragraphs[paragraph : paragraph + 1]
        tag_stop = max(stop, min(*edges, stop + _LONGEST_TAG))
        earlier = found[-1] if found else Quoted(0, 0, 0, 0, 0, -1, False, ())
        sentence_start = sentences[bisect_right(sentences, start) - 1]
        lead_start = max(sentence_start, earlier.tag_stop, start - _LONGEST_TAG)
        first = paragraphs[paragraph - 1]
        is_resumed = earlier.stop < earlier.tag_stop == start and earlier.paragraph == first
        goes_on = bool(found) and not pieces[index - 1].is_closed and earlier.stop == start
        within = marks[bisect_right(places, start) : bisect_left(places, stop - piece.is_closed)]
        inner = tuple(
            (nested.start, nested.stop)
            for nested in pair_marks(within, -1, stop, tokens)
            if nested.is_closed and _is_speech(nested, tokens, -1)
        )
        turn = earlier.turn + (not is_resumed and not goes_on)
        found.append(Quoted(lead_start, start, stop, tag_stop, turn, first, goes_on, inner))
    return found


def _pieces(
    document: TokenisedText, tokens: list[str], marks: list[Mark], paragraphs: list[int]
) -> Iterator[Marked]:
    if document.text is None:
        marks, paragraphs = _without_spacing(marks, set(document.sentence_starts))
    bounds = list(pairwise([*paragraphs, len(tokens)])) if tokens else []
    dashed = {(first, stop) for first, stop in bounds if tokens[first] in DASHES}
    # Lists and the sources of epigraphs have dashes too, but no tags.
    has_dashes = 20 * sum(find_tag(tokens, *edges) is not None for edges in dashed) > len(dashed)
    places = [mark.place for mark in marks]
    for first, stop in bounds:
        if has_dashes and (first, stop) in dashed:
            yield from dashed_speech(tokens, first, stop)
            continue
        own = marks[bisect_left(places, first) : bisect_left(places, stop)]
        for piece in pair_marks(own, first if document.text else -1, stop, tokens):
            is_lost = document.text is None and piece.stop - piece.start > _LONGEST_UNCLOSED
            if _is_speech(piece, tokens, first) and not is_lost:
                yield piece


def _without_spacing(marks: list[Mark], sentences: set[int]) -> tuple[list[Mark], list[int]]:
    """A mark at the start of a sentence opens, and within speech it begins a paragraph."""
    sided, paragraphs, is_open = [], [0], False
    for mark in marks:
        if mark.side == EITHER and mark.place in sentences:
            mark = mark._replace(side=OPENS)
        if mark.kind != SINGLE:
            if mark.side == OPENS and mark.place in sentences and is_open:
                paragraphs.append(mark.place)
            is_open = not is_open if mark.side == EITHER else mark.side != CLOSES
        sided.append(mark)
    return sided, paragraphs


def _is_speech(piece: Marked, tokens: list[str], paragraph: int) -> bool:
    """Titles and single terms are in marks too."""
    words = tokens[piece.start : piece.stop - piece.is_closed]
    if not any(character.isalnum() for word in words for character in word):
        return False
    if len(words) - 1 > _LONGEST_PHRASE or words[0] in DASHES:
        return True
    last = next(word for word in reversed(words) if word.strip("_*'’\"”)"))
    before = [word for word in tokens[max(0, piece.start - 2) : piece.start] if word not in ",:"]
    is_led = piece.start == paragraph or (bool(before) and before[-1] in SPEAKING)
    is_tagged = tokens[piece.stop : piece.stop + 1] == [","] and _is_tag(tokens, piece.stop + 1)
    if last[-1] in ".," and not is_led and not _is_tag(tokens, piece.stop):  # it is "ours."
        return not tokens[piece.start - 1][-1:].isalpha() or words[1][:1].isupper()
    return last[-1] in PAUSES or is_tagged or (is_led and words[1][:1].isupper())


def _is_tag(tokens: list[str], place: int) -> bool:
    """Whether a verb of speech comes within a short name's length."""
    for word in tokens[place : place + 4]:
        if word in SPEAKING or not word[:1].isalpha():
            return word in SPEAKING
    return False

"""Puts together the quotations that a tag or a new paragraph has cut apart."""

from bisect import bisect_right
from collections.abc import Sequence

from tfmd.document.entities import is_word
from tfmd.document.voices import Speech
from tfmd.languages.paragraphs import paragraph_starts
from tfmd.languages.tokenised import TokenisedText


def turns_of(document: TokenisedText, speeches: Sequence[Speech]) -> list[range]:
    """The places in `speeches` of each turn. The parts of one have the same people and score."""
    tokens, paragraphs = document.tokens, paragraph_starts(document) if speeches else []
    turns: list[range] = []
    for place, speech in enumerate(speeches):
        last = speeches[place - 1]
        goes_on = (
            turns
            and not speech.speaker_name
            and (last.speaker, last.addressee, last.score)
            == (speech.speaker, speech.addressee, speech.score)
            and (
                bisect_right(paragraphs, last.end) == bisect_right(paragraphs, speech.start)
                or not any(map(is_word, tokens[last.end + 1 : speech.start]))
            )
        )
        turns.append(range(turns.pop().start if goes_on else place, place + 1))
    return turns

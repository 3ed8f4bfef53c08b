"""Finds direct speech, and which quotations one speaker says in a row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfmd.languages.tokenised import TokenisedText

_OPENING = {"“": '"', "``": '"', "«": '"', "‘": "'", "`": "'"}
_CLOSING = {"”": '"', "''": '"', "»": '"', "’": "'"}
_STRAIGHT = "\"'"
_MARKS = frozenset([*_OPENING, *_CLOSING, *_STRAIGHT])
_PAUSES = ".,!?;:…—–-"
_LONGEST_PHRASE = 6  # tokens; a shorter one is speech only if it ends in punctuation
_LONGEST_UNCLOSED = 600
_LONGEST_TAG = 30
_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)\s*[\r\n]")


@dataclass(frozen=True)
class Quotation:
    """Each place is a token. The narration around it in its sentences tends to name the speaker."""

    lead_start: int
    start: int
    stop: int
    tag_stop: int
    turn: int


def find_quotations(document: TokenisedText) -> list[Quotation]:
    tokens, firsts, stops = document.tokens, [], []
    for first, sentence in zip(document.sentence_starts, document.sentences, strict=True):
        firsts += [first] * len(sentence)
        stops += [first + len(sentence)] * len(sentence)
    spans = [
        (start, stop)
        for start, stop in _between_marks(document, tokens, firsts)
        if stop - start - 2 > _LONGEST_PHRASE or tokens[stop - 2][-1:] in _PAUSES
    ]
    found: list[Quotation] = []
    for index, (start, stop) in enumerate(spans):
        following = spans[index + 1][0] if index + 1 < len(spans) else len(tokens)
        goes_on = stop < len(tokens) and tokens[stop][:1].islower()
        tag_stop = min(stops[stop if goes_on else stop - 1], following, stop + _LONGEST_TAG)
        earlier = found[-1] if found else Quotation(0, 0, 0, 0, 0)
        lead_start = max(firsts[start], earlier.tag_stop, start - _LONGEST_TAG)
        is_resumed = earlier.stop < earlier.tag_stop == start
        if found and document.text is not None:
            gap = document.token_starts[earlier.stop - 1], document.token_starts[start]
            if _BLANK_LINE.search(document.text, *gap):
                is_resumed = False
        found.append(Quotation(lead_start, start, stop, tag_stop, earlier.turn + (not is_resumed)))
    return found


def _between_marks(
    document: TokenisedText, tokens: list[str], firsts: list[int]
) -> Iterator[tuple[int, int]]:
    """Only the outermost. A speech of several paragraphs opens each, and closes the last."""
    start, kind = -1, ""
    for place, token in enumerate(tokens):
        if token not in _MARKS:
            continue
        if place - start > _LONGEST_UNCLOSED:
            kind = ""
        mark = _OPENING.get(token) or _CLOSING.get(token, token)
        if kind not in ("", mark):
            continue
        if _opens(document, tokens, place, firsts[place] == place, bool(kind)):
            if kind and firsts[place] != place and mark == "'":
                continue  # as in 'tis
            start, kind = start if kind and firsts[place] == place else place, mark
        elif kind and (mark == '"' or not tokens[place - 1][-1:].isalpha() or place - start < 5):
            yield start, place + 1  # after a word, a single mark is more often an apostrophe
            kind = ""


def _opens(
    document: TokenisedText, tokens: list[str], place: int, is_first: bool, is_open: bool
) -> bool:
    token = tokens[place]
    if token not in _STRAIGHT:
        return token in _OPENING
    if document.text is not None:
        at = document.token_starts[place]
        before, after = document.text[at - 1 : at], document.text[at + 1 : at + 2]
        if bool(before.strip()) != bool(after.strip()):
            return bool(after.strip())
    return is_first or (not is_open and (token == '"' or tokens[place - 1][-1:] in _PAUSES))

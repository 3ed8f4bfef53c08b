"""Finds the tokens that begin paragraphs."""

import re
from bisect import bisect_left

from tfmd.languages.layout import LINE
from tfmd.languages.tokenised import TokenisedText

_BREAKS = re.compile(r"(?:\r\n|[\r\n\v\f\x85\u2028\u2029])\s*")
_ONE_BREAK = re.compile(r"(?:\r\n|[\r\n\v\x85\u2028])[^\S\r\n\f\u2029]*")
_UNFINISHED = re.compile(r"[\w,;]\s+\w")
_WIDEST_WRAPPED = 130  # characters
_PLAINLY_SHORT = 0.75  # of the width


def paragraph_starts(document: TokenisedText) -> list[int]:
    """After a blank line, or at a sentence whose line no wrapping began. Without a text, only 0."""
    text, starts = document.text, [0]
    if text is None:
        return starts
    sentences, places = set(document.sentence_starts), document.token_starts
    widths = sorted(line.end() - line.start() for line in LINE.finditer(text))
    width = widths[len(widths) * 9 // 10] if widths else 0
    line_start, indent = 0, 0
    for found in _BREAKS.finditer(text):
        token, next_indent = bisect_left(places, found.end()), len(found[0].lstrip("\r\n"))
        is_wrapped = _PLAINLY_SHORT * width < found.start() - line_start <= _WIDEST_WRAPPED
        is_meant = token in sentences and (not is_wrapped or next_indent > indent)
        # Verse goes on after a comma, though each of its lines may count as a sentence.
        goes_on = _UNFINISHED.match(text, max(0, found.start() - 1), found.end() + 1)
        is_meant = is_meant and not goes_on
        if starts[-1] < token < len(places) and (is_meant or not _ONE_BREAK.fullmatch(found[0])):
            starts.append(token)
        line_start, indent = found.end(), next_indent
    return starts

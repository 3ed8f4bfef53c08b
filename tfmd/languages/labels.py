"""The `Name:` with which a line of a transcript begins."""

import re

TIME = r"(?:\d{1,2}:)?\d{1,3}:\d\d(?:[.,]\d{1,3})?"
_WORD = r"(?:[^\W\d_a-zß-ÿ][\w.'’-]{0,30}+|\d{1,3}+|de|van|von|of|the)"
LABEL = re.compile(
    rf"(?<![^\r\n])[^\S\r\n]*+(?:[\[(]?(?P<time>{TIME})[\])]?[^\S\r\n]*+(?:- )?)?(?:>> ?|- )?"
    rf"(?P<name>(?![\da-z]){_WORD}(?:[ \u00a0]{{1,2}}{_WORD}){{0,5}})"
    rf"(?:[ \u00a0]?[\[(](?:(?P<later_time>{TIME})|(?P<note>[^\r\n\])]{{1,60}}))[\])])?:(?=\s|\Z)"
)
"""A time may stand before the name or after it, and so may a note in brackets after it."""

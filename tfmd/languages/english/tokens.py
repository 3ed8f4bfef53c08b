"""Cuts English text into tokens, by the conventions of the GUM corpus.

A full stop is always cut off here. `stops.py` decides which ones belong to an abbreviation.
Time stays linear, as with the patterns that this builds on.
"""

import re
from functools import cache

from tfmd.languages import patterns
from tfmd.languages.markup import APOSTROPHE, BROKEN_WORD
from tfmd.languages.patterns import LETTER, LETTERS
from tfmd.languages.tokenised import CharacterSpan

_END = rf"(?!{LETTER})"
_CLITIC = rf"{APOSTROPHE}(?i:s|re|ve|ll|d|m){_END}"
_NOT = rf"[nN]{APOSTROPHE}[tT]{_END}"
_PREFIX = "(?i:e|non|co|re|pre|post|anti|pro|ex|mid|sub|semi|multi|inter|cross|un)-"
_INSIDE_A_WORD = (
    *patterns.INSIDE_A_WORD,
    rf"(?!{_CLITIC}){APOSTROPHE}(?=\p{{L}})",
    rf"(?<=\p{{Ll}}\p{{M}}?){BROKEN_WORD}(?=\p{{Ll}})(?!(?:and|or|to) \w{{1,20}}-)",
)
_FUSED = r"(?i:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b))"
_KINDS = (
    _FUSED,
    *patterns.ADDRESSES,
    rf"[A-Za-z]{{1,6}}(?={_NOT})|{_NOT}|(?<=[\w.!)]){_CLITIC}",
    # Telephone numbers, dates, times and fractions. A range such as 1990-1995 is three tokens.
    r"\+?(?:[0-9]{1,5}+(?:-[0-9]{1,8}+){2,5}+|[0-9]{3}-[0-9]{4}|0[0-9]{2,4}-[0-9]{4,8}+)(?!\w)",
    patterns.TIME_OR_FRACTION,
    # A year before a full stop and a footnote.
    r"(?:19|20)[0-9]{2}(?=\.[0-9]{1,2}+(?:[,–-][0-9]{1,2}+){0,9}+\s\p{Lu}\p{Ll})",
    r"(?:[^\W_][\w-]{0,62}+\.){1,4}(?:com|org|net|edu|gov)\b(?![.-]\w)",
    rf"(?:{_PREFIX}|(?<!\S)[#@](?=\p{{L}})|(?<!\S)\.(?=[0-9]))?"
    rf"{LETTERS}(?:(?:{'|'.join(_INSIDE_A_WORD)}){LETTERS})*+",
    *patterns.SIGNS,
)
# Most tokens are plain, and the standard library finds those several times faster.
# It matches everywhere, but without its group where the next token is not plain.
_PLAIN = re.compile(
    r"\s*+(?:((?!(?i:cannot|gonna|wanna|gotta))[A-Za-z]++(?![^\s,;!?)\"”.]|\.\S)"
    r"|[,;.!?\"“”](?![^\s”])|[\"“](?=[A-Za-z]))|)"
)


@cache
def _any_token() -> patterns.Matcher:
    return patterns.matcher(*_KINDS)


def find_tokens(text: str) -> list[CharacterSpan]:
    tokens: list[CharacterSpan] = []
    reached = 0
    while True:
        for found in _PLAIN.finditer(text, reached):
            if not found.lastindex:
                break
            tokens.append(found.span(1))
        if found.end() == len(text):
            return tokens
        tokens.append(_any_token()(text, found.end()).span())
        reached = tokens[-1][1]

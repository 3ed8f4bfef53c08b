"""The kinds of token that all languages have, as patterns of the `regex` library.

Every repeat is bounded, or is followed by nothing that can fail, so that time stays linear.
"""

import re
from collections.abc import Callable
from functools import partial

from tfmd.languages.markup import BROKEN_WORD, ENTITY, TAG

EMOTICON = r"(?:[:;=]-?(?:\)++|\(++|[DP])|\^_++\^|<3)(?![\w(])"
# Chinese and Japanese have no spaces, so each of their characters is a token.
LETTER = r"[[\p{L}\p{Nd}]--[\p{Han}\p{Hiragana}ʼʹ]]"
LETTERS = rf"{LETTER}(?:[{LETTER}\p{{M}}\u200c\u200d\u2060]++|\u00ad(?!\s))*+"
INSIDE_A_WORD = (
    "_++",
    r"\.(?=\p{L})(?!\p{Lu}\p{M}*+(?:\p{Ll}\p{M}*+){2}|(?<=\p{Ll}{3}\.)(?:\p{Lu}\p{Ll}|[IA]\b))",
    r"(?<=[0-9])[.,](?=[0-9])",
    r"(?<=\p{Lu})&(?=\p{Lu})",
    rf"(?<=\p{{Lu}}{{2}}){BROKEN_WORD}(?=\p{{Lu}}{{2}})",
)
_HOST = r"(?:[^\W_][\w-]{0,62}+\.){1,4}[a-z]{2,6}+(?=/|:[0-9]{1,5}/|\?\w{1,20}=)"
_PATH = r"""(?:[.,;:!?'*]*+(?:[\w/#$%&+=@~-]++|\([\w%-]*+\)))"""
ADDRESSES = (
    rf"(?:[A-Za-z]{{2,10}}+://|(?i:www)\.|{_HOST}){_PATH}++",
    r"(?:mailto:)?[^\W_][\w.+%-]{0,63}+@\w[\w-]*+(?:\.(?!(?<=\.\w{2,3}\.)\p{Lu}\p{Ll})\w[\w-]*+)*+",
)
TIME_OR_FRACTION = r"[0-9]++(?:[:/][0-9]++)++(?:\.[0-9]++)?+"
SIGNS = (
    TAG,
    ENTITY,
    rf"(?<![^\s.!?\p{{Ll}}]){EMOTICON}",
    r"\[(?:\.\.\.|…)\]|\.{2,}+|[!?]{2,}+|[⁰¹²³⁴-⁹]++",
    "|".join(rf"\{mark}{{2,}}+" for mark in "-=_*~#+<>`"),
    r"\p{Regional_Indicator}{2}",
    r"(?s:.)(?:[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{So}?)*+",
)
"""The last of them matches any character."""
Matcher = Callable[[str, int], re.Match[str]]


def matcher(*kinds: str) -> Matcher:
    import regex  # slow to import and to compile, and a short text may not need it

    return partial(regex.compile("(?V1)" + "|".join(kinds)).match, concurrent=False)

"""Makes whole the words that were hyphenated at a line's end."""

import re
from collections import Counter

_WORD = re.compile(r"[^\W\d_]++(?:[-‐][^\W\d_]++)*+")
_BREAK = re.compile(r"(?<=\w)[-‐]\n(?=\w)")
_BROKEN = re.compile(r"(?<!\w)(\w++)[-\xad]\n(\w++)")
_BEFORE, _AFTER = re.compile(r"(\w[-‐])?(?<!\w)(\w++)$"), re.compile(r"(\w+)([-‐]\w)?")
_OF_PAIRS = ("pre", "post", "short", "long", "first", "second", "micro", "inter", "intra")
_KEEP_THEIR_HYPHEN = ("self", "well", "half", "non", "ill", "quasi")
# Words of their own too, but at a break they are mostly parts of one.
_ENDINGS = re.compile(
    "ings?|able|age|less|led|red|ment|ness|ship|some|ward|hood|ally|[kr]ing|m[ae]n"
)
_PREFIXES = re.compile("under|over|out|down|back|fore?|with|t?here|where|some|any|every|per|along")
_LONGEST = 40


class Hyphens:
    """The text's own spelling elsewhere shows whether a hyphen belongs to its word."""

    def __init__(self, text: str) -> None:
        text = text.lower().replace("‐", "-")
        self._words = Counter(_WORD.findall(_BROKEN.sub(" ", text)))
        halves = _BROKEN.findall(text)
        solid = sum(first + second in self._words for first, second in halves)
        hyphenated = sum(f"{first}-{second}" in self._words for first, second in halves)
        self._breaks_words = hyphenated <= 1 + 3 * solid  # many programs never break one

    def joint(self, before: str, after: str) -> str:
        """What takes the place of the hyphen and the line break between these two."""
        left, right = _BEFORE.search(before[-_LONGEST:]), _AFTER.match(after[:_LONGEST])
        if not left or not right:
            return "-"
        first, second = left[2].lower(), right[1].lower()
        solid, hyphenated = self._words[first + second], self._words[f"{first}-{second}"]
        if solid or hyphenated:
            return "" if solid > hyphenated else "-"
        if second in ("and", "or") and not right[2] and (len(first) > 3 or first == "pre"):
            return "- " if self._words[first] or first in _OF_PAIRS else ""  # pre- and post-war
        is_name = right[1][0].isupper() and not left[2].isupper()
        if is_name or not self._breaks_words or not (first + second).isalpha():
            return "-"
        if left[1] or right[2]:  # it has another hyphen
            return "-" if self._words[second] or right[2] else ""
        are_words = all(len(half) > 2 and self._words[half] for half in (first, second))
        is_compound = are_words and not (_PREFIXES.fullmatch(first) or _ENDINGS.fullmatch(second))
        if left[2].istitle() and not second.endswith("ed"):  # Black-pool, but London-based
            is_compound = False
        return "-" if is_compound or first in _KEEP_THEIR_HYPHEN else ""

    def mended(self, text: str) -> str:
        def joint(found: re.Match[str]) -> str:
            start, end = found.span()
            return self.joint(text[max(0, start - _LONGEST) : start], text[end : end + _LONGEST])

        return re.sub("\xad\n?", "", _BREAK.sub(joint, text))

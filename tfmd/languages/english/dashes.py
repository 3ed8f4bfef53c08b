"""Finds speech that a dash at the start of a paragraph sets off."""

from collections.abc import Iterator

from tfmd.languages.english.marks import Marked
from tfmd.languages.english.speech import SPEAKING

DASHES = frozenset({"—", "–", "―", "--", "---"})
_BEFORE_TAG = DASHES | {",", "?", "!", "...", "…"}
_SUBJECTS = frozenset({"he", "she", "they", "the", "his", "her", "my", "a"})
_LONGEST_SUBJECT = 3


def dashed_speech(tokens: list[str], first: int, stop: int) -> Iterator[Marked]:
    """The paragraph without its tag. After the tag's clause, the speech goes on."""
    tag = find_tag(tokens, first, stop)
    yield Marked(first, stop if tag is None else tag)
    if tag is not None:
        ends = (p for p in range(tag, stop) if tokens[p] in DASHES or tokens[p] in (".", ","))
        end = next((p for p in ends if not "".join(tokens[p + 1 : p + 2]).endswith("ing")), stop)
        if end + 2 < stop:
            yield Marked(end + 1, stop)


def find_tag(tokens: list[str], first: int, stop: int) -> int | None:
    """Where `said Ada` or `Ada said` begins."""
    for place in range(first + 2, stop - 1):
        if tokens[place - 1] not in _BEFORE_TAG:
            continue
        if tokens[place] in SPEAKING and _is_subject(tokens[place + 1]):
            return place
        for verb in range(place + 1, min(place + 1 + _LONGEST_SUBJECT, stop)):
            after = tokens[verb + 1] if verb + 1 < stop else "."
            ends_clause = not after.isalpha() or after.endswith("ly") or after in ("to", "with")
            is_subject = _is_subject(tokens[place]) and tokens[verb - 1][:1].isalpha()
            if is_subject and tokens[verb] in SPEAKING and ends_clause:
                return place
    return None


def _is_subject(word: str) -> bool:
    return word in _SUBJECTS or word[:1].isupper()

"""How a phrase takes the place of an English pronoun, and where it cannot."""

from collections.abc import Sequence
from typing import NamedTuple

from tfmd.languages.english.agreement import FUNCTION_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


REPLACEABLE = _words("he him his she her hers it its they them their theirs")
_POSSESSIVE = _words("his hers its their theirs")
_IN_FULL = {"'ll": "will", "'re": "are", "'ve": "have"}
_MARKS = _words("' \" ‘ “ ”")
_ADVERBS = _words("not never just already always also ever still once only really all probably")
_PARTICIPLES = _words(
    """been got gotten had done gone made said seen known taken given found thought told left felt
    brought begun kept held written stood heard meant met paid sat spoken led grown lost fallen sent
    built understood drawn broken spent risen driven bought worn chosen sought thrown caught dealt
    won forgotten laid sold fought taught eaten slept sung flown hidden stolen struck shown shot
    torn drunk hung fled ridden sworn shaken forgiven woken learnt stuck"""
)
_ALSO_PLAIN = _words("come become run put let set cut hit read hurt shut quit cost beat spread")
_AUXILIARIES = _words(
    "is was are were has have had does do did can ca could will wo would shall should must might ai"
)
_AFTER_AN_OBJECT = FUNCTION_WORDS | _words(
    """again away up down out off over into through if when than because while until so too now then
    here there alone all how what where why without before after once towards against no any some
    yet also enough ever for yesterday today tomorrow"""
)
_STYLES = _words("majesty highness ladyship lordship excellency holiness eminence")
_WITHOUT_A_SUBJECT = _words(
    "rains rained raining snows snowed snowing drizzles drizzled drizzling hails hailed thundered"
)
_SEEMING = _words("seems seemed appears appeared happens happened follows")


class Phrase(NamedTuple):
    """`short` is for a possessive, where `the owner of the mill's` would mislead."""

    text: str
    short: str
    is_plural: bool


def in_place_of(
    tokens: Sequence[str], place: int, phrase: Phrase, owns: bool, apostrophe: str
) -> tuple[str, int] | None:
    """Return the words, and how many tokens they replace. `owns`: a longer mention starts here."""
    pronoun = tokens[place].lower()
    before = [_plain(token) for token in reversed(tokens[max(0, place - 3) : place])] + [""] * 3
    after = [_plain(token) for token in tokens[place + 1 : place + 5]] + [""] * 4
    if _is_fixed(tokens[place], before, after) or (pronoun == "they" and not phrase.is_plural):
        return None
    is_possessive = pronoun in _POSSESSIVE
    if pronoun == "her":
        is_possessive = after[0] == "own" or (owns and after[0] not in ("and", "or", "nor", ","))
        if not is_possessive and after[0][:1].isalnum() and not _ends_an_object(after[0]):
            return None  # as in `saw her smile`
    words, count = phrase.text, 1
    if is_possessive:
        is_bare = phrase.is_plural and phrase.short.endswith("s") and " and " not in phrase.short
        words = phrase.short + apostrophe + "s" * (not is_bare)
    elif after[0] in ("'s", "'d", *_IN_FULL):
        verb = _IN_FULL.get(after[0]) or _contracted_verb(after[0], after[1:])
        if not verb and after[0] == "'d":
            return None
        words, count = (f"{words} {verb}", 2) if verb else (words, 1)
    elif after[0] == ".":
        words = words.removesuffix(".")
    return _cased(words, tokens[place]), count


def _plain(token: str) -> str:
    return token.lower().replace("’", "'")


def _is_fixed(pronoun: str, before: list[str], after: list[str]) -> bool:
    """Whether only a pronoun can stand there."""
    word = pronoun.lower()
    verb = before[1:] if before[0] == "n't" else before
    is_tag = verb[0] in _AUXILIARIES and verb[1] == "," and "?" in after[: 1 + (after[0] == "not")]
    is_either = any(s[0] in ("or", "/") and s[1] in REPLACEABLE for s in (before, after))
    is_empty = word == "it" and (
        not _WITHOUT_A_SUBJECT.isdisjoint(after[: 1 + (after[0] in (*_AUXILIARIES, "'s"))])
        or (after[0] in _SEEMING and after[1] in ("that", "as", "like"))
    )
    return (
        is_tag
        or is_either
        or is_empty
        or pronoun == "IT"
        or (before[0] in _MARKS and after[0] in _MARKS)  # the word itself is meant
        or "/" in (before[0], after[0])
        or after[0] in _STYLES
        or (word in ("he", "she", "they") and after[0] in ("who", "whom", "that"))
        or (word == "them" and after[0] in ("all", "both"))
    )


def _ends_an_object(word: str) -> bool:
    return word in _AFTER_AN_OBJECT or word.endswith("ly")


def _contracted_verb(clitic: str, after: list[str]) -> str | None:
    """`None` where the next word leaves it open, as in `he's gone` and `she'd put`."""
    verb = next((word for word in after if word not in _ADVERBS), "")
    is_participle = verb in _PARTICIPLES or (verb.endswith("ed") and not verb.endswith("eed"))
    if verb in _ALSO_PLAIN or not verb[:1].isalnum():
        return None
    if clitic == "'d":
        return "had" if is_participle or verb == "better" else "would"
    return "has" if verb in ("been", "got", "had") else None if is_participle else "is"


def _cased(words: str, pronoun: str) -> str:
    if pronoun.isupper():
        return words.upper()
    is_plain = words.split()[0].islower()  # unlike `eBay`
    return words[0].upper() + words[1:] if pronoun[0].isupper() and is_plain else words

"""What the words of an English mention say about it, without a parser."""

from collections.abc import Sequence

PRONOUNS = frozenset(
    "i me my mine myself you your yours yourself yourselves he him his himself she her hers "  # noqa: SIM905
    "herself it its itself we us our ours ourselves they them their theirs themselves".split()
)
DEFINITES = frozenset("the this that these those such both".split()) | PRONOUNS  # noqa: SIM905
ARTICLES = frozenset("a an the this that these those 's ’s ' ’".split())  # noqa: SIM905
_AFTER_THE_HEAD = frozenset(
    "of in on at to for from with by about as that which who whom whose where when between like "  # noqa: SIM905
    "among over under into through during without against near called , ( [ : ; – —".split()
)


def is_pronoun(words: Sequence[str]) -> bool:
    return len(words) == 1 and words[0] != "US" and words[0].lower() in PRONOUNS


def is_definite(words: Sequence[str]) -> bool:
    return words[0].lower() in DEFINITES


def follows_a_head(word: str) -> bool:
    return word.lower() in _AFTER_THE_HEAD


def head_index(words: Sequence[str]) -> int:
    """The last word before any preposition, relative clause, aside or possessive ending."""
    last = len(words) - 1 - (len(words) > 1 and words[-1] in ("'s", "’s"))
    return next((index for index, word in enumerate(words[1:]) if follows_a_head(word)), last)


def is_name(words: Sequence[str], starts_sentence: bool = False) -> bool:
    """Whether its head is capitalised, leaving aside words that only a sentence's start made so."""
    head = head_index(words)
    word = words[head]
    common = word.lower() in DEFINITES or (starts_sentence and not head and word.endswith("s"))
    return word[:1].isupper() and (word == "US" or not common)


def stem(word: str) -> str:
    word = word.lower()
    return word.removesuffix("s") if len(word) > 3 and word not in PRONOUNS else word


def wording(words: Sequence[str]) -> str:
    """What two mentions share if they differ only in case, articles and a possessive ending."""
    lowered = [word.lower() for word in words]
    return " ".join([word for word in lowered if word not in ARTICLES] or lowered)

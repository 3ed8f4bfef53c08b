"""The English word lists."""

import re

from tfmd.languages.english import agreement
from tfmd.languages.words import ASIDE_MARKS, WordLists

_PRONOUNS = frozenset(
    "i me my mine myself you your yours yourself yourselves he him his himself she her hers "  # noqa: SIM905
    "herself it its itself we us our ours ourselves they them their theirs themselves".split()
)
ENGLISH_LISTS = WordLists(
    pronouns=_PRONOUNS,
    pronoun_classes=agreement.PRONOUN_CLASSES,
    definites=_PRONOUNS.union("the this that these those such both".split()),  # noqa: SIM905
    articles=frozenset("a an the this that these those 's ’s ' ’".split()),  # noqa: SIM905
    after_the_head=ASIDE_MARKS.union(
        "of in on at to for from with by about as that which who whom whose where when between "  # noqa: SIM905
        "like among over under into through during without against near called".split()
    ),
    possessives=frozenset({"'s", "’s"}),
    function_words=agreement.FUNCTION_WORDS,
    titles=agreement.TITLES,
    courtesy_titles=agreement.COURTESY_TITLES,
    conjunctions=agreement.CONJUNCTIONS,
    plural_ending="s",
    acronyms=frozenset({"US"}),
)
_POSSESSIVE = re.compile(r"(?<=[\w.]) ?['’][sS]$|^[^'‘]*[sS]( ?['’])$")


def without_possessive(text: str) -> str:
    found = _POSSESSIVE.search(text)
    return text[: found.start(found.lastindex or 0)] if found else text

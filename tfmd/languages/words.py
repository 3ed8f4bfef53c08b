"""What a mention's words say about it, without a parser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

ASIDE_MARKS = frozenset(", ( [ : ; – —".split())  # noqa: SIM905


@dataclass(frozen=True)
class WordLists:
    """A language's, in lower case. Where they are empty, capitals and punctuation alone speak."""

    pronouns: frozenset[str] = frozenset()
    pronoun_classes: Mapping[str, int] = field(default_factory=dict)
    """By whom they can refer to. A linker keeps the classes in one chain apart."""
    definites: frozenset[str] = frozenset()
    articles: frozenset[str] = frozenset()
    after_the_head: frozenset[str] = ASIDE_MARKS
    possessives: frozenset[str] = frozenset()
    function_words: frozenset[str] = frozenset()
    titles: Mapping[str, int] = field(default_factory=dict)
    courtesy_titles: frozenset[str] = frozenset()
    conjunctions: frozenset[str] = frozenset()
    plural_ending: str = ""
    acronyms: frozenset[str] = frozenset()
    """Those, in capitals, that would be pronouns in lower case."""

    def is_pronoun(self, words: Sequence[str]) -> bool:
        is_one = len(words) == 1 and words[0] not in self.acronyms
        return is_one and words[0].lower() in self.pronouns

    def is_definite(self, words: Sequence[str]) -> bool:
        return words[0].lower() in self.definites

    def is_name(self, head: str, starts_sentence: bool = False) -> bool:
        """Whether a head is capitalised, but not only by a sentence's start."""
        is_plural = bool(self.plural_ending) and head.endswith(self.plural_ending)
        common = head.lower() in self.definites or (starts_sentence and is_plural)
        return head[:1].isupper() and (head in self.acronyms or not common)

    def stem(self, word: str) -> str:
        word = word.lower()
        is_inflected = len(word) > 3 and word not in self.pronouns
        return word.removesuffix(self.plural_ending) if is_inflected else word

    def wording(self, words: Sequence[str]) -> str:
        """What two mentions share if they differ only in case, articles and a possessive ending."""
        lowered = [word.lower() for word in words]
        return " ".join([word for word in lowered if word not in self.articles] or lowered)

    def title_of(self, word: str) -> str:
        """The word in its plain form if it is a title, and otherwise nothing."""
        plain = word.lower().removesuffix(".")
        return plain if plain in self.titles else ""


NO_LISTS = WordLists()

"""Tells whether a text is in a model's language, by how many of its words are common ones."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from tfmd.languages.english.weights import is_common
from tfmd.languages.tokenised import TokenisedText

_MOST_WORDS = 3000
_ENGLISH_SHARE = 0.65  # of the splitter's common words, in the most technical prose
_FOREIGN = 0.3  # another language still has so much of the share, by chance
_SURE = 5.0  # log-odds
_WORDS_JUDGED, _SENTENCES_PER_DOCUMENT, _MOST_REPEATS = 1500, 60, 2
_CODE = re.compile(r"[={}_\\|<>$^]|\[ \]|\( \)|\) ;")


@dataclass(frozen=True)
class FamiliarWords:
    """The commonest words of a model's training text, and the share that they have in new text."""

    words: list[str]
    share: float

    @classmethod
    def of(cls, documents: Iterable[TokenisedText]) -> "FamiliarWords":
        counts = Counter(word for d in documents for s in d.sentences for word in _ordinary(s))
        common = [(word, count) for word, count in counts.most_common(_MOST_WORDS) if count > 1]
        # Each use is judged as if it had been left out, so a word that is used twice is unknown.
        known = sum(count for _, count in common if count > 2)
        return cls([word for word, _ in common], known / (counts.total() + 1))

    @cached_property
    def as_set(self) -> frozenset[str]:
        return frozenset(self.words)


class LanguageCheck:
    """Grows as one input's documents are read. Without `familiar`, the language is English."""

    def __init__(self, familiar: FamiliarWords | None) -> None:
        self._knows: Callable[[str], bool] = familiar.as_set.__contains__ if familiar else is_common
        share = min(familiar.share, _ENGLISH_SHARE) if familiar else _ENGLISH_SHARE
        self._of_unknown = math.log((1 - _FOREIGN * share) / (1 - share))
        self._unknown: Counter[str] = Counter()
        self._log_odds, self._judged = 0.0, 0

    def is_foreign_after(self, document: TokenisedText) -> bool:
        if self._judged >= _WORDS_JUDGED:
            return False
        sample = document.sentences[:: 1 + len(document.sentences) // _SENTENCES_PER_DOCUMENT]
        prose = (sentence for sentence in sample if not _CODE.search(" ".join(sentence)))
        for word in islice((w for s in prose for w in _ordinary(s)), 2 * _WORDS_JUDGED):
            self._judged += 1
            if self._knows(word):
                self._log_odds += math.log(_FOREIGN)
            else:
                self._unknown[word] += 1
                self._log_odds += self._of_unknown * (self._unknown[word] <= _MOST_REPEATS)
        return self._log_odds > _SURE


def _ordinary(sentence: Sequence[str]) -> Iterator[str]:
    """No names, numbers or lone letters, which all languages share."""
    for token in sentence:
        is_word = token.isalpha() or (not token.isascii() and token[0].isalpha())
        if is_word and token == token.lower() and (len(token) > 1 or not token.islower()):
            yield token

"""How far two documents are on one subject, by the rarer words that they share."""

import math
import sys
from collections import Counter
from functools import lru_cache

from tfmd.document import Document
from tfmd.languages.english.agreement import FUNCTION_WORDS
from tfmd.languages.english.names import ALL_TITLES

_KEPT_WORDS = 60  # of a document's capitalised ones, and as many others
_SHORT_DOCUMENT = 500  # tokens; the commonest words of a longer one are those of any other
_UNSEEN_DOCUMENTS = 30  # so that a word still counts if a few documents all have it


class Subjects:
    def __init__(self) -> None:
        self._counts: list[dict[str, int]] = []
        self._documents_with: Counter[str] = Counter()
        self._weights = lru_cache(1024)(self._weigh)

    def add(self, document: Document) -> None:
        tokens = document.tokens
        counts = Counter(token for token in tokens if token[2:] and token[0].isalpha())
        names = [w for w, _ in counts.most_common() if w[0].isupper() and w.lower() not in counts]
        others = [w for w in counts if w[0].islower() and w[4:]] * (len(tokens) < _SHORT_DOCUMENT)
        kept = {
            sys.intern(word.lower()): counts[word]
            for word in names[:_KEPT_WORDS] + others[:_KEPT_WORDS]
            if word.lower() not in FUNCTION_WORDS and word.lower().rstrip(".") not in ALL_TITLES
        }
        self._counts.append(kept)
        self._documents_with.update(kept.keys())

    def likeness(self, one: int, other: int, but: set[str]) -> float:
        """A cosine, without the words of the name in question. Ask only after the last `add`."""
        a, b = self._weights(one), self._weights(other)
        return math.fsum(a[word] * b[word] for word in (a.keys() & b.keys()) - but)

    def _weigh(self, document: int) -> dict[str, float]:
        documents = len(self._counts) + _UNSEEN_DOCUMENTS
        weights = {
            word: math.sqrt(count) * math.log(documents / self._documents_with[word])
            for word, count in self._counts[document].items()
        }
        length = math.hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}

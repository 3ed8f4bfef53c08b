"""Heads and kinds to train on, for a language with no lists and a corpus with no trees."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tfmd.document import Document, Mention
from tfmd.document.mention import HEAD, KIND, NAME, NOMINAL, PRONOUN
from tfmd.languages.words import ASIDE_MARKS

_FEWEST_PRONOUNS = 0.002  # of all mentions, for one word


class HeadGuess:
    """A pronoun is a word in lower case that is often a whole mention.

    A head is the last word before an aside, or before the word that leads up to an inner mention.
    """

    def __init__(self, corpus: Sequence[Document]) -> None:
        alone = Counter(m.text for d in corpus for m in d.mentions if m.start == m.end)
        fewest = max(2, _FEWEST_PRONOUNS * sum(len(d.mentions) for d in corpus))
        self._pronouns = {w for w, count in alone.items() if count >= fewest and w == w.lower()}
        self._lowercase = {token for d in corpus for token in d.tokens if token.islower()}

    def __call__(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            tokens, starts = document.tokens, {mention.start for mention in document.mentions}
            firsts = set(document.sentence_starts)
            mentions = [self._headed(m, tokens, starts, firsts) for m in document.mentions]
            yield replace(document, mentions=mentions)

    def _headed(
        self, mention: Mention, tokens: list[str], starts: set[int], firsts: set[int]
    ) -> Mention:
        head = mention.start
        while head < mention.end and tokens[head + 1] not in ASIDE_MARKS:
            if head + 2 <= mention.end and head + 2 in starts and tokens[head + 1].islower():
                break
            head += 1
        word = tokens[head]
        if mention.start == mention.end and word.lower() in self._pronouns:
            kind = PRONOUN
        else:
            is_common = head in firsts and word.lower() in self._lowercase
            kind = NAME if word[:1].isupper() and not is_common else NOMINAL
        return replace(mention, extra=mention.extra | {HEAD: head, KIND: kind})

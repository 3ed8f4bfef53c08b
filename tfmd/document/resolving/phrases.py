"""The words by which an entity is called in place of a pronoun."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfmd.document.entities import Entity, is_person, wording_of
from tfmd.document.mention import NAME, NOMINAL, Mention
from tfmd.document.resolving.grammar import Phrase
from tfmd.languages.english.agreement import FUNCTION_WORDS, HE, PRONOUN_CLASSES, SHE
from tfmd.languages.english.phrases import is_coordinated
from tfmd.languages.tokenised import TokenisedText

_LONGEST_NAME, _LONGEST_PHRASE = 8, 6  # words
_MADE_DEFINITE = {"a", "an", "the", "this", "that", "these", "those", "another"}
_NO_ONE_IN_PARTICULAR = set(
    """no any every each some such many few most all both either neither several what which whose
    nobody anybody everybody somebody anyone everyone someone nothing anything everything something
    one ones other others thing none who more""".split()  # noqa: SIM905
)
_THEY = ("they", "them", "their")
_PLURALS = {"people", "men", "women", "children", "police", "folk", "feet", "teeth", "mice"}


class Naming(NamedTuple):
    """A phrase, and the mentions that it was taken from."""

    phrase: Phrase
    sources: list[Mention]


class Phrases:
    def __init__(self, document: TokenisedText, entities: Sequence[Entity]) -> None:
        self.document, self.tokens = document, document.tokens
        self._uses: dict[int, dict[str, list[Mention]]] = defaultdict(lambda: defaultdict(list))
        self._nominals: dict[int, list[Mention]] = defaultdict(list)
        for entity in (entity for entity in entities if entity.pronouns or entity.is_named):
            for mention in entity.mentions:
                kind, words = wording_of(mention, entity.label, document, self.tokens)
                if kind == NAME:
                    self._uses[entity.id][words].append(mention)
                elif kind == NOMINAL:
                    self._nominals[entity.id].append(mention)
        self._users = Counter(max(own, key=lambda n: len(own[n])) for own in self._uses.values())
        self._always_capital = {
            token
            for sentence in document.sentences
            for before, token in zip(sentence, sentence[1:], strict=False)
            if token[:1].isupper() and before[-1:].isalnum()
        }

    def uses(self, entity: Entity) -> dict[str, list[Mention]]:
        """Its named mentions, by their names."""
        return self._uses.get(entity.id, {})

    def name(self, entity: Entity, in_full: bool = False) -> Naming | None:
        """The commonest, unless that is another entity's too, or the user has given one."""
        uses = self.uses(entity)
        usual = max(uses, key=lambda name: (not name.isupper(), len(uses[name])), default="")
        is_given = entity.name not in uses or any(m.entity_name for m in entity.mentions)
        name = entity.name if in_full or is_given or self._users[usual] > 1 else usual
        sources, words = uses.get(name, []), name.split()
        if not is_given and (words[_LONGEST_NAME:] or any(w in PRONOUN_CLASSES for w in words)):
            return None
        firsts = [self.tokens[mention.start].lower() for mention in sources]
        if words[0] in ("The", "A", "An") and not is_given:
            name = "the " + name.partition(" ")[2] if words[1:] else name
        elif words[0] != "the" and not is_given and 2 * firsts.count("the") > len(firsts):
            name = f"the {name}"  # as in `the Hatter`
        is_several = "and" in words and is_person(entity.label)
        is_plural = is_several or (name.endswith("s") and "".join(entity.pronouns[:1]) in _THEY)
        return Naming(Phrase(name, name, is_plural), [] if is_given else sources)

    def description(
        self, entity: Entity, pronoun: Mention, owner: Callable[[int], str]
    ) -> Naming | None:
        """From the last noun phrase before the pronoun. `owner` words the possessive at a token."""
        nominals = self._nominals[entity.id]
        place = bisect_left(nominals, pronoun.start, key=lambda mention: mention.start)
        is_someone = PRONOUN_CLASSES[self.tokens[pronoun.start].lower()] in (HE, SHE)
        for mention in reversed(nominals[max(0, place - 3) : place]):
            first = self.tokens[mention.start].lower()
            is_bare = first not in _MADE_DEFINITE and mention.start == mention.end and is_someone
            article = "the" if first in _MADE_DEFINITE or is_bare else ""
            article = owner(mention.start) if first in PRONOUN_CLASSES else article
            if mention.end < pronoun.start and (phrase := self._definite(mention, article)):
                return Naming(phrase, [mention])
        return None

    def _definite(self, mention: Mention, article: str) -> Phrase | None:
        span = self.tokens[mention.start : mention.end + 1]
        head = (mention.end if mention.head is None else mention.head) - mention.start
        lowered, is_several = [word.lower() for word in span], is_coordinated(span, head)
        has_of = lowered[head + 1 : head + 2] == ["of"] and len(span) <= _LONGEST_PHRASE
        stop = len(span) if is_several or has_of else head + 1
        first = int(lowered[0] in _MADE_DEFINITE or lowered[0] in PRONOUN_CLASSES)
        kept = lowered[first:stop]
        if (
            not kept
            or len(kept) > _LONGEST_PHRASE
            or not span[head].isalpha()
            or lowered[head] in FUNCTION_WORDS
            or kept[0] in FUNCTION_WORDS
            or not all(word[0].isalnum() or word in ("-", "'s", "’s") for word in kept)
            or any(word in _NO_ONE_IN_PARTICULAR or word in PRONOUN_CLASSES for word in kept)
            or (not first and lowered[head].endswith("ing") and span[head + 1 :])  # a clause
        ):
            return None
        text, short = (
            f"{article} {self._words(mention.start, first, end)}".lstrip()
            for end in (stop, head + 1)
        )
        is_plural = lowered[head] in _PLURALS or _ends_as_a_plural(lowered[head])
        return Phrase(text, text if is_several else short, is_several or is_plural)

    def _words(self, start: int, first: int, stop: int) -> str:
        starts, last = self.document.token_starts, start + stop - 1
        text = self.document.text or ""
        words = " ".join(
            text[starts[start + first] : starts[last] + len(self.tokens[last])].split()
        )
        if first:
            return words
        is_common = self.tokens[start].istitle() and self.tokens[start] not in self._always_capital
        is_owner = self.tokens[start + 1 : start + 2] in (["'s"], ["’s"])
        return words[0].lower() + words[1:] if is_common and not is_owner else words


def _ends_as_a_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is", "ics", "news"))

"""What a document's chains say about each thing that it mentions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tfmd.document.mention import KINDS, NAME, NOMINAL, PRONOUN, Mention, Span, one_per_span
from tfmd.document.voices import Voices
from tfmd.languages.english.names import (
    Name,
    first_names,
    is_nickname,
    is_only_address,
    name_extent,
    parse_name,
)
from tfmd.languages.english.phrases import before_clause, is_coordinated
from tfmd.languages.english.words import ENGLISH_LISTS, without_possessive
from tfmd.languages.tokenised import TokenisedText


@dataclass(frozen=True, slots=True)
class Entity:
    """A person or thing, with all its mentions.

    - `id` counts the document's entities from 0, in reading order. Those that `types` leaves out
      are counted too.
    - `name` is a person's full name, and otherwise the commonest. Without any, `is_named` is
      false, and it is the commonest noun phrase or pronoun. `other_names` lists the rest of its
      names, the commonest first.
    - `label` is the type that most of its mentions have.
    - `mentions` is a list of `Mention`, in reading order.
    - `kinds` counts them by `name`, `nominal` and `pronoun`, as far as their kinds are known.
    - `pronouns` lists the pronouns that are used for it, in lower case, the commonest first.
    - `speeches` counts its quotations and turns, and `spoken_words` the words in them.
    """

    id: int
    name: str
    other_names: list[str]
    label: str | None
    mentions: list[Mention] = field(repr=False)
    kinds: dict[str, int]
    pronouns: list[str]
    is_named: bool = False
    speeches: int = 0
    spoken_words: int = 0


def is_person(label: str | None) -> bool:
    return (label or "").lower() in ("person", "per")


def entities_of(
    document: TokenisedText,
    mentions: Iterable[Mention],
    numbers: Mapping[Span, int],
    voices: Voices | None = None,
) -> list[Entity]:
    """`numbers` gives each span's entity."""
    members = defaultdict(list)
    for mention in one_per_span(mentions):
        members[numbers[mention.span]].append(mention)
    tokens = document.tokens
    entities = {number: _entity(number, own, document, tokens) for number, own in members.items()}
    if voices:
        entities = _with_voices(entities, numbers, voices, tokens)
    return sorted(entities.values(), key=lambda entity: (-len(entity.mentions), entity.id))


def _with_voices(
    entities: dict[int, Entity], numbers: Mapping[Any, int], voices: Voices, tokens: list[str]
) -> dict[int, Entity]:
    """A name that the input or the user gives comes before those in the text."""
    spoken = defaultdict(list)
    for speech in voices.speeches:
        spoken[numbers.get(speech.speaker, -1)].append(speech)
    narrator = numbers.get(voices.narrator, -1)
    for number in entities.keys() & {*spoken, narrator}:
        entity, speeches = entities[number], spoken[number]
        said = (token for speech in speeches for token in tokens[speech.start : speech.end + 1])
        entity = replace(entity, speeches=len(speeches), spoken_words=sum(map(is_word, said)))
        given = [voices.narrator_name] * (number == narrator) + [s.speaker_name for s in speeches]
        if name := next(filter(None, given), None):
            known = [entity.name, *entity.other_names] * entity.is_named
            others = [other for other in known if other.casefold() != name.casefold()]
            entity = replace(entity, name=name, other_names=others, is_named=True)
        elif number == narrator and not entity.is_named:
            entity = replace(entity, name="I")
        entities[number] = entity
    return entities


def is_word(token: str) -> bool:
    """Punctuation is none, and neither is the `n't` or `'s` that was cut from a word."""
    return token[:1].isalnum() and token.lower() not in ("n't", "n’t")


def _entity(
    number: int, mentions: list[Mention], document: TokenisedText, tokens: list[str]
) -> Entity:
    labels = Counter(mention.label for mention in mentions if mention.label)
    label = labels.most_common(1)[0][0] if labels else None
    wordings: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for mention in mentions:
        kind, words = wording_of(mention, label, document, tokens)
        wordings[kind].append(words)
    names, pronouns = _by_count(wordings[NAME]), _by_count(wordings[PRONOUN])
    if is_person(label) and names[1:]:
        names = list(dict.fromkeys([_full_name(names), *names]))
    if given := next(filter(None, (mention.entity_name for mention in mentions)), None):
        names = [given, *(name for name in names if name.casefold() != given.casefold())]
    kinds = Counter(mention.kind for mention in mentions)
    return Entity(
        number,
        (names or _by_count(wordings[NOMINAL]) or pronouns)[0],
        names[1:],
        label,
        mentions,
        {kind: kinds[kind] for kind in KINDS},
        [pronoun.lower() for pronoun in pronouns if " " not in pronoun],
        bool(names),
    )


def wording_of(
    mention: Mention, label: str | None, document: TokenisedText, tokens: list[str]
) -> tuple[str, str]:
    """Its kind, and the words by which it is listed. `label` is its entity's."""
    words = mention.text.split()
    kind = mention.kind or (PRONOUN if ENGLISH_LISTS.is_pronoun(words) else NOMINAL)
    if kind == NAME and is_only_address(words):
        kind = NOMINAL
    elif kind == NAME:
        words = _bare_name(mention, label, document, tokens).split()
    return kind, without_possessive(" ".join(words))


def _full_name(names: list[str]) -> str:
    """The commonest of several words that holds the commonest name, if need be with a title."""
    parsed = {text: name for text in names if (name := parse_name(text.split(), 0))}
    if not parsed:
        return names[0]
    usual = next(iter(parsed.values()))
    full = [
        text
        for text, name in parsed.items()
        if name.words[1:] and not text.isupper()
        if any(_is_part(word, name) for word in usual.words)
    ]
    full.sort(key=lambda text: (parsed[text].words[0] != usual.words[0], bool(parsed[text].title)))
    return [*full, *parsed][0]


def _is_part(word: str, name: Name) -> bool:
    """What stands before a first name is a title of some kind."""
    is_first = word == name.words[0] or is_nickname(word, name.words[0])
    return is_first or (
        word in name.words and (word not in first_names() or name.words[0] in first_names())
    )


def _bare_name(
    mention: Mention, label: str | None, document: TokenisedText, tokens: list[str]
) -> str:
    """A person's is without `my dear`, and any is without a relative clause."""
    span, head = (
        tokens[mention.start : mention.end + 1],
        (mention.head or mention.start) - mention.start,
    )
    if is_person(label) and not is_coordinated(span, head):
        first, stop = name_extent(span, head)
    else:
        first, stop = 0, before_clause(span, head)
    if document.text is None:
        return " ".join(span[first:stop])
    start, last = (document.token_starts[mention.start + place] for place in (first, stop - 1))
    return document.text[start : last + len(span[stop - 1])]


def _by_count(wordings: Iterable[str]) -> list[str]:
    """Those that differ only in case are one, in its commonest spelling. Ties go to the first."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for wording in wordings:
        spellings[wording.casefold()][wording] += 1
    ordered = sorted(spellings.values(), key=lambda counts: -counts.total())
    return [counts.most_common(1)[0][0] for counts in ordered]

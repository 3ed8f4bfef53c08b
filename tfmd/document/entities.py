"""What a document's chains say about each thing that it mentions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tfmd.document.mention import KINDS, NAME, NOMINAL, PRONOUN, Mention, Span, one_per_span
from tfmd.languages.english.names import before_clause, is_coordinated, name_bounds
from tfmd.languages.english.words import ENGLISH_LISTS, without_possessive
from tfmd.languages.tokenised import TokenisedText


@dataclass(frozen=True, slots=True)
class Entity:
    """A person or thing, with all its mentions.

    - `id` counts the document's entities from 0, in reading order.
    - `name` is its commonest name. If it has none, it is its commonest noun phrase, or else its
      commonest pronoun. `other_names` lists the rest of its names, the commonest first.
    - `label` is the type that most of its mentions have.
    - `mentions` is a list of `Mention`, in reading order.
    - `kinds` counts them by `name`, `nominal` and `pronoun`, as far as their kinds are known.
    - `pronouns` lists the pronouns that are used for it, in lower case, the commonest first.
    """

    id: int
    name: str
    other_names: list[str]
    label: str | None
    mentions: list[Mention] = field(repr=False)
    kinds: dict[str, int]
    pronouns: list[str]


def is_person(label: str | None) -> bool:
    return (label or "").lower() in ("person", "per")


def entities_of(
    document: TokenisedText, mentions: Iterable[Mention], numbers: Mapping[Span, int]
) -> list[Entity]:
    """`numbers` gives each span's entity."""
    members = defaultdict(list)
    for mention in one_per_span(mentions):
        members[numbers[mention.span]].append(mention)
    tokens = document.tokens
    entities = (_entity(number, own, document, tokens) for number, own in members.items())
    return sorted(entities, key=lambda entity: (-len(entity.mentions), entity.id))


def _entity(
    number: int, mentions: list[Mention], document: TokenisedText, tokens: list[str]
) -> Entity:
    labels = Counter(mention.label for mention in mentions if mention.label)
    label = labels.most_common(1)[0][0] if labels else None
    wordings: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for mention in mentions:
        words = mention.text.split()
        kind = mention.kind or (PRONOUN if ENGLISH_LISTS.is_pronoun(words) else NOMINAL)
        if kind == NAME:
            words = _bare_name(mention, label, document, tokens).split()
        wordings[kind].append(without_possessive(" ".join(words)))
    names, pronouns = _by_count(wordings[NAME]), _by_count(wordings[PRONOUN])
    kinds = Counter(mention.kind for mention in mentions)
    return Entity(
        number,
        (names or _by_count(wordings[NOMINAL]) or pronouns)[0],
        names[1:],
        label,
        mentions,
        {kind: kinds[kind] for kind in KINDS},
        [pronoun.lower() for pronoun in pronouns if " " not in pronoun],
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
        first, stop = name_bounds(span, head)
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

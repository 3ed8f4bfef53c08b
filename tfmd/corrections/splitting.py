"""Takes names out of an entity, with the pronouns and turns that belong to them."""

from bisect import bisect_right
from collections.abc import Collection, Iterable

from tfmd.corrections.draft import Draft, Turn
from tfmd.document import Span
from tfmd.languages.english.agreement import HE, SHE, YOU, I
from tfmd.languages.english.names import Name, parse_name

_TAG_TOKENS = 4  # from a speech to the `she` of `," said she`


def take_names(draft: Draft, names: Collection[Span], target: int) -> None:
    """`names` are of one entity. Every other mention goes where the name before it goes."""
    source = draft.entity[next(iter(names))]
    members, going = sorted(draft.members[source]), set(names)
    leads = [span for span in members if span in going or draft.is_name(span)]
    narrated = [span for span in leads if span[0] not in draft.turn_at]
    gender, other = _gender(draft, going), _gender(draft, set(leads) - going)

    def follows(token: int, among: list[Span]) -> bool:
        place = bisect_right(among, token, key=lambda span: span[0])
        return bool(place) and among[place - 1] in going

    for span in set(members).difference(leads):
        pronoun, is_spoken = draft.pronoun(span), span[0] in draft.turn_at
        if pronoun in (HE, SHE) and (pronoun == gender) != (pronoun == other) and gender and other:
            goes = pronoun == gender
        else:
            goes = pronoun not in (I, YOU) and follows(span[0], leads if is_spoken else narrated)
            goes = goes and not (pronoun in (HE, SHE) and gender and pronoun != gender)
        going |= {span} if goes else set()
    told = [span for span in members if span[0] not in draft.turn_at]
    for turn in draft.turns:
        is_given = turn.speeches[0].speaker_name
        if turn.speaker == source and not is_given and follows(turn.end + _TAG_TOKENS, told):
            turn.speaker = target
            going.update(spoken_pronouns(draft, turn, I, source))
        elif turn.addressee == source and follows(turn.end, leads):
            turn.addressee = target
            going.update(spoken_pronouns(draft, turn, YOU, source))
    draft.give(going, target)


def spoken_pronouns(draft: Draft, turn: Turn, pronoun: int, entity: int | None) -> list[Span]:
    """Those of that entity, since a speech within the turn has others. Without one, all."""
    tokens = (token for s in turn.speeches for token in range(s.start, s.end + 1))
    spans = [(n, n) for n in tokens if (n, n) in draft.entity and draft.pronoun((n, n)) == pronoun]
    return [span for span in spans if entity in (None, draft.entity[span])]


def tag_pronouns(draft: Draft, turn: Turn) -> list[Span]:
    """The `she` of `said she`, if it is the speaker's."""
    for speech in turn.speeches:
        for token in range(speech.end + 1, speech.end + _TAG_TOKENS):
            word = "".join(draft.tokens[token : token + 1])
            if word in ("he", "she") and token not in draft.turn_at:
                is_own = draft.entity.get((token, token), -1) == turn.speaker
                return [(token, token)] * is_own
    return []


def akin_names(draft: Draft, leaving: Span, staying: Iterable[Span]) -> list[Span]:
    """The entity's names that are more like `leaving`, as `Miss King` is like `Mary King`."""
    new, old = _parsed(draft, leaving), [_parsed(draft, span) for span in staying]
    names = filter(draft.is_name, draft.members[draft.entity[leaving]])
    return [
        span
        for span in names
        if _likeness(name := _parsed(draft, span), new)
        > max([0, *(_likeness(name, other) for other in old)])
    ]


def _likeness(one: Name | None, other: Name | None) -> int:
    if not one or not other or one.excludes(other):
        return 0
    shared = len(set(one.words) & set(other.words))
    return shared and shared + (bool(one.title) and one.title == other.title)


def _parsed(draft: Draft, span: Span) -> Name | None:
    return parse_name(draft.wordings[span][1].split() or ["?"], 0)


def _gender(draft: Draft, names: Iterable[Span]) -> int:
    """As far as their titles agree on one."""
    genders = {name.gender for span in names if (name := _parsed(draft, span))} - {0}
    return genders.pop() if len(genders) == 1 else 0

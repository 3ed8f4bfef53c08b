"""How sure it is that a pronoun means the name or phrase that its entity is known by.

A `link_score` says only that it belongs with most of its entity. A run of pronouns can be linked
rightly among themselves, and all to the wrong name.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from itertools import islice

from tfmd.document.entities import Entity
from tfmd.document.mention import NAME, PRONOUN, Mention, Span

_PER_RIVAL, _MOST_RIVALS = 0.85, 5


def link_score(mention: Mention) -> float:
    """An annotated link is sure."""
    return float(mention.score is None) if mention.link_score is None else mention.link_score


def certainties(
    mentions: Sequence[tuple[Mention, Entity]],
    pronouns: Mapping[Span, int],
    classes: Mapping[int, Counter[int]],
    spoken: Container[int],
) -> dict[Span, float]:
    """For each of `pronouns`, which gives their classes. `classes` counts those by entity.

    The score is the mean of its own and the weakest since its entity was last named. It falls for
    each rival: another entity with such pronouns that has been named or described since then.
    """
    named_at: dict[int, int] = {}
    weakest: dict[int, float] = {}
    recent: dict[object, dict[int, int]] = defaultdict(dict)
    found = {}
    for mention, entity in mentions:
        own, voice = link_score(mention), (mention.label, mention.start in spoken)
        weakest[entity.id] = min(own, weakest.get(entity.id, 1.0))
        if mention.span in pronouns:
            since, others = named_at.get(entity.id, -1), recent[voice, pronouns[mention.span]]
            latest = islice(reversed(others.items()), _MOST_RIVALS)
            rivals = sum(other != entity.id and at > since for other, at in latest)
            doubted = (own + weakest[entity.id]) / 2 * _PER_RIVAL**rivals
            found[mention.span] = 1.0 if own == 1 else round(doubted, 3)
        elif mention.kind != PRONOUN:
            for pronoun in classes.get(entity.id, ()):
                recent[voice, pronoun].pop(entity.id, None)
                recent[voice, pronoun][entity.id] = mention.start
            if mention.kind == NAME or not entity.is_named:
                named_at[entity.id], weakest[entity.id] = mention.start, 1.0
    return found

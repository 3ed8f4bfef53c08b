"""Makes `Ada and Tom` a mention where a `they` means it.

The corpora seldom mark such a phrase. So a detector leaves it out, and the network has learnt that
its `they` starts a new entity.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

from tfmd.document import Document, Mention, Span
from tfmd.document.mention import HEAD, KIND, LINK_SCORE, SINGLETON_PROBABILITY
from tfmd.languages.english.agreement import PRONOUN_CLASSES, THEY

_FARTHEST = 40  # tokens
_LINK_SCORE = 0.8  # an estimate, since gold does not say
_TYPES = frozenset(["person", "animal", "organization", "place"])
_SUBJECTS = frozenset(["i", "he", "she", "it", "we", "they", "this", "that"])


def with_groups(document: Document, counted: list[Mention]) -> Document:
    """Each is in the sentence of a `they` that has no antecedent, or in the sentence before.

    `counted` are the mentions that were linked. The unsure ones have no bearing on any other.
    """
    tokens, starts, clusters = document.tokens, document.sentence_starts, list(document.clusters)
    groups = sorted(_coordinations(counted, tokens), key=lambda group: group.end)
    ends, linked = [group.end for group in groups], document.linked_spans
    spans = {mention.span for mention in counted}
    added: dict[Span, tuple[Mention, list[Span]]] = {}
    for number, own in enumerate(clusters):
        is_they = (a == b and PRONOUN_CLASSES.get(tokens[a].lower()) == THEY for a, b in own)
        if not all(is_they) or own[0] not in spans:
            continue
        first = own[0][0]
        reach = max(first - _FARTHEST, starts[max(0, bisect_right(starts, first) - 2)])
        near = groups[bisect_left(ends, reach) : bisect_left(ends, first)]
        if near and near[-1].span not in linked:
            # After a pause, the network's chain of such pronouns has often gone over to others.
            pauses = (n for n in range(1, len(own)) if own[n][0] - own[n - 1][0] > _FARTHEST)
            stop = next(pauses, len(own))
            added.setdefault(near[-1].span, (near[-1], []))[1].extend(own[:stop])
            clusters[number] = own[stop:]
    if not added:
        return document
    kept = [own for own in clusters if own and own[0] not in added]
    kept += [sorted([span, *members]) for span, (_, members) in added.items()]
    new = added.keys() - spans
    located = document.with_mentions(added[span][0] for span in new).mentions
    others = (mention for mention in document.mentions if mention.span not in new)
    mentions = sorted([*others, *located], key=lambda mention: mention.span)
    joined = {span for group, (_, members) in added.items() for span in (group, *members)}
    for mention in (mention for mention in mentions if mention.span in joined):
        mention.extra[LINK_SCORE] = min(_LINK_SCORE, mention.link_score or 1)
    alone = {own[0] for own in kept if len(own) == 1}
    for mention in (mention for mention in mentions if mention.span in alone):
        mention.extra.pop(LINK_SCORE, None)
    return replace(document, mentions=mentions, clusters=sorted(kept))


def _coordinations(mentions: list[Mention], tokens: list[str]) -> Iterator[Mention]:
    """Of the widest mentions on each side of an `and`, if they are a detector's and of one type."""
    ending: dict[int, Mention] = {}
    starting: dict[int, Mention] = {}
    for mention in mentions:  # they are ordered by their spans
        ending.setdefault(mention.end, mention)
        starting[mention.start] = mention
    for place in (place for place, token in enumerate(tokens) if token == "and"):
        has_comma = tokens[place - 1] == ","
        first, last = ending.get(place - 1 - has_comma), starting.get(place + 1)
        if not (first and last and first.label == last.label) or last.text.lower() in _SUBJECTS:
            continue
        if last.score is None or last.label not in _TYPES:
            continue
        parts = [first, last]
        while tokens[parts[0].start - 1] == "," and (earlier := ending.get(parts[0].start - 2)):
            if earlier.label != last.label:
                break
            parts.insert(0, earlier)
        if not has_comma or len(parts) > 2:  # else the comma ends a clause
            extra = {key: value for key, value in parts[0].extra.items() if key in (HEAD, KIND)}
            if last.singleton_probability is not None:
                extra[SINGLETON_PROBABILITY] = 0.0
            score = min(part.score or 0 for part in parts)
            yield Mention(parts[0].start, last.end, "", score, last.label, extra=extra)

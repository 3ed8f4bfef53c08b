"""Mentions as the brackets of CoNLL and CorefUD."""

from collections import defaultdict
from collections.abc import Callable
from itertools import count

from tfmd.document import Document, Mention
from tfmd.document.mention import one_per_span
from tfmd.formats.sink import Sink


def bracketed(document: Document, mentions: list[Mention], sink: Sink) -> list[tuple[Mention, int]]:
    """Give each span an entity. Brackets of one entity cannot cross, so such a link is cut."""
    numbers = sink.entity_numbers(document)
    spare = count(max(numbers.values(), default=-1) + 1)
    open_ends: dict[int, list[int]] = defaultdict(list)
    numbered = []
    for mention in one_per_span(mentions):
        ends = open_ends[numbers[mention.span]]
        while ends and ends[-1] < mention.start:
            ends.pop()
        if ends and ends[-1] < mention.end:
            sink.lost["links between mentions that cross"] += 1
            numbered.append((mention, next(spare)))
        else:
            ends.append(mention.end)
            numbered.append((mention, numbers[mention.span]))
    return numbered


def brackets(
    numbered: list[tuple[Mention, int]],
    name: Callable[[int], str] = str,
    details: Callable[[Mention], str] = lambda _: "",
) -> dict[int, list[str]]:
    """Return each token's brackets, in the order that CorefUD prescribes."""
    opening: dict[int, list[str]] = defaultdict(list)
    closing: dict[int, list[str]] = defaultdict(list)
    whole: dict[int, list[str]] = defaultdict(list)
    for mention, number in numbered:
        start = f"({name(number)}{details(mention)}"
        if mention.start == mention.end:
            whole[mention.start].append(f"{start})")
        else:
            opening[mention.start].append(start)
            closing[mention.end].insert(0, f"{name(number)})")
    return {
        t: closing[t] + opening[t] + whole[t] if opening[t] else whole[t] + closing[t]
        for t in {*opening, *closing, *whole}
    }

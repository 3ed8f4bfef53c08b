"""Who speaks to whom in a document, and who is named with whom."""

import logging
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import combinations, count

from tfmd.document.document import Document
from tfmd.document.entities import Entity, is_person
from tfmd.document.mention import NAME, NOMINAL, PRONOUN, Mention, Span
from tfmd.document.turns import turns_of
from tfmd.languages.english.phrases import is_coordinated
from tfmd.limits import MAX_NAMED_TOGETHER

log = logging.getLogger(__name__)

SPEAKS_TO, NAMED_WITH = EDGE_KINDS = "speaks_to", "named_with"
_SPEECHES_WITHOUT_A_NAME = 5  # from which `the stranger` is a character


@dataclass(frozen=True, slots=True)
class Node:
    """Someone in a network.

    `id` is the entity's. A transcript's speaker whom nothing mentions has no `entity`, and an `id`
    after those of the entities.
    """

    id: int
    name: str
    entity: Entity | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a document, by its first and last token, and by characters if it has a text."""

    start: int
    end: int
    start_char: int | None
    end_char: int | None


@dataclass(frozen=True, slots=True)
class Edge:
    """A tie between two `Node`s, whose `weight` counts its `passages`.

    If `kind` is `speaks_to`, each passage is a turn in which `source` speaks to `target`. If it is
    `named_with`, each is a sentence that names both, and the edge has no direction.
    """

    kind: str
    source: Node
    target: Node
    passages: list[Passage] = field(repr=False)

    @property
    def weight(self) -> int:
        return len(self.passages)


@dataclass(frozen=True)
class Network:
    """`nodes` has the most mentioned first, and `edges` the heaviest."""

    nodes: list[Node]
    edges: list[Edge]


def network_of(
    document: Document, types: Collection[str] | None = None, min_mentions: int = 1
) -> Network:
    """Return the `Network` of a document that has chains.

    Its nodes are the narrator, the persons with a name, and those without one who speak often.
    `types` takes the named entities of those types in place of the persons. `min_mentions` leaves
    out the entities with fewer. Whoever has no edge is left out too.
    """
    tokens, numbers, voices = document.tokens, document.entity_numbers(), document.voices
    entities = document.entities if document.has_own_chains else []
    narrator = numbers.get(voices.narrator) if voices and voices.narrator else None
    nodes = {
        e.id: Node(e.id, e.name, e)
        for e in entities
        if len(e.mentions) >= min_mentions
        if (e.label in types if types else e.speeches or is_person(e.label) or not e.label)
        if e.id == narrator or _is_character(e, tokens)
    }
    ties: dict[tuple[str, int, int], list[Span]] = defaultdict(list)
    first_free = max((entity.id for entity in entities), default=-1) + 1
    for source, target, span in _spoken(document, numbers, nodes, first_free):
        ties[SPEAKS_TO, source, target].append(span)
    for source, target, span in _named(document, nodes, narrator):
        ties[NAMED_WITH, source, target].append(span)
    edges = [
        Edge(kind, nodes[a], nodes[b], [_passage(document, tokens, *span) for span in spans])
        for (kind, a, b), spans in ties.items()
    ]
    tied = {number for _, *pair in ties for number in pair}
    edges.sort(key=lambda edge: -edge.weight)
    return Network([node for node in nodes.values() if node.id in tied], edges)


def _is_character(entity: Entity, tokens: list[str]) -> bool:
    if not entity.is_named:
        return entity.speeches >= _SPEECHES_WITHOUT_A_NAME and entity.kinds[NOMINAL] > 0
    names = [mention for mention in entity.mentions if mention.kind == NAME]
    pairs = sum(
        is_coordinated(tokens[m.start : m.end + 1], (m.head or m.start) - m.start) for m in names
    )
    return not is_person(entity.label) or 2 * pairs <= len(names)  # `Ada and Tom` have their own


def _spoken(
    document: Document, numbers: dict[Span, int], nodes: dict[int, Node], first_free: int
) -> Iterator[tuple[int, int, Span]]:
    """Adds the speakers who have no entity to `nodes`."""
    speeches = document.voices.speeches if document.voices and document.has_own_chains else []
    unmentioned: dict[str, int] = defaultdict(count(first_free).__next__)
    for turn in turns_of(document, speeches):
        first, last = speeches[turn[0]], speeches[turn[-1]]
        source, target = (numbers.get(s, -1) if s else -1 for s in (first.speaker, first.addressee))
        if source < 0 and first.speaker_name:
            source = unmentioned[first.speaker_name]
            nodes.setdefault(source, Node(source, first.speaker_name, None))
        if source != target and source in nodes and target in nodes:
            yield source, target, (first.start, last.end)


def _named(
    document: Document, nodes: dict[int, Node], narrator: int | None
) -> Iterator[tuple[int, int, Span]]:
    starts = [*document.sentence_starts, document.token_count]
    present: dict[int, set[int]] = defaultdict(set)
    for node in nodes.values():
        for mention in _naming(node.entity, node.id == narrator) if node.entity else []:
            present[bisect_right(starts, mention.start) - 1].add(node.id)
    for sentence, ids in sorted(present.items()):
        if len(ids) > MAX_NAMED_TOGETHER:
            log.warning(
                "sentence %d of '%s' names more than %d, so it is taken for a list and ties nobody",
                *(sentence, document.doc_key, MAX_NAMED_TOGETHER),
            )
            continue
        for source, target in combinations(sorted(ids), 2):
            yield source, target, (starts[sentence], starts[sentence + 1] - 1)


def _naming(entity: Entity, is_narrator: bool) -> list[Mention]:
    """Pronouns are linked wrongly too often to count, but they are all that a narrator has."""
    if is_narrator:
        return entity.mentions
    names = [mention for mention in entity.mentions if mention.kind == NAME]
    return names or [mention for mention in entity.mentions if mention.kind != PRONOUN]


def _passage(document: Document, tokens: list[str], start: int, end: int) -> Passage:
    if document.text is None:
        return Passage(start, end, None, None)
    starts = document.token_starts
    return Passage(start, end, starts[start], starts[end] + len(tokens[end]))

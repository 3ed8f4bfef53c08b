"""What the linker is to learn about predicted mentions, from a corpus's own chains."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfmd.document import Document, Span
from tfmd.features.batching import from_step
from tfmd.languages.english.agreement import HE, THEY, WE
from tfmd.linker.links.candidates import find_candidates
from tfmd.linker.links.features import link_inputs
from tfmd.linker.links.table import MentionTable
from tfmd.linker.settings import LinkerDescription
from tfmd.linker.tokens import Integers
from tfmd.models.folder import Arrays

_COVERED_SHARE = 0.5
_BLIND_SHARE = 0.2


def covered_types(pairs: Sequence[tuple[Document, Document]]) -> set[str | None] | None:
    """The detector's types that a corpus marks, by how many of each it has; None for all.

    A corpus without singletons says of every mention that it lacks that it is in no chain.
    """
    found: Counter[str | None] = Counter()
    marked: Counter[str | None] = Counter()
    for gold, predicted in pairs:
        spans = {mention.span for mention in gold.mentions}
        found.update(mention.label for mention in predicted.mentions)
        marked.update(mention.label for mention in predicted.mentions if mention.span in spans)
    covered = {label for label in found if marked[label] >= _COVERED_SHARE * found[label]}
    has_singletons = any(
        m.span not in s for g, _ in pairs for s in [g.linked_spans] for m in g.mentions
    )
    return covered if has_singletons and covered and covered != set(found) else None


@dataclass(frozen=True)
class Example:
    table: MentionTable
    candidates: Integers
    entities: Integers
    """Each mention's number in gold. One that gold lacks has a number of its own."""
    pronouns: Integers
    """Which of he, she, it and they gold uses for it, or -1."""
    taught: Integers
    """The mentions about which gold says something."""


def make_example(
    table: MentionTable,
    gold: Document,
    gold_heads: dict[Span, int],
    covered: set[str | None] | None,
    description: LinkerDescription,
) -> Example:
    """A mention with the wrong edges stands for a missed one that has its head."""
    entity_of = {span: number for number, cluster in enumerate(gold.clusters) for span in cluster}
    found = {mention.span for mention in table.mentions}
    missed = {head: s for s, head in gold_heads.items() if s not in found and s in entity_of}
    entities, taught = [], []
    for index, mention in enumerate(table.mentions):
        span = mention.span if mention.span in entity_of else missed.pop(mention.head or 0, None)
        entities.append(entity_of[span] if span else len(gold.clusters) + index)
        if span or covered is None or mention.label in covered:
            taught.append(index)
    used: dict[int, Counter[int]] = defaultdict(Counter)
    for entity, pronoun in zip(entities, table.pronoun.tolist(), strict=True):
        if HE <= pronoun <= THEY or pronoun == WE:
            used[entity][min(pronoun, THEY) - HE] += 1
    pronouns = [used[e].most_common(1)[0][0] if e in used else -1 for e in entities]
    columns = (np.array(column, np.int32) for column in (entities, pronouns, taught))
    return Example(table, find_candidates(table, description.settings), *columns)


class LinkBatches:
    """Each is a run of one document's mentions, in a new order each epoch."""

    def __init__(self, examples: list[Example], description: LinkerDescription) -> None:
        self._description, size = description, description.settings.batch_mentions
        self._runs = [
            (example, rows)
            for example in examples
            if len(example.taught)
            for rows in np.array_split(example.taught, max(1, round(len(example.taught) / size)))
        ]
        self.per_epoch = len(self._runs)

    def starting_at(self, step: int) -> Iterator[Arrays]:
        return (self._batch(*item) for item in from_step(self._epoch, self.per_epoch, step))

    def _epoch(self, number: int) -> list[tuple[int, bool]]:
        rng = np.random.default_rng([self._description.settings.seed, number])
        blind = rng.random(self.per_epoch) < _BLIND_SHARE
        return list(zip(rng.permutation(self.per_epoch).tolist(), blind.tolist(), strict=True))

    def _batch(self, run: int, blind: bool) -> Arrays:
        example, rows = self._runs[run]
        candidates, entities, table = example.candidates[rows], example.entities, example.table
        inputs = link_inputs(table, rows, candidates, len(self._description.words), blind)
        return inputs | {
            "right": inputs["real"] & (entities[candidates] == entities[rows, None]),
            "pronouns": example.pronouns[rows],
            "lengths": table.spans[rows, 1] - table.spans[rows, 0] + 1,
        }

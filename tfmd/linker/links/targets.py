"""What the linker is to learn about predicted mentions, from a corpus or a teacher."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.links.taught import MOST_CHOICES, TaughtLinks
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
    """Each mention's number in gold. One that gold lacks has a number of its own, below 0."""
    choices: Integers
    """`[mentions, MOST_CHOICES]`: the entities that each may mean. No mention is of entity 0."""
    shares: NDArray[np.float32]
    """Of each choice."""
    pronouns: Integers
    """Which of he, she, it and they gold uses for it, or -1."""
    taught: Integers
    """The mentions about which gold says something."""
    is_partial: bool
    """Whether it says nothing about the others, not even as candidates."""


def make_example(
    table: MentionTable,
    links: TaughtLinks,
    gold_heads: dict[Span, int],
    covered: set[str | None] | None,
    description: LinkerDescription,
) -> Example:
    """A mention with the wrong edges stands for a missed one that has its head.

    Gold has all the mentions of the `covered` types, so a partial corpus covers none.
    """
    entries = defaultdict(list)
    for start, end, *entry in links.tolist():
        entries[start, end].append(entry)
    found = {mention.span for mention in table.mentions}
    missed = {head: s for s, head in gold_heads.items() if s not in found and s in entries}
    entities, taught = -1 - np.arange(len(table), dtype=np.int32), []
    choices = np.zeros((len(table), MOST_CHOICES), np.int32)
    shares = np.zeros(choices.shape, np.float32)
    shares[:, 0] = 1
    for index, mention in enumerate(table.mentions):
        span = mention.span if mention.span in entries else missed.pop(mention.head or 0, None)
        for place, (entity, choice, percent) in enumerate(entries[span] if span else ()):
            entities[index] = entity
            choices[index, place], shares[index, place] = choice, percent / 100
        if span or covered is None or mention.label in covered:
            taught.append(index)
    used: dict[int, Counter[int]] = defaultdict(Counter)
    for entity, pronoun in zip(entities.tolist(), table.pronoun.tolist(), strict=True):
        if HE <= pronoun <= THEY or pronoun == WE:
            used[entity][min(pronoun, THEY) - HE] += 1
    pronouns = [used[e].most_common(1)[0][0] if e in used else -1 for e in entities.tolist()]
    return Example(
        table,
        find_candidates(table, description.settings),
        entities,
        choices,
        shares,
        np.array(pronouns, np.int32),
        np.array(taught, np.int32),
        covered == set(),
    )


class LinkBatches:
    """Each has a run of one document's mentions, and a share of the partial corpora's few."""

    def __init__(self, examples: list[Example], description: LinkerDescription) -> None:
        self._description, size = description, description.settings.batch_mentions
        self._runs = [
            (example, rows)
            for example in examples
            if len(example.taught)
            for rows in np.array_split(example.taught, max(1, round(len(example.taught) / size)))
        ]
        self.per_epoch = sum(not example.is_partial for example, _ in self._runs)

    def starting_at(self, step: int) -> Iterator[Arrays]:
        for runs, blind in from_step(self._epoch, self.per_epoch, step):
            yield _together([self._arrays(run, blind) for run in runs])

    def _epoch(self, number: int) -> list[tuple[list[int], bool]]:
        rng = np.random.default_rng([self._description.settings.seed, number])
        blind = (rng.random(self.per_epoch) < _BLIND_SHARE).tolist()
        order = rng.permutation(len(self._runs)).tolist()
        order.sort(key=lambda run: self._runs[run][0].is_partial)
        return [(order[batch :: self.per_epoch], blind[batch]) for batch in range(self.per_epoch)]

    def _arrays(self, run: int, blind: bool) -> Arrays:
        example, rows = self._runs[run]
        candidates, table = example.candidates[rows], example.table
        inputs = link_inputs(table, rows, candidates, len(self._description.words), blind)
        entities = example.entities[candidates]
        if example.is_partial:
            inputs = _only_among(inputs, entities > 0)
        right = entities[:, None] == example.choices[rows, :, None]  # [rows, choices, candidates]
        return inputs | {
            "right": inputs["real"][:, None] & right,
            "shares": example.shares[rows],
            "pronouns": example.pronouns[rows],
            "lengths": table.spans[rows, 1] - table.spans[rows, 0] + 1,
        }


def _only_among(inputs: Arrays, is_known: NDArray[np.bool_]) -> Arrays:
    """The other candidates have had their effect on the codes, and are not read."""
    real, own = inputs["real"] & is_known, inputs["anaphors"][:, None]
    pairs = np.column_stack([own, np.where(real, inputs["candidates"], own)])
    read, places = np.unique(pairs, return_inverse=True)
    places = places.reshape(pairs.shape).astype(np.int32)
    kept = {name: inputs[name][read] for name in ("vectors", "codes")}
    return inputs | kept | {"real": real, "anaphors": places[:, 0], "candidates": places[:, 1:]}


def _together(parts: list[Arrays]) -> Arrays:
    read = 0
    for part in parts:
        part["anaphors"], part["candidates"] = part["anaphors"] + read, part["candidates"] + read
        read += len(part["vectors"])
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

"""Which of a turn's candidates are the corpus's speaker and addressee."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document, Mention, Span
from tfmd.document.mention import NAME
from tfmd.linker.speakers.candidates import evidence_rows
from tfmd.linker.speakers.features import Evidence, gather_evidence
from tfmd.linker.speakers.ranker import ROLES
from tfmd.linker.tokens import Integers
from tfmd.linker.voices.scene import NOBODY, Scene
from tfmd.linker.voices.turns import NO_ROW

_EXCERPT_EVERY = 8  # turns
_LEADING_TOKENS = (0, 0, 30, 100)


@dataclass(frozen=True)
class Example:
    evidence: Evidence
    right: NDArray[np.bool_]
    """`[turns, 1 + candidates, roles]`, with nobody first. Where it is not known, all are right."""
    lengths: NDArray[np.int32]

    @property
    def is_known(self) -> NDArray[np.bool_]:
        return np.asarray(~self.right.all(axis=1))


def make_examples(scene: Scene, gold: Document, most: int) -> Iterator[Example]:
    """The whole document, and then short excerpts, since many texts hold only a few turns."""
    cluster_of = {span: n for n, cluster in enumerate(gold.clusters) for span in cluster}
    characters = np.append(_characters(scene, gold, cluster_of), NOBODY)
    usable, starts = evidence_rows(scene), scene.table.spans[:, 0]
    yield _example(scene, gather_evidence(scene, most), gold, cluster_of, characters)
    rng = np.random.default_rng(len(scene.turns))
    for first in range(0, len(scene.turns), _EXCERPT_EVERY):
        turns = scene.turns[first : first + rng.integers(1, _EXCERPT_EVERY)]
        start = turns[0].pieces[0].lead_start - rng.choice(_LEADING_TOKENS)
        within = usable & (start <= starts) & (starts < turns[-1].pieces[-1].tag_stop)
        part = replace(scene, turns=turns)
        yield _example(part, gather_evidence(part, most, within), gold, cluster_of, characters)


def _example(
    scene: Scene,
    evidence: Evidence,
    gold: Document,
    cluster_of: dict[Span, int],
    character_of: Integers,
) -> Example:
    characters, most = character_of[evidence.candidates], evidence.candidates.shape[1]
    speeches = gold.voices.speeches if gold.voices else []
    right = np.ones((len(scene.turns), 1 + most, ROLES), bool)
    for index, turn in enumerate(scene.turns):
        middle = (turn.pieces[0].start + turn.pieces[0].stop - 1) // 2
        at = bisect_right(speeches, middle, key=attrgetter("start")) - 1
        if at < 0 or speeches[at].end < middle:
            continue
        for role, span in enumerate((speeches[at].speaker, speeches[at].addressee)):
            is_it = characters[index] == cluster_of.get(span or (-1, -1), NOBODY - 1)
            if role == 0 and not is_it.any() and turn.tag.verb and turn.tag.subject != NO_ROW:
                tagged = scene.entity[turn.tag.subject]  # such as `the cook`
                is_it = (evidence.candidates[index] == tagged) & (characters[index] == NOBODY)
            if span or is_it.any():
                right[index, :, role] = [not is_it.any(), *is_it]
    return Example(evidence, right, np.array([t.stop - t.start for t in scene.turns], np.int32))


def _characters(scene: Scene, gold: Document, cluster_of: dict[Span, int]) -> list[int]:
    """Each entity's gold cluster: by its names, or if that has none, by its other mentions."""
    by_token: dict[int, Mention] = {}
    for mention in sorted(gold.mentions, key=lambda m: m.start - m.end):  # the shortest stays
        by_token |= dict.fromkeys(range(mention.start, mention.end + 1), mention)
    named = {cluster_of.get(m.span) for m in gold.mentions if m.kind == NAME}
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for row in np.flatnonzero(evidence_rows(scene)).tolist():
        marked, entity = by_token.get(int(scene.table.head[row])), int(scene.entity[row])
        if marked and (cluster := cluster_of.get(marked.span)) is not None:
            is_telling = marked.kind == NAME or cluster not in named or entity == scene.narrator
            votes[entity][cluster] += 100 if marked.kind == NAME else is_telling
    best = (
        max(+votes[e], key=votes[e].__getitem__, default=NOBODY) for e in range(len(scene.is_named))
    )
    return list(best)

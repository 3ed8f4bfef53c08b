"""How likely each mention is to belong to its entity: a logistic regression over its links."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document, Span
from tfmd.document.mention import KINDS, LINK_SCORE
from tfmd.errors import TfmdError
from tfmd.languages.english.agreement import HE, IT, SHE, THEY, WE, YOU, I
from tfmd.linker.links.table import Links, MentionTable
from tfmd.metrics.calibration import fit_logistic
from tfmd.models.folder import read_arrays, write_arrays

LINK_SCORES = "link_scores.safetensors"
_NEGLIGIBLE = 0.02
_PENALTY = 5.0
Array = NDArray[Any]


@dataclass(frozen=True)
class LinkScores:
    weights: Array

    @classmethod
    def fit(cls, linked: Iterable[tuple[Document, Document, MentionTable, Links]]) -> "LinkScores":
        """Each item is the gold, the prediction on the types that it marks, and how that came."""
        rows, verdicts = [], []
        for gold, predicted, table, links in linked:
            is_right, evidence = right_links(gold, predicted), _evidence(predicted, table, links)
            judged = [row for row, m in enumerate(table.mentions) if m.span in is_right]
            rows.append(evidence[judged])
            verdicts += [is_right[table.mentions[row].span] for row in judged]
        return cls(fit_logistic(np.concatenate(rows), np.array(verdicts, bool), _PENALTY))

    @classmethod
    def read(cls, folder: Path) -> "LinkScores":
        arrays = read_arrays(folder / LINK_SCORES)
        if arrays.keys() != {"weights"}:
            raise TfmdError(f"{folder / LINK_SCORES}: is damaged; copy the model again")
        return cls(arrays["weights"])

    def write(self, folder: Path) -> None:
        write_arrays(folder / LINK_SCORES, {"weights": self.weights}, {})

    def give(self, document: Document, table: MentionTable, links: Links) -> None:
        """A mention that is alone in its entity has no link, and so no score."""
        logits = _evidence(document, table, links) @ self.weights.astype(np.float32)
        scores = np.exp(-np.logaddexp(0, -logits.astype(float))).round(3).tolist()
        by_span = dict(zip((mention.span for mention in table.mentions), scores, strict=True))
        linked = document.linked_spans
        for mention in document.mentions:
            mention.extra.pop(LINK_SCORE, None)
            if mention.span in linked:
                mention.extra[LINK_SCORE] = by_span[mention.span]


def right_links(gold: Document, predicted: Document) -> dict[Span, bool]:
    """Whether each linked mention's gold entity is the commonest among its entity's others.

    A mention that gold lacks is wrong, and of two entities that are equally common each will do.
    """
    entity_of = {span: number for number, cluster in enumerate(gold.clusters) for span in cluster}
    verdicts = {}
    for chain in predicted.chains:
        counts = Counter(entity_of[span] for span in chain if span in entity_of)
        for span in chain:
            own = entity_of.get(span, -1)
            rival = next((count for e, count in counts.most_common(2) if e != own), 0)
            verdicts[span] = counts[own] - 1 >= max(1, rival)
    return verdicts


def _evidence(document: Document, table: MentionTable, links: Links) -> Array:
    """`[mentions, weights]`. Stored linkers depend on the order of these columns."""
    numbers = {span: number for number, own in enumerate(document.clusters) for span in own}
    entity = np.array([numbers.get(m.span, len(document.clusters)) for m in table.mentions], int)
    within = links.probabilities * (entity[links.antecedents] == entity[:, None])
    backward, forward = within.sum(axis=1), np.zeros(len(table))
    np.maximum.at(forward, links.antecedents[within > _NEGLIGIBLE], within[within > _NEGLIGIBLE])
    best, others = np.maximum(backward, forward), np.bincount(entity)[entity] - 1

    def share_alike(values: Array) -> Array:
        _, pair, counts = np.unique(
            entity * (1 + values.max(initial=0)) + values, return_inverse=True, return_counts=True
        )
        return np.asarray((counts[pair] - 1) / np.maximum(others, 1))

    def of_the_others(values: Array) -> Array:
        return np.asarray((np.bincount(entity, values)[entity] - values) / np.maximum(others, 1))

    is_name, is_pronoun = table.kind == 0, table.pronoun > 0
    is_person, is_voiced = np.isin(table.pronoun, (HE, SHE)), np.isin(table.pronoun, (I, YOU))
    is_spoken = is_voiced & table.is_quoted
    wording, stem = share_alike(table.wording), share_alike(table.stem)
    path = _along_paths(links, within, is_name & (wording > 0))
    found = np.array([mention.score or 1.0 for mention in table.mentions]).clip(0.01, 0.99)
    is_sure = np.log(found / (1 - found))
    continuous = [
        *(backward, forward, best, best**4, path, path**2, is_sure),
        *(wording, stem, wording > 0, stem > 0, share_alike(table.label)),
        *(np.log1p(others.clip(0, 100)), others == 1, is_sure * (others > 1)),
        *map(of_the_others, (best, path, is_sure, wording, stem, is_name, is_pronoun)),
        of_the_others(is_sure) * (others < 3),
    ]
    columns = [
        *continuous,
        *(column * is_pronoun for column in continuous),
        *(table.kind == kind for kind in range(len(KINDS))),
        *(table.pronoun == pronoun for pronoun in (I, WE, YOU, IT, THEY)),
        *(is_person, is_person * path, is_person * backward, table.is_quoted, is_spoken),
        np.log1p(table.spans[:, 1] - table.spans[:, 0]),
        table.depth > 0,
        is_spoken * _speaker_scores(document, table),
        is_name * wording,
        (np.bincount(entity, is_name) > 0)[entity],
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def _along_paths(links: Links, within: Array, is_anchor: Array) -> Array:
    """The probability that links lead from each mention to its entity's start, or to its name."""
    rows, places = np.nonzero(within > _NEGLIGIBLE)
    reached = np.where(is_anchor | ~(within > _NEGLIGIBLE).any(axis=1), 1.0, 0.0).tolist()
    steps = rows.tolist(), links.antecedents[rows, places].tolist(), within[rows, places].tolist()
    for row, antecedent, probability in zip(*steps, strict=True):
        reached[row] = min(1.0, reached[row] + probability * reached[antecedent])
    return np.array(reached)


def _speaker_scores(document: Document, table: MentionTable) -> Array:
    by_token = np.zeros(len(table.text), np.float32)
    for speech in document.voices.speeches if document.voices else ():
        by_token[speech.start : speech.end + 1] = speech.score or 0
    return by_token[table.spans[:, 0]]

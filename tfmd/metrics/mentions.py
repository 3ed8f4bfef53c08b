"""Recall, precision and F1 over exact spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfmd.document import Document

Pair = tuple[Document, Document]
"""The gold and the predicted version of one document."""
Item = tuple[int, int, str | None]


@dataclass(frozen=True)
class Counts:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct
        )

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.correct else 0.0

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.correct else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def as_dict(self) -> dict[str, float]:
        keys = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {key: getattr(self, key) for key in keys}


def items(document: Document, labelled: bool) -> set[Item]:
    """A span with two labels is one mention, but two entities where labels are scored."""
    return {(m.start, m.end, m.label if labelled else None) for m in document.mentions}


def count_mentions(pairs: Iterable[Pair], labelled: bool = False) -> Counts:
    return sum((_count(items(g, labelled), items(p, labelled)) for g, p in pairs), Counts())


def count_by_label(pairs: Sequence[Pair]) -> dict[str, Counts]:
    labels = sorted({label for pair in pairs for document in pair for label in document.labels})
    totals = dict.fromkeys(labels, Counts())
    for pair in pairs:
        sides = [items(document, labelled=True) for document in pair]
        for label in labels:
            totals[label] += _count(*({item for item in s if item[2] == label} for s in sides))
    return totals


def _count(gold: set[Item], predicted: set[Item]) -> Counts:
    return Counts(len(gold), len(predicted), len(gold & predicted))

"""How well singletons are told from coreferential mentions (Haagsma 2016, Table 1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.languages.lists import lists_of
from tfmd.metrics.mentions import Counts, Pair
from tfmd.settings.language_codes import ENGLISH

HIGH_PRECISION = 0.9


@dataclass(frozen=True)
class Decisions:
    mentions: int
    right: int
    singletons: Counts

    @classmethod
    def count(cls, gold: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> "Decisions":
        counts = Counts(*(int(m.sum()) for m in (gold, predicted, gold & predicted)))
        return cls(len(gold), int((gold == predicted).sum()), counts)

    @property
    def accuracy(self) -> float:
        return self.right / self.mentions if self.right else 0.0

    def as_dict(self) -> dict[str, float]:
        return {"accuracy": self.accuracy, "mentions": self.mentions, **self.singletons.as_dict()}


@dataclass(frozen=True)
class Judged:
    """Predicted mentions, each span once. One that is in no gold chain is a singleton."""

    singleton: NDArray[np.bool_]
    probability: NDArray[np.float64]
    pronoun: NDArray[np.bool_]

    @classmethod
    def of(cls, pairs: Sequence[Pair], language: str = ENGLISH) -> "Judged":
        rows = []
        for gold, predicted in pairs:
            linked, tokens = gold.linked_spans, predicted.tokens
            for (start, end), mention in sorted({m.span: m for m in predicted.mentions}.items()):
                pronoun = lists_of(language).is_pronoun(tokens[start : end + 1])
                rows.append((mention.span not in linked, mention.singleton_probability, pronoun))
        singleton, probability, pronouns = np.array(rows, float).reshape(-1, 3).T
        return cls(singleton > 0, probability, pronouns > 0)

    def decisions(self, threshold: float, among: Any = slice(None)) -> Decisions:
        return Decisions.count(self.singleton[among], self.probability[among] >= threshold)

    @property
    def baseline(self) -> Decisions:
        """Pronouns are coreferential, and all else is a singleton."""
        return Decisions.count(self.singleton, ~self.pronoun)

    def curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """Every distinct threshold, falling, with its precision and recall."""
        order = np.argsort(-self.probability)
        thresholds, correct = self.probability[order], np.cumsum(self.singleton[order])
        last = np.flatnonzero(np.diff(thresholds, append=-1))
        return thresholds[last], correct[last] / (last + 1), correct[last] / correct.max(initial=1)

    def at_precision(self, wanted: float = HIGH_PRECISION) -> dict[str, float] | None:
        """The lowest threshold that gives that precision on these very mentions, if any does."""
        thresholds, precisions, _ = self.curve()
        reaching = thresholds[precisions >= wanted].tolist()
        if not reaching:
            return None
        return {"threshold": reaching[-1], **self.decisions(reaching[-1]).as_dict()}


def require_probabilities(documents: Sequence[Document], name: str) -> None:
    for document in documents:
        for mention in document.mentions:
            if mention.singleton_probability is None:
                raise TfmdError(
                    f"{name}: '{mention.text[:40]}' in '{document.doc_key}' has no "
                    "singleton_probability from 0 to 1; predict with --singletons, to jsonlines"
                )


def singleton_report(judged: Judged, threshold: float) -> dict[str, Any]:
    share = float(judged.singleton.mean()) if len(judged.singleton) else 0.0
    return {
        **judged.decisions(threshold).as_dict(),
        "threshold": threshold,
        "baseline": judged.baseline.as_dict(),
        "majority": max(share, 1 - share),
        "high_precision": judged.at_precision(),
    }

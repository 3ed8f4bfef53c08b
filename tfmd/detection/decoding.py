"""From span scores to mentions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.settings import MODES, DetectionSettings
from tfmd.document import Document, Mention
from tfmd.errors import TfmdError, suggest

BALANCE_RATIO = 0.2


@dataclass(frozen=True)
class Candidates:
    """The scored spans of one document; each array is `[spans]`."""

    token_count: int
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    logits: NDArray[np.float32]
    """The log-odds that the span is a mention."""
    labels: NDArray[np.int32]
    """The likeliest label, counted from 0."""
    token_vectors: Sequence[NDArray[np.float16]] = ()
    """A `[tokens, size]` for each projection that was asked for."""
    label_scores: NDArray[np.float32] | None = None
    """`[spans, labels]`, if they were asked for. A model without labels has one."""

    @classmethod
    def join(
        cls, parts: Sequence["Candidates"], token_vectors: Sequence[NDArray[np.float16]]
    ) -> "Candidates":
        """The candidates of a document that is these parts, one after another."""
        offsets = list(accumulate((part.token_count for part in parts), initial=0))
        placed = list(zip(parts, offsets, strict=False))
        return cls(
            offsets[-1],
            np.concatenate([part.starts + offset for part, offset in placed]),
            np.concatenate([part.ends + offset for part, offset in placed]),
            np.concatenate([part.logits for part in parts]),
            np.concatenate([part.labels for part in parts]),
            token_vectors,
        )

    def without_crossed(self) -> "Candidates":
        """Drop what no selection can choose: each span that crosses a better one."""
        # Fewer than two spans per token can nest, so this ratio never cuts.
        kept = np.sort(select(self, Selection("high_recall", ratio=2)))
        starts, ends = self.starts[kept], self.ends[kept]
        logits, labels = self.logits[kept], self.labels[kept]
        return replace(self, starts=starts, ends=ends, logits=logits, labels=labels)

    def probabilities(self, chosen: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.exp(-np.logaddexp(0, -self.logits[chosen].astype(np.float64)))


@dataclass(frozen=True)
class Selection:
    """Keep at most `ratio` (λ) spans per word, none with a probability below `threshold` (β)."""

    mode: str
    ratio: float = 1.0
    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.ratio < math.inf:
            raise TfmdError(f"the ratio cannot be {self.ratio}; make it above 0")
        if not 0 <= self.threshold <= 1:
            raise TfmdError(f"the threshold cannot be {self.threshold}; make it from 0 to 1")

    @classmethod
    def choose(
        cls,
        settings: DetectionSettings,
        mode: str | None = None,
        ratio: float | None = None,
        threshold: float | None = None,
    ) -> "Selection":
        """What is given overrides the settings, and a ratio or a threshold implies its mode."""
        if mode is None and threshold is not None:
            mode = "high_f1"
        mode = mode or (settings.mention_selection_method if ratio is None else "high_recall")
        if mode not in MODES:
            raise TfmdError(f"there is no mode '{mode}'; {suggest(mode, MODES)}")
        if (ratio if mode == "high_f1" else threshold) is not None:
            raise TfmdError("a ratio goes with high_recall or balance, a threshold with high_f1")
        if mode == "high_f1":
            usual = settings.mention_selection_threshold
            return cls(mode, threshold=usual if threshold is None else threshold)
        usual = BALANCE_RATIO if mode == "balance" else settings.top_span_ratio
        return cls(mode, ratio=usual if ratio is None else ratio)

    @property
    def measure(self) -> str:
        """What this mode is judged by."""
        return "f1" if self.mode == "high_f1" else "recall"

    @property
    def floor(self) -> np.float64:
        """The threshold as log-odds."""
        with np.errstate(divide="ignore"):
            return np.float64(np.log(self.threshold) - np.log1p(-self.threshold))

    def __str__(self) -> str:
        if self.mode == "high_f1":
            return f"{self.mode}, threshold {self.threshold:g}"
        return f"{self.mode}, ratio {self.ratio:g}"


def mention_logits(scores: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Reduce a network's `[..., classes]` to each span's log-odds and likeliest label.

    One class is a sigmoid's logit. More are a softmax's, and the first means "no mention".
    """
    if scores.shape[-1] == 1:
        return scores[..., 0], np.zeros(scores.shape[:-1], np.int32)
    labelled = scores[..., 1:]
    peak = labelled.max(axis=-1)
    total = peak + np.log(np.exp(labelled - peak[..., None]).sum(axis=-1))
    return total - scores[..., 0], labelled.argmax(axis=-1).astype(np.int32)


def decode(
    document: Document, candidates: Candidates, selection: Selection, labels: Sequence[str | None]
) -> Document:
    """Return a copy of the document with the selected spans as its mentions."""
    chosen, tokens, labels = select(candidates, selection), document.tokens, labels or [None]
    columns = (candidates.starts, candidates.ends, candidates.labels)
    scores = candidates.probabilities(chosen).tolist()
    return document.with_mentions(
        Mention(start, end, " ".join(tokens[start : end + 1]), score, labels[label])
        for start, end, label, score in zip(
            *(column[chosen].tolist() for column in columns), scores, strict=True
        )
    )


def select(candidates: Candidates, selection: Selection) -> NDArray[np.int64]:
    """Return the chosen candidates' indices, best first; none crosses a better one."""
    room = room_for(selection.ratio, candidates.token_count)
    return best_without_crossing(candidates, room, selection.floor)


def room_for(ratio: float, tokens: int) -> int:
    return math.floor(ratio * tokens + 1e-9)  # 0.29 * 100 is just below 29


def best_without_crossing(
    candidates: Candidates, room: int, floor: float = -math.inf
) -> NDArray[np.int64]:
    count = candidates.token_count
    eligible = np.flatnonzero(candidates.logits >= floor)
    ranked = eligible[np.argsort(-candidates.logits[eligible], kind="stable")]
    latest_end = [-1] * count  # of the chosen spans that start at each token
    earliest_start = [count] * count  # of those that end there
    chosen: list[int] = []
    for first in range(0, len(ranked), room + 1):  # in blocks, since most are never reached
        block = ranked[first : first + room + 1]
        starts, ends = candidates.starts[block].tolist(), candidates.ends[block].tolist()
        for index, start, end in zip(block.tolist(), starts, ends, strict=True):
            if len(chosen) == room:
                return np.array(chosen, np.int64)
            if start < end and (
                max(latest_end[start + 1 : end + 1]) > end or min(earliest_start[start:end]) < start
            ):
                continue
            chosen.append(index)
            latest_end[start] = max(latest_end[start], end)
            earliest_start[end] = min(earliest_start[end], start)
    return np.array(chosen, np.int64)

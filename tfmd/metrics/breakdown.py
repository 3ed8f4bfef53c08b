"""Where recall is lost: by span width and by nesting depth."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence

from tfmd.document import Span
from tfmd.metrics.mentions import Pair, items

# The lowest value of each band.
_BANDS = {"width": (1, 2, 3, 4, 6, 11, 21, 31), "depth": (0, 1, 2, 3, 4)}


def recall_breakdown(
    pairs: Sequence[Pair], labelled: bool = False
) -> dict[str, dict[str, dict[str, float]]]:
    """Return `gold`, `correct` and `recall` for each band of `width` and of `depth`."""
    gold: Counter[tuple[str, int]] = Counter()
    correct: Counter[tuple[str, int]] = Counter()
    for document, prediction in pairs:
        found = items(prediction, labelled)
        depths = nesting_depths(mention.span for mention in document.mentions)
        for item in items(document, labelled):
            start, end, _ = item
            for axis, value in (("width", end - start + 1), ("depth", depths[start, end])):
                band = axis, bisect_right(_BANDS[axis], value) - 1
                gold[band] += 1
                correct[band] += item in found
    table: dict[str, dict[str, dict[str, float]]] = {axis: {} for axis in _BANDS}
    for (axis, index), total in sorted(gold.items()):
        hits = correct[axis, index]
        row = {"gold": total, "correct": hits, "recall": hits / total}
        table[axis][_band_name(_BANDS[axis], index)] = row
    return table


def nesting_depths(spans: Iterable[Span]) -> dict[Span, int]:
    """Count, for each span, the other spans that contain it."""
    depths = {}
    open_ends: list[int] = []
    for start, end in sorted(set(spans), key=lambda span: (span[0], -span[1])):
        open_ends = [other for other in open_ends if other >= start]
        depths[start, end] = sum(other >= end for other in open_ends)
        open_ends.append(end)
    return depths


def _band_name(lows: Sequence[int], index: int) -> str:
    low = lows[index]
    if index + 1 == len(lows):
        return f"{low}+"
    high = lows[index + 1] - 1
    return str(low) if low == high else f"{low}-{high}"

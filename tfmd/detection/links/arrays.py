"""The links within a batch's rows, as the arrays that `WindowLinks` learns from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.links.taught import MOST_CHOICES, TaughtLinks, links_within
from tfmd.features.rows import Row
from tfmd.models.folder import Arrays

_CANDIDATES = 60
_STEPS = (2, 3, 4, 5, 7, 10, 14, 20, 30)
_SENTENCES = 4
_CODE_SIZES = len(_STEPS) + 1, _SENTENCES, 3, 3
LINK_CODES = sum(_CODE_SIZES)


class LinkSource(NamedTuple):
    """Each source has mentions of its own, so a corpus teaches only about those that it marks."""

    links: TaughtLinks
    weight: float

    def on_visible(self, places: NDArray[Any]) -> "LinkSource":
        """`places` are the visible tokens."""
        kept = self.links[np.isin(self.links[:, :2], places).all(axis=1)]
        kept[:, :2] = np.searchsorted(places, kept[:, :2])
        return LinkSource(kept, self.weight)


def link_arrays(rows: Sequence[Row], sources: Sequence[Sequence[LinkSource]]) -> Arrays:
    """`sources` are by document. An entity with no earlier mention in the row counts as new."""
    parts, mentions = [_of_row(0, rows[0], np.array([[0, 0, 1, 0, 0]]), 0, 0)], 1  # never empty
    for index, row in enumerate(rows):
        for links, weight in sources[row.document]:
            if len(own := links_within(links, row.offset, row.offset + len(row.tokens))):
                parts.append(_of_row(index, row, own, weight, mentions))
                mentions += len(parts[-1]["link_spans"])
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _of_row(index: int, row: Row, links: TaughtLinks, weight: float, before: int) -> Arrays:
    links = links[np.lexsort((-links[:, 1], links[:, 0]))]  # the outermost first
    is_first = np.diff(links[:, :2], axis=0, prepend=-1).any(axis=1)
    mention, firsts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    starts, ends, entities = links[firsts, :3].T
    choices, shares = np.zeros((2, len(firsts), MOST_CHOICES))
    places = mention, np.arange(len(links)) - firsts[mention]
    choices[places], shares[places] = links[:, 3], links[:, 4] * weight / 100

    own, steps = np.arange(len(firsts))[:, None], np.arange(1, _CANDIDATES + 1)
    real, other = own >= steps, np.maximum(own - steps, 0)
    sentences = np.searchsorted(row.breaks, starts, "right")
    words = np.unique([token.lower() for token in row.tokens], return_inverse=True)[1]
    same_last = words[ends[own]] == words[ends[other]]
    is_inside = ends[own] <= ends[other]
    codes = [
        np.broadcast_to(np.searchsorted(_STEPS, steps, "right"), other.shape),
        np.minimum(sentences[own] - sentences[other], _SENTENCES - 1),
        is_inside * (1 + (starts[own] == starts[other])),
        same_last * (1 + (words[starts[own]] == words[starts[other]])),
    ]
    offsets = np.cumsum([0, *_CODE_SIZES[:-1]])
    return {
        "link_spans": np.column_stack([0 * starts + index, starts, ends]).astype(np.int32),
        "link_candidates": np.where(real, other + before, -1).astype(np.int32),
        "link_codes": (np.stack(codes, axis=2) + offsets).astype(np.int32),
        "link_right": real[:, None] & (entities[other][:, None] == choices[:, :, None]),
        "link_shares": shares.astype(np.float32),
    }

"""Guesses the heads of many spans at once, from the word lists alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tfmd.languages.words import WordLists


def guess_heads(
    lists: WordLists, tokens: Sequence[str], spans: ArrayLike, possessives: bool = False
) -> NDArray[np.int64]:
    """Each span's last token before any preposition, clause, aside or possessive ending.

    With `possessives`, that ending is itself the head.
    """
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    stops = np.flatnonzero([*(token.lower() in lists.after_the_head for token in tokens), True])
    next_stops = stops[np.searchsorted(stops, starts, "right")]
    endings = np.array([t in lists.possessives and not possessives for t in tokens], bool)
    before_ending = ends - (endings[ends] & (ends > starts))
    return np.where(next_stops <= ends, next_stops - 1, before_ending)

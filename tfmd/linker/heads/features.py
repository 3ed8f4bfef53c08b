"""What the network for heads and kinds reads: each span's tokens, one after another."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tfmd.features.shapes import SHAPES
from tfmd.linker.tokens import Integers, Tokens, offsets_of
from tfmd.models.folder import Arrays

_PLACES = 8  # from either end of a span; further ones are alike
_BLOCK_TOKENS = 4000


def token_code_sizes(words: int) -> list[int]:
    return [_PLACES, _PLACES, *[SHAPES] * 3, *[words + 1] * 3]


def head_inputs(tokens: Tokens, spans: Integers, words: int) -> Arrays:
    """`owners` gives each token's span, and `places` its place in the document."""
    starts, ends = spans.T
    widths = ends - starts + 1
    owners = np.repeat(np.arange(len(spans), dtype=np.int32), widths)
    inside = np.arange(len(owners)) - (np.cumsum(widths) - widths)[owners]
    places = starts[owners] + inside
    around = [np.clip(places + step, 0, len(tokens.words) - 1) for step in (-1, 0, 1)]
    codes = [np.minimum(steps, _PLACES - 1) for steps in (inside, ends[owners] - places)]
    codes += [column[at] for column in (tokens.shapes, tokens.words) for at in around]
    ends_of_span = [tokens.at(starts), tokens.at(ends), tokens.means(spans)]
    return {
        "tokens": tokens.at(places),
        "codes": (np.stack(codes, axis=1) + offsets_of(token_code_sizes(words))).astype(np.int32),
        "spans": np.concatenate(ends_of_span, axis=1, dtype=np.float32),
        "owners": owners,
        "places": places.astype(np.int32),
    }


def in_blocks(spans: Integers) -> Iterator[slice]:
    """Runs of spans with a bounded number of tokens between them."""
    blocks = np.cumsum(spans[:, 1] - spans[:, 0] + 1) // _BLOCK_TOKENS
    cuts = [*np.flatnonzero(np.diff(blocks, prepend=-1)).tolist(), len(spans)]
    return (slice(first, stop) for first, stop in pairwise(cuts))

"""Reward rescaling (Clark and Manning 2016): a choice costs the B³ that it loses.

B³ is that of the whole document without singletons, while every other mention keeps its choice.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Span
from tfmd.resolvers.stanford.retrained.ranking import Choices, best_antecedents


def b_cubed_after(
    choices: list[Choices], spans: list[Span], gold: list[list[Span]]
) -> Iterator[NDArray[np.float64]]:
    """For each mention, the F1 after each of its choices.

    A set of mentions is a row of counts: one for each gold chain, and last for those in none.
    """
    chain_of = {span: number for number, chain in enumerate(gold) for span in chain}
    sizes, taken = np.array([len(chain) for chain in gold]), best_antecedents(choices)
    # A mention takes along all that were linked to it, directly or not.
    moved = np.eye(len(gold) + 1)[[chain_of.get(span, -1) for span in spans]]
    for mention, antecedent in reversed(list(enumerate(taken))):
        if antecedent < mention:
            moved[antecedent] += moved[mention]
    firsts = np.arange(len(spans))
    for mention, antecedent in enumerate(taken):
        firsts[mention] = firsts[antecedent]
    total = _sums(moved[np.unique(firsts)], sizes).sum(axis=0)
    for mention, own in enumerate(choices):
        chain, targets = moved[firsts[mention]], firsts[own.antecedents]
        rest = chain - moved[mention]
        joined = np.where((targets == firsts[mention])[:, None], rest, moved[targets])
        joined[0] = 0
        without = total - _sums(chain, sizes) + _sums(rest, sizes)
        after = without - _sums(joined, sizes) + _sums(joined + moved[mention], sizes)
        recall = after[:, 0] / max(sizes.sum(), 1)
        precision = after[:, 1] / np.maximum(after[:, 2], 1)
        yield 2 * recall * precision / np.maximum(recall + precision, 1e-9)


def _sums(counts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.float64]:
    """What chains add to the numerators of recall and precision, and to the latter's divisor."""
    squares, size = counts[..., :-1] ** 2, counts.sum(axis=-1)
    parts = (squares / sizes).sum(axis=-1), squares.sum(axis=-1) / np.maximum(size, 1), size
    return np.asarray(np.stack(parts, axis=-1) * (size > 1)[..., None])

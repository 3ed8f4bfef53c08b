"""The weighted loss, and AdaGrad with an L1 penalty, a document at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.io.progress import progress_bar
from tfmd.resolvers.berkeley.graph import SLOTS, Graph
from tfmd.resolvers.berkeley.settings import BerkeleySettings


@dataclass(frozen=True)
class Example:
    graph: Graph
    right: NDArray[Any]
    """The choices that agree with the gold chains, in order. Each mention has one or more."""
    costs: NDArray[np.float32]
    """`[choices]`"""

    @classmethod
    def of(cls, graph: Graph, chains: Sequence[int], settings: BerkeleySettings) -> "Example":
        """`chains` has a number for each mention, which those of one gold chain share."""
        later, earlier = np.tril_indices(graph.mentions)
        ids, is_new = np.array(chains), later == earlier
        is_link = (ids[later] == ids[earlier]) & ~is_new
        is_anaphor = np.logical_or.reduceat(is_link, graph.firsts)[later]
        right = np.where(is_anaphor, is_link, is_new)
        costs = np.select(
            [right, ~is_anaphor, is_new],
            [0, settings.false_anaphor_cost, settings.false_new_cost],
            settings.wrong_link_cost,
        )
        return cls(graph, np.flatnonzero(right), costs.astype(np.float32))

    def loss(self, weights: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        """Return minus the log of the right choices' share, once each choice has its cost added.

        `weights`, and the gradient that is also returned, are those at `graph.used`.
        """
        scores, firsts = self.graph.scores(weights) + self.costs, self.graph.firsts
        of_all, shares = _softmax(scores, firsts)
        of_right, right_shares = _softmax(scores[self.right], np.searchsorted(self.right, firsts))
        shares[self.right] -= right_shares
        return of_all - of_right, self.graph.gradient(shares)


def _softmax(scores: NDArray[Any], firsts: NDArray[Any]) -> tuple[float, NDArray[Any]]:
    """Within each run. The sum of the runs' logs of their totals comes first."""
    sizes = np.diff(firsts, append=len(scores))
    highest = np.maximum.reduceat(scores, firsts)
    raised = np.exp(scores - highest.repeat(sizes))
    totals = np.add.reduceat(raised, firsts)
    return float(np.sum(highest + np.log(totals))), raised / totals.repeat(sizes)


def fit(examples: Sequence[Example], rows: int, settings: BerkeleySettings) -> NDArray[Any]:
    """Return `[rows, SLOTS]` weights (Duchi et al. 2011, composite mirror descent).

    Every step shrinks every weight, but a weight is brought up to date only when it is read.
    """
    weights, squares = np.zeros(rows * SLOTS), np.zeros(rows * SLOTS)
    shrunk_until, step = np.zeros(rows * SLOTS, np.int64), 0

    def rates(at: Any) -> NDArray[Any]:
        return np.asarray(settings.learning_rate / (1 + np.sqrt(squares[at])))

    def current(at: Any) -> NDArray[Any]:
        owed, before = (step - shrunk_until[at]) * settings.l1_penalty * rates(at), weights[at]
        return np.asarray(before - before.clip(-owed, owed))

    rng = np.random.default_rng(settings.seed)
    for _ in progress_bar(range(settings.max_epochs), "Training", unit=" epochs", delay=5):
        for index in rng.permutation(len(examples)):
            at = examples[index].graph.used.astype(np.intp)
            read = current(at)
            gradient = examples[index].loss(read.astype(np.float32))[1]
            squares[at] += gradient**2
            weights[at], shrunk_until[at] = read - rates(at) * gradient, step
            weights[:SLOTS] = 0
            step += 1
    return current(slice(None)).astype(np.float32).reshape(rows, SLOTS)

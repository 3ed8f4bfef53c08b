"""What the resolver reads and the weights that it starts from, both as CoreNLP gives them."""

from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document, Span
from tfmd.models.folder import Arrays
from tfmd.runtime.corenlp.requests import ask

THRESHOLD = "scorer/threshold"
"""The weight that says by how much a link must beat a new chain. It is tuned, not learnt."""


@dataclass(frozen=True)
class Inputs:
    spans: list[Span]
    """In CoreNLP's order, in which an antecedent comes before its anaphor."""
    vectors: NDArray[np.float32]
    """`[mentions, size]`"""
    kinds: NDArray[np.float32]
    """`[kinds, features]`: the distinct rows among the features of pairs."""
    pairs: NDArray[np.int32]
    """`[pairs, 3]`: an antecedent, an anaphor and a kind, in the order of the anaphors."""

    @property
    def candidates(self) -> list[NDArray[Any]]:
        """For each mention, the rows of `pairs` in which it is the anaphor."""
        ends = np.searchsorted(self.pairs[:, 1], np.arange(len(self.spans)), "right")
        return np.split(np.arange(len(self.pairs)), ends)[:-1]


def inputs_of(document: Document, cache: Path | None) -> Inputs:
    answer = ask("neural inputs", document, [m.span for m in document.mentions], cache)
    return Inputs(
        [(start, end) for start, end in answer["spans"]],
        _matrix(answer["vectors"]),
        _matrix(answer["kinds"]),
        np.array(answer["pairs"], np.int32).reshape(-1, 3),
    )


def released_weights(cache: Path | None) -> Arrays:
    """By their names in a model's folder. `link` scores a pair, and `new` a chain's start."""
    weights: Arrays = {THRESHOLD: np.zeros((), np.float32)}
    for network, parts in ask("neural weights", Document("weights", []), None, cache).items():
        for layer, (kernel, bias) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
            weights[f"scorer/{network}/{layer}/kernel"] = _matrix(kernel).T
            weights[f"scorer/{network}/{layer}/bias"] = _matrix(bias).ravel()
    return weights


def _matrix(rows: list[str]) -> NDArray[np.float32]:
    return np.array([np.frombuffer(b64decode(row), ">f4") for row in rows], np.float32)

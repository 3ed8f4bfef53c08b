"""Runs the networks over a document, a block of mentions at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Span
from tfmd.document.mention import KINDS
from tfmd.features.batching import prefetched
from tfmd.io.paged import page_out
from tfmd.languages.lists import lists_of
from tfmd.linker.heads.features import head_inputs, in_blocks
from tfmd.linker.links.candidates import find_candidates
from tfmd.linker.links.features import link_inputs
from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.numpy_network import PRONOUN_KINDS, NumpyNetwork
from tfmd.linker.settings import LinkerDescription
from tfmd.linker.tokens import Tokens

_BLOCK_MENTIONS = 500


def find_heads(
    network: NumpyNetwork, tokens: Tokens, spans: Sequence[Span], words: int, workers: int = 1
) -> list[tuple[int, str]]:
    """Each span's head and kind."""
    array = np.array(spans, np.int32).reshape(-1, 2)

    def of_block(block: slice) -> list[tuple[int, str]]:
        inputs = head_inputs(tokens, array[block], words)
        page_out(tokens.contextual)
        scores, owners = network.heads(inputs), inputs["owners"]
        best = np.lexsort((-scores[:, 0], owners))[np.diff(owners, prepend=-1) > 0]
        kinds = [KINDS[kind] for kind in scores[best, 1:].argmax(axis=1).tolist()]
        return list(zip(inputs["places"][best].tolist(), kinds, strict=True))

    return [found for block in prefetched(of_block, in_blocks(array), workers) for found in block]


def score_links(
    network: NumpyNetwork, table: MentionTable, description: LinkerDescription, workers: int = 1
) -> Links:
    settings = description.settings
    candidates = find_candidates(table, settings)
    shape = len(table), min(settings.max_top_antecedents, candidates.shape[1])
    agreement = np.zeros((len(table), PRONOUN_KINDS), np.float32)
    links = Links(np.zeros(shape, np.int32), np.zeros(shape, np.float32), agreement)

    def fill(first: int) -> None:
        rows = np.arange(first, min(first + _BLOCK_MENTIONS, len(table)), dtype=np.int32)
        inputs = link_inputs(table, rows, candidates[rows], len(description.words))
        page_out(table.tokens.contextual)
        found = network.links(inputs, shape[1])
        links.antecedents[rows] = np.take_along_axis(candidates[rows], found["kept"], axis=1)
        links.probabilities[rows] = _softmax(np.pad(found["scores"], [(0, 0), (1, 0)]))[:, 1:]
        if lists_of(table.language).pronoun_classes:  # else it was never trained
            links.agreement[rows] = _softmax(found["agreement"])

    list(prefetched(fill, range(0, len(table), _BLOCK_MENTIONS), workers))
    return links


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))

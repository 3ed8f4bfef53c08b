"""Matches the documents of a gold file with those of a predicted one."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from os.path import commonprefix

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.metrics.mentions import Pair
from tfmd.offsets import letters, on_common_tokens

log = logging.getLogger(__name__)

# Formats lose or change keys, so the text says more than the key does.
_IDENTITIES: tuple[Callable[[Document], Hashable], ...] = (
    lambda document: (document.doc_key, letters(document)),
    letters,
    lambda document: letters(document).replace("_", ""),  # a column has _ for a space
    lambda document: document.doc_key,
)


def pair_documents(
    gold: Sequence[Document], predicted: Sequence[Document], gold_name: str, predicted_name: str
) -> list[Pair]:
    """Return the pairs in gold's order, both sides of each on the same tokens."""
    partners: dict[int, Document] = {}
    spare = list(predicted)
    for identity in _IDENTITIES:
        waiting: dict[Hashable, deque[Document]] = defaultdict(deque)
        for document in spare:
            waiting[identity(document)].append(document)
        for index, document in enumerate(gold):
            if index not in partners and (alike := waiting[identity(document)]):
                partners[index] = alike.popleft()
        spare = [document for alike in waiting.values() for document in alike]
    missing = [document for index, document in enumerate(gold) if index not in partners]
    _refuse_missing(missing, predicted_name, gold_name)
    _refuse_missing(spare, gold_name, predicted_name)
    return [_aligned(ours, partners[index], predicted_name) for index, ours in enumerate(gold)]


def _aligned(gold: Document, predicted: Document, name: str) -> Pair:
    if gold.tokens == predicted.tokens:
        return gold, predicted
    ours, theirs = letters(gold), letters(predicted)
    if ours == theirs:
        return on_common_tokens(gold, predicted)
    if gold.token_count == predicted.token_count:
        log.warning("%s: '%s' has other words than gold's", name, gold.doc_key)
        return gold, predicted
    at = max(0, len(commonprefix([ours, theirs])) - 10)
    raise TfmdError(
        f"{name}: '{gold.doc_key}' has {predicted.token_count} tokens, but {gold.token_count} in "
        f"gold, and reads {theirs[at : at + 30]!r} where gold has {ours[at : at + 30]!r}; "
        "predict on the gold file"
    )


def _refuse_missing(documents: list[Document], lacking: str, having: str) -> None:
    if keys := [document.doc_key for document in documents]:
        more = f" and {len(keys) - 3} more" if len(keys) > 3 else ""
        raise TfmdError(
            f"{lacking}: lacks {', '.join(map(repr, keys[:3]))}{more}, which {having} has; "
            "give both files the same documents"
        )

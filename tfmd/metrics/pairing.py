"""Matches the documents of a gold file with those of a predicted one."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from operator import eq
from os.path import commonprefix

from tfmd.document import Document
from tfmd.document.offsets import letters, on_common_tokens
from tfmd.errors import TfmdError
from tfmd.metrics.mentions import Pair

log = logging.getLogger(__name__)

_SHARE_OF_WORDS = 0.9  # a corpus may spell its brackets and quotes in its own way


def plain_letters(document: Document) -> str:
    return letters(document).replace("_", "")  # a column has _ for a space


# Formats lose or change keys, so the text says more than the key does.
_BY_TEXT: tuple[Callable[[Document], Hashable], ...] = (
    lambda document: (document.doc_key, letters(document)),
    letters,
    plain_letters,
)


def pair_documents(
    gold: Sequence[Document], predicted: Sequence[Document], gold_name: str, predicted_name: str
) -> list[Pair]:
    """Return the pairs in gold's order, both sides of each on the same tokens."""
    partners, spare = _match(gold, predicted)
    missing = [document for index, document in enumerate(gold) if index not in partners]
    _refuse_missing(missing, predicted_name, gold_name)
    _refuse_missing(spare, gold_name, predicted_name)
    return [_aligned(ours, partners[index], predicted_name) for index, ours in enumerate(gold)]


def common_pairs(
    gold: Sequence[Document], predicted: Sequence[Document], predicted_name: str
) -> dict[int, Pair]:
    """The same for the documents that both sides have, by their place in gold."""
    partners = sorted(_match(gold, predicted)[0].items())
    return {
        index: _aligned(gold[index], theirs, predicted_name)
        for index, theirs in partners
        if _is_same_text(gold[index], theirs)
    }


def _match(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> tuple[dict[int, Document], list[Document]]:
    """Return the partners by their place in gold, and the predicted documents without one."""
    partners: dict[int, Document] = {}
    spare = list(predicted)
    for identity in (*_BY_TEXT, lambda document: document.doc_key):
        waiting: dict[Hashable, deque[Document]] = defaultdict(deque)
        for document in spare:
            waiting[identity(document)].append(document)
        for index, document in enumerate(gold if spare else ()):
            if index not in partners and (alike := waiting.get(identity(document))):
                partners[index] = alike.popleft()
        spare = [document for alike in waiting.values() for document in alike]
    return partners, spare


def _is_same_text(gold: Document, predicted: Document) -> bool:
    """A key that only counts a file's documents is shared by unrelated ones."""
    if gold.token_count == predicted.token_count:
        same = sum(map(eq, gold.tokens, predicted.tokens))
        return same >= _SHARE_OF_WORDS * gold.token_count or (
            plain_letters(gold) == plain_letters(predicted)
        )
    return letters(gold) == letters(predicted)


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
            "give both files the same documents, or add --common"
        )

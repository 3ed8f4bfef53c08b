"""Matches the documents of a gold file with those of a predicted one."""

import logging
from collections import defaultdict, deque
from collections.abc import Sequence

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.metrics.mentions import Pair

log = logging.getLogger(__name__)


def pair_documents(
    gold: Sequence[Document], predicted: Sequence[Document], gold_name: str, predicted_name: str
) -> list[Pair]:
    """Pair by `doc_key`; by position where the files share no key but hold the same words."""
    share_a_key = {d.doc_key for d in gold} & {d.doc_key for d in predicted}
    if not share_a_key and [d.tokens for d in gold] == [d.tokens for d in predicted]:
        return list(zip(gold, predicted, strict=True))
    waiting: dict[str, deque[Document]] = defaultdict(deque)
    for document in predicted:
        waiting[document.doc_key].append(document)
    pairs, missing = [], []
    for document in gold:
        if waiting[document.doc_key]:
            pairs.append((document, waiting[document.doc_key].popleft()))
        else:
            missing.append(document.doc_key)
    _refuse_missing(missing, predicted_name, gold_name)
    _refuse_missing([key for key, left in waiting.items() if left], gold_name, predicted_name)
    for ours, theirs in pairs:
        if ours.token_count != theirs.token_count:
            raise TfmdError(
                f"{predicted_name}: '{ours.doc_key}' has {theirs.token_count} tokens, but "
                f"{ours.token_count} in {gold_name}; predict on the gold tokens"
            )
        if ours.tokens != theirs.tokens:
            log.warning("%s: '%s' has other words than gold's", predicted_name, ours.doc_key)
    return pairs


def _refuse_missing(keys: list[str], lacking: str, having: str) -> None:
    if keys:
        more = f" and {len(keys) - 3} more" if len(keys) > 3 else ""
        raise TfmdError(
            f"{lacking}: lacks {', '.join(map(repr, keys[:3]))}{more}, which {having} has; "
            "give both files the same documents"
        )

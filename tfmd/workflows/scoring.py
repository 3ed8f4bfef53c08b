"""Reads a gold file and systems' files, and pairs what can be scored."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.metrics.mentions import Pair
from tfmd.metrics.pairing import common_pairs, pair_documents
from tfmd.metrics.singletons import require_probabilities

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scored:
    """What is to be scored beside the spans."""

    labels: bool = False
    chains: bool = False
    probabilities: bool = False


@dataclass(frozen=True)
class Paired:
    pairs: dict[str, list[Pair]]
    """By system. Each has the same gold documents."""
    left_out: dict[str, int]
    """How many documents of `gold` and of each system are in no pair."""


def pair_files(
    gold_path: str,
    systems: Mapping[str, str],
    read: Callable[[str], list[Document]],
    scored: Scored,
    common: bool = False,
) -> Paired:
    """`systems` gives each one's path. With `common`, a document that any lacks is left out."""
    gold = read(gold_path)
    if scored.labels and not any(document.labels for document in gold):
        raise TfmdError(f"{gold_path}: has no labels; leave out --labels")
    sizes, found = {"gold": len(gold)}, {}
    for system, path in systems.items():
        predicted = read(path)
        sizes[system] = len(predicted)
        if scored.probabilities:
            require_probabilities(predicted, path)
        if scored.chains:
            predicted = _with_own_chains(predicted, gold, path)
        if common:
            found[system] = common_pairs(gold, predicted, path)
        else:
            found[system] = dict(enumerate(pair_documents(gold, predicted, gold_path, path)))
    if scored.probabilities and not any(document.chains for document in gold):
        raise TfmdError(f"{gold_path}: has no chains to tell singletons by; name gold chains")
    kept = [index for index in range(len(gold)) if all(index in f for f in found.values())]
    if common and not kept:
        raise TfmdError(
            f"{gold_path}: has no document in common with {' and '.join(systems.values())}; "
            "name files of the same texts"
        )
    pairs = {system: [by_place[index] for index in kept] for system, by_place in found.items()}
    return Paired(pairs, {side: size - len(kept) for side, size in sizes.items()})


def _with_own_chains(predicted: list[Document], gold: list[Document], path: str) -> list[Document]:
    """Without the clusters that were only passed on from the input."""
    passed_on = [document.has_input_clusters for document in predicted]
    unmarked = [d for d in predicted if d.clusters and not d.has_input_clusters]
    has_rivals = any(d.extra.get("predicted_clusters") is not None for d in unmarked)
    is_doubtful = not all(document.has_own_chains for document in unmarked)
    if (has_rivals or is_doubtful) and _are_golds(unmarked, gold):
        if has_rivals:
            raise TfmdError(
                f"{path}: its 'clusters' are gold's, and 'predicted_clusters' is not read; move "
                "those to 'clusters'"
            )
        # The first release's detector left no mark.
        if any(mention.score is not None for d in unmarked for mention in d.mentions):
            passed_on = [bool(document.clusters) for document in predicted]
    if any(passed_on):
        log.warning(
            "%s: its clusters came with the detector's input, and are not scored; only a resolver "
            "predicts some",
            path,
        )
    elif is_doubtful:
        log.warning("%s: its clusters are not of its mentions, and are scored as they are", path)
    return [replace(d, clusters=[]) if p else d for d, p in zip(predicted, passed_on, strict=True)]


def _are_golds(documents: list[Document], gold: list[Document]) -> bool:
    def chains(document: Document) -> frozenset[object]:
        return frozenset(map(frozenset, document.clusters))

    return set(map(chains, documents)) <= set(map(chains, gold))

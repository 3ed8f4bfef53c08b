"""Scores a linker, with its detector, on a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfmd.corpora.reading import Corpus
from tfmd.detection.decoding import Selection
from tfmd.detection.predict import MentionFinder
from tfmd.detection.stages.keep_types import KeepTypes
from tfmd.document import Document
from tfmd.formats.corpora.trees import with_tree_heads
from tfmd.linker.predict import Linker
from tfmd.linker.settings import LinkerSettings
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.metrics.mentions import Pair
from tfmd.metrics.report import coreference_report, score_report
from tfmd.runtime.stages import run_stages
from tfmd.runtime.stored import StoredModel


def evaluate(
    model: StoredModel, settings: LinkerSettings, corpus: Corpus, request: Request
) -> Evaluation:
    """Where the corpus has heads and kinds, those of its own mentions are scored too."""
    linker = Linker(model.with_settings(settings))
    detector, gold = linker.detector, list(map(with_tree_heads, corpus.documents))
    mode = request.mode or ("high_f1" if request.ratio is None else None)
    chosen = Selection.choose(detector.description.settings, mode, request.ratio, request.threshold)
    found = run_stages([MentionFinder(detector, chosen), linker], gold)
    pairs = list(zip(gold, found, strict=True))
    report: dict[str, Any] = {"mentions_from": f"{detector.identity.name}, {chosen}"}
    if settings.scored_types:
        keeping = KeepTypes.among(settings.scored_types, detector.description.labels, detector.name)
        pairs = on_types(pairs, set(keeping.types))
        report["mentions_from"] += f", of the types {', '.join(settings.scored_types)}"
    singletons = not request.no_singletons
    report |= score_report(pairs, singletons=singletons) | coreference_report(pairs, singletons)
    if has_heads(gold):
        report["heads"] = head_accuracy(gold, list(linker.pipe(map(without_heads, gold))))
    return Evaluation(report, pairs, [predicted for _, predicted in pairs])


def on_types(pairs: Sequence[Pair], types: set[Any] | None) -> list[Pair]:
    if types is None:
        return list(pairs)
    kept = KeepTypes(frozenset(types), from_chains=True).pipe(predicted for _, predicted in pairs)
    return [(gold, predicted) for (gold, _), predicted in zip(pairs, kept, strict=True)]


def without_heads(document: Document) -> Document:
    return replace(document, mentions=[replace(m, extra={}) for m in document.mentions])


def has_heads(documents: Sequence[Document]) -> bool:
    return any(m.kind and m.head is not None for d in documents for m in d.mentions)


def head_accuracy(gold: Sequence[Document], found: Sequence[Document]) -> dict[str, float]:
    """Both have the same mentions."""
    pairs = [
        (ours, theirs)
        for one, other in zip(gold, found, strict=True)
        for ours, theirs in zip(one.mentions, other.mentions, strict=True)
        if ours.kind and ours.head is not None
    ]
    return {
        "heads": sum(ours.head == theirs.head for ours, theirs in pairs) / len(pairs),
        "kinds": sum(ours.kind == theirs.kind for ours, theirs in pairs) / len(pairs),
    }

"""All the scores that `evaluate` and `score` give, as one JSON value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from tfmd.document import Document
from tfmd.metrics.breakdown import recall_breakdown
from tfmd.metrics.coreference import METRICS, entities
from tfmd.metrics.matching import heads_of, match_mentions
from tfmd.metrics.measures import FRACTIONS, MEASURES, Options
from tfmd.metrics.mentions import Counts, Pair, count_by_label, count_mentions

_HEADS_READ = {"exact": (), "partial": ("gold",), "head": ("gold", "predicted")}


def score_report(
    pairs: Sequence[Pair], labelled: bool = False, singletons: bool = True, breakdown: bool = False
) -> dict[str, Any]:
    if not singletons:
        pairs = without_gold_singletons(pairs)
    report: dict[str, Any] = count_mentions(pairs, labelled).as_dict() | basis(pairs, singletons)
    if labelled:
        report["labels"] = {name: row.as_dict() for name, row in count_by_label(pairs).items()}
        report["spans"] = count_mentions(pairs).as_dict()
    if breakdown:
        report["breakdown"] = recall_breakdown(pairs, labelled)
    return report


def matched_report(pairs: Sequence[Pair], singletons: bool, match: str) -> dict[str, Any]:
    """The mentions' scores, where one may stand for a gold one that has other edges."""
    pairs = pairs if singletons else without_gold_singletons(pairs)
    heads = [[heads_of(d, {m.span for m in d.mentions}) for d in pair] for pair in pairs]
    counts = Counts(
        gold=sum(len(gold) for gold, _ in heads),
        predicted=sum(len(predicted) for _, predicted in heads),
        correct=sum(len(match_mentions(gold, predicted, match)) for gold, predicted in heads),
    )
    alone = [(_each_alone(gold), _each_alone(predicted)) for gold, predicted in pairs]
    return counts.as_dict() | basis(pairs, singletons) | match_basis(alone, True, match)


def _each_alone(document: Document) -> Document:
    return replace(document, clusters=[[span] for span in {m.span for m in document.mentions}])


def basis(pairs: Sequence[Pair], singletons: bool) -> dict[str, Any]:
    """What a reader of the scores must know about the gold mentions."""
    alone = repeated = 0
    for gold, _ in pairs:
        listed = Counter(mention.span for mention in gold.mentions)
        clustered = Counter(span for cluster in gold.clusters for span in cluster)
        alone += len(listed.keys() - gold.linked_spans)
        repeated += sum(count > 1 for count in (listed | clustered).values())
    return {"singletons": singletons, "gold_singletons": alone, "repeated_gold_spans": repeated}


def count_chains(pairs: Sequence[Pair]) -> dict[str, int]:
    return {
        f"{name}_chains": sum(len(pair[side].chains) for pair in pairs)
        for side, name in enumerate(("gold", "predicted"))
    }


def match_basis(pairs: Sequence[Pair], singletons: bool, match: str) -> dict[str, Any]:
    """The match, and how many of the mentions whose heads it reads have none."""
    headless = {}
    for side, name in enumerate(_HEADS_READ[match]):
        headless[name] = 0
        for document in (pair[side] for pair in pairs):
            known = {mention.span for mention in document.mentions if mention.head is not None}
            spans = chain.from_iterable(entities(document, singletons))
            headless[name] += sum(span[0] < span[1] and span not in known for span in spans)
    return {"match": match} | ({"without_heads": headless} if headless else {})


def coreference_report(
    pairs: Sequence[Pair], singletons: bool = True, match: str = "exact"
) -> dict[str, Any]:
    """Unless `singletons`, they are left out of both sides."""
    nothing = Document("", [])
    counts = MEASURES["conll_f1"].counts(
        pairs or [(nothing, nothing)], Options(singletons=singletons, match=match)
    )

    def score(name: str) -> float:
        return float(MEASURES[name].score(counts.sum(axis=0)))

    report = {metric: {n: score(f"{metric}_{n}") for n in FRACTIONS} for metric in METRICS}
    said = count_chains(pairs) | match_basis(pairs, singletons, match)
    return report | {"conll_f1": score("conll_f1")} | said


def without_gold_singletons(pairs: Sequence[Pair]) -> list[Pair]:
    """The predictions stay as they are, as in the paper's Table 2."""
    return [(gold.without_singletons(), predicted) for gold, predicted in pairs]


def with_gold(pairs: Sequence[Pair], singletons: bool = True) -> list[Document]:
    """The predictions, each with the gold mentions that it is scored against."""
    pairs = pairs if singletons else without_gold_singletons(pairs)
    return [replace(predicted, gold=gold.mentions) for gold, predicted in pairs]

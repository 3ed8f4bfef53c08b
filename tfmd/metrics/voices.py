"""Scores the names, speakers and addressees of whole books.

Gold's characters and the predicted entities are paired one to one by the uses of their names, so
an entity without a name is nobody's, and a character who is split has only the larger part.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from tfmd.document import Document, Span
from tfmd.document.mention import NAME
from tfmd.languages.english.agreement import PRONOUN_CLASSES, YOU, I
from tfmd.metrics.mentions import Pair

MEASURES = ("names", "speakers", "addressees", "I", "you", "narrator")


def voices_report(pairs: Sequence[Pair]) -> dict[str, Any]:
    """`voices` has each measure's mean over the documents that it applies to."""
    counts = {gold.doc_key: _counts(gold, predicted) for gold, predicted in pairs}
    shares = {m: [c[m][0] / c[m][1] for c in counts.values() if c[m][1]] for m in MEASURES}
    return {"voices": {m: fmean(own) for m, own in shares.items() if own}, "by_document": counts}


def _counts(gold: Document, predicted: Document) -> dict[str, list[float]]:
    """For each measure, what is right and out of how much. For names, B-cubed F1 out of 1."""
    character_of, entity_of = gold.entity_numbers(), predicted.entity_numbers()
    by_head = {
        m.head: entity_of[m.span] for m in sorted(predicted.mentions, key=lambda m: m.start - m.end)
    }

    def entity_at(span: Span) -> int | None:
        return next((by_head[n] for n in range(span[0], span[1] + 1) if n in by_head), None)

    named = [(character_of[m.span], entity_at(m.span)) for m in gold.mentions if m.kind == NAME]
    both = Counter(
        (who, -1 - n if entity is None else entity) for n, (who, entity) in enumerate(named)
    )
    paired: dict[int, int] = {}
    for (who, entity), _ in both.most_common():
        if who not in paired and entity not in paired.values():
            paired[who] = entity
    results = defaultdict(list)
    speeches = gold.voices.speeches if gold.voices else []
    found = predicted.voices.speeches if predicted.voices else []
    starts, is_speech = [speech.start for speech in found], bytearray(gold.token_count)
    for speech in speeches:
        is_speech[speech.start : speech.end + 1] = b"\1" * (speech.end + 1 - speech.start)
        middle = (speech.start + speech.end) // 2
        ours = [s for s in found[: bisect_right(starts, middle)][-1:] if middle <= s.end]
        for role in ("speaker", "addressee"):
            if (who := character_of.get(getattr(speech, role), -1)) in paired:
                given = [entity_of.get(getattr(s, role)) for s in ours]
                results[f"{role}s"].append(given == [paired[who]])
    for mention in (m for m in gold.mentions if character_of[m.span] in paired):
        pronoun = PRONOUN_CLASSES.get(mention.text.lower(), 0)
        measure = {I: "I", YOU: "you"} if is_speech[mention.start] else {I: "narrator"}
        if pronoun in measure:
            results[measure[pronoun]].append(
                entity_at(mention.span) == paired[character_of[mention.span]]
            )
    counts: dict[str, list[float]] = {m: [sum(results[m]), len(results[m])] for m in MEASURES}
    return counts | {"names": [_b_cubed(both), 1] if both else [0, 0]}


def _b_cubed(both: Counter[tuple[int, int]]) -> float:
    sizes: list[Counter[int]] = [Counter(), Counter()]
    for pair, count in both.items():
        for side in (0, 1):
            sizes[side][pair[side]] += count
    recall, precision = (sum(n * n / sizes[s][pair[s]] for pair, n in both.items()) for s in (0, 1))
    return 2 * recall * precision / (recall + precision) / both.total()

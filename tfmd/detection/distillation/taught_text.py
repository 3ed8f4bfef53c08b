"""A student's text with its targets. It waits in a temporary file, and is read back in parts."""

import json
import tempfile
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from tfmd.detection.distillation.label_folder import Labelled, TeacherSpans
from tfmd.detection.links.arrays import LinkSource
from tfmd.detection.links.taught import NO_LINKS, TaughtLinks, gold_links, links_within
from tfmd.document import Document, Mention
from tfmd.features.batching import cut_into_parts

_Target = list[Any]  # first token, last token, label, weight


class TaughtText:
    """In the documents that it gives, a mention's `score` is its weight as a target."""

    def __init__(self, labels: list[str] | None) -> None:
        """`labels` are the teacher's, if the student learns them."""
        self._labels = labels
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as this object)
        self._places: list[int] = []
        self.words: list[int] = []
        self.is_gold: list[bool] = []

    def add(self, document: Document, taught: TeacherSpans, links: TaughtLinks = NO_LINKS) -> None:
        targets = _agreeing_on_names(document.tokens, self._targets(taught, 1))
        starts, offset = np.array([target[0] for target in targets]), 0
        for part in cut_into_parts(document):
            first, stop = np.searchsorted(starts, [offset, offset + part.token_count])
            own = [[a - offset, b - offset, *c] for a, b, *c in targets[first:stop]]
            linked = links_within(links, offset, offset + part.token_count)
            self._write(part, own, [LinkSource(linked, 1)])
            self.is_gold.append(False)
            offset += part.token_count

    def add_chained(self, document: Document, taught: Labelled, teacher_weight: float) -> None:
        """Its chains are gold, and its mentions are the teacher's."""
        targets = _agreeing_on_names(document.tokens, self._targets(taught.spans, 1))
        # Gold keeps its whole weight, since it may mark only a few of the teacher's mentions.
        links = [LinkSource(gold_links(document), 1), LinkSource(taught.links, teacher_weight)]
        self._write(document, targets, links)
        self.is_gold.append(True)

    def add_gold(self, document: Document, taught: Labelled | None, teacher_weight: float) -> None:
        labels = {m.span: m.label for m in reversed(document.mentions)}  # the first is learnt
        targets = [
            [*span, self._labels and label, 1 - teacher_weight] for span, label in labels.items()
        ]
        targets += self._targets(taught.spans, teacher_weight) if taught else []
        targets.sort(key=lambda target: target[:2])
        links = [LinkSource(gold_links(document), 1)] if document.chains else []
        links += [LinkSource(taught.links, teacher_weight)] if taught else []
        self._write(document, targets, links)
        self.is_gold.append(True)

    def read(self, part: int) -> tuple[Document, list[LinkSource]]:
        self._file.seek(self._places[part])
        key, sentences, targets, links = json.loads(self._file.readline())
        mentions = [Mention(start, end, "", weight, label) for start, end, label, weight in targets]
        sources = [LinkSource(np.array(own, np.int64), weight) for own, weight in links]
        return Document(key, sentences, mentions), sources

    def close(self) -> None:
        self._file.close()

    def _targets(self, taught: TeacherSpans, weight: float) -> list[_Target]:
        return [
            [start, end, self._labels and self._labels[label], weight * percent / 100]
            for start, end, label, percent in taught.tolist()
        ]

    def _write(self, document: Document, targets: list[_Target], links: list[LinkSource]) -> None:
        self._places.append(self._file.tell())
        listed = [(own.tolist(), weight) for own, weight in links if len(own)]
        record = [document.doc_key, document.sentences, targets, listed]
        self._file.write(json.dumps(record).encode() + b"\n")
        self.words.append(document.token_count)


def _agreeing_on_names(tokens: list[str], targets: list[_Target]) -> list[_Target]:
    """A name means one thing in a document, so its mentions there vote on their label."""
    common = {token for token in tokens if token.islower()}
    capitalised = [len(t) > 1 and t[0].isupper() and t.lower() not in common for t in tokens]
    votes: defaultdict[str, Counter[Any]] = defaultdict(Counter)
    weights: Counter[tuple[int, int, str]] = Counter()
    agreed = []
    for target in targets:
        start, end, label, weight = target
        if label and all(capitalised[start : end + 1]):
            name = " ".join(tokens[start : end + 1])
            votes[name][label] += weight
            weights[start, end, name] += weight
        else:
            agreed.append(target)
    for (start, end, name), weight in weights.items():
        total = votes[name].total()
        agreed += [[start, end, label, weight * v / total] for label, v in votes[name].items()]
    return sorted(agreed, key=lambda target: target[:2])

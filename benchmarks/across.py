"""Entities across documents: python benchmarks/across.py ECB_FOLDER [--split dev] [--growth FOLDER]

ECB+'s gold mentions are given, with the types that the detector finds for them. All topics are
joined at once, and B-cubed counts the mentions that the linker calls names.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby
from pathlib import Path

import tfmd
from tfmd.document import Document, Mention

CHAIN = "gold_chain"


def read_ecb(folder: Path, split: str) -> Iterator[Document]:
    """A mention with a gap is taken from its first token to its last."""
    annotated = defaultdict(list)
    for item in json.loads((folder / f"ECB_{split}_Entity_gold_mentions.json").read_bytes()):
        annotated[item["doc_id"]].append(item)
    lines = (folder / f"ECB_{split}_corpus.txt").read_text("utf-8").split("\n")
    rows = [line.split("\t") for line in lines if line.strip()]
    for key, own in ((key, list(own)) for key, own in groupby(rows, lambda row: row[0])):
        place = {(int(row[1]), int(row[2])): index for index, row in enumerate(own)}
        sentences = [[row[3] for row in same] for _, same in groupby(own, lambda row: row[1])]
        mentions = []
        for item in annotated[key]:
            tokens = [place[item["sent_id"], number] for number in item["tokens_number"]]
            mentions.append(Mention(min(tokens), max(tokens), extra={CHAIN: item["coref_chain"]}))
        yield Document(key, sentences).with_mentions(mentions)


def linked(documents: list[Document], model: str | None) -> list[Document]:
    typed = []
    for document, found in zip(documents, tfmd.load(model).pipe(documents), strict=True):
        mentions = [
            Mention(*m.span, label=_type_of(m, found.mentions), extra=m.extra)
            for m in document.mentions
        ]
        typed.append(document.with_mentions(mentions))
    return list(tfmd.load(model, chains=True, given_mentions=True).pipe(typed))


def _type_of(given: Mention, found: list[Mention]) -> str | None:
    around = [m for m in found if m.start <= given.end <= m.end]
    nearest = min(
        around, key=lambda m: abs(m.start - given.start) + m.end - given.end, default=None
    )
    return nearest and nearest.label


def b_cubed(pairs: list[tuple[Hashable, Hashable]]) -> list[float]:
    """Recall, precision and F1 in percent, from each mention's gold chain and found one."""
    both, gold, found = Counter(pairs), Counter(g for g, _ in pairs), Counter(f for _, f in pairs)
    recall = sum(n * n / gold[g] for (g, _), n in both.items()) / len(pairs)
    precision = sum(n * n / found[f] for (_, f), n in both.items()) / len(pairs)
    return [100 * recall, 100 * precision, 200 * recall * precision / (recall + precision)]

"""Entities across documents: python benchmarks/across.py ECB_FOLDER [--splits Dev] [--growth]

ECB+'s gold mentions are given, with the types that the detector finds for them. All topics are
joined at once, and B-cubed counts the mentions that the linker calls names.
"""

import argparse
import json
import string
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from bundled import measure

import tfmd
from tfmd.cli.printing import print_table
from tfmd.document import Document, Mention
from tfmd.document.mention import NAME
from tfmd.formats import write_documents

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
    return nearest.label if nearest else None


def b_cubed(pairs: list[tuple[Hashable, Hashable]]) -> list[float]:
    """Recall, precision and F1 in percent, from each mention's gold chain and found one."""
    both, gold, found = Counter(pairs), Counter(g for g, _ in pairs), Counter(f for _, f in pairs)
    recall = sum(n * n / gold[g] for (g, _), n in both.items()) / len(pairs)
    precision = sum(n * n / found[f] for (_, f), n in both.items()) / len(pairs)
    return [100 * recall, 100 * precision, 200 * recall * precision / (recall + precision)]


def accuracy(documents: list[Document]) -> dict[str, list[float]]:
    rows = {
        (appearance.document, appearance.entity): row
        for row, entity in enumerate(tfmd.entities_across(documents))
        for appearance in entity.appearances
    }
    by_string: list[tuple[Hashable, Hashable]] = []
    by_row: list[tuple[Hashable, Hashable]] = []
    for place, document in enumerate(documents):
        numbers = document.entity_numbers()
        for m in (mention for mention in document.mentions if mention.kind == NAME):
            own = place, numbers[m.span]
            by_string.append((m.extra[CHAIN], m.text.casefold()))
            by_row.append((m.extra[CHAIN], rows.get(own, own)))
    print(f"{len(documents)} documents, {len(by_row)} names")
    return {"joining equal strings": b_cubed(by_string), "--across": b_cubed(by_row)}


def _retold(document: Document, copy: int) -> Document:
    """An odd copy has names of its own, and an even one crowds those of the original."""
    letters, shift = string.ascii_lowercase, copy * (copy % 2)
    cipher = str.maketrans(letters, letters[shift:] + letters[:shift])
    sentences = [[t.translate(cipher) if t.istitle() else t for t in s] for s in document.sentences]
    retold = replace(document, doc_key=f"{document.doc_key}-{copy}", sentences=sentences)
    return retold.with_mentions(replace(mention, text="") for mention in document.mentions)


def growth(documents: list[Document], model: str | None) -> None:
    """Texts take a tenth and then all of the documents. Linked ones take all, and ten copies."""
    tenfold = [_retold(document, copy) for copy in range(10) for document in documents]
    texts = [Document(d.doc_key, d.sentences) for d in documents[: len(documents) // 10 * 10]]
    named = ["--model", model] if model else []
    rows = [["", "documents", "seconds", "CPU seconds", "peak GB"]]
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "documents.jsonlines"))
        for title, given in (
            *(("Texts", texts[::10]), ("Texts", texts)),
            *(("Linked", documents), ("Linked", tenfold)),
        ):
            write_documents(given, path)
            command = ["-m", "tfmd", "entities", path, "--across", "--threads", "1"]
            rows.append([title, str(len(given)), *measure(command + named * (title == "Texts"), 1)])
    for given in (documents, tenfold):
        began = time.perf_counter(), time.process_time()
        tfmd.entities_across(given)
        spent = time.perf_counter() - began[0], time.process_time() - began[1]
        rows.append(["entities_across", str(len(given)), *(f"{s:.2f}" for s in spent), ""])
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="ECB+ as Barhom et al. (2019) split it")
    parser.add_argument("--model")
    parser.add_argument("--splits", nargs="*", default=["Dev", "Test"])
    parser.add_argument("--growth", action="store_true", help="time it on the training documents")
    options = parser.parse_args()
    rows = [["B-cubed", "recall", "precision", "F1"]]
    for split in options.splits:
        scores = accuracy(linked(list(read_ecb(options.folder, split)), options.model))
        rows += [[f"{split}, {how}", *(f"{n:.1f}" for n in scores[how])] for how in scores]
    print_table(rows)
    if options.growth:
        growth(linked(list(read_ecb(options.folder, "Train")), options.model), options.model)


if __name__ == "__main__":
    main()

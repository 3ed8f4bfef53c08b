"""Compares detectors on dev data: GUM's mentions, and a teacher's on text of other genres.

python benchmarks/students.py MODEL... --gold data/gum/dev.jsonlines --text EWT_DEV --labels FOLDER
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from tfmd.detection.candidates import SpanScoring
from tfmd.detection.decoding import Candidates, Selection, decode
from tfmd.detection.distillation.label_folder import LabelFolder
from tfmd.document import Document
from tfmd.formats import read_documents
from tfmd.metrics.mentions import count_mentions
from tfmd.runtime.scoring import Runner, open_runner
from tfmd.runtime.stored import find_model

HIGH_F1, HIGH_RECALL = Selection("high_f1", threshold=0.5), Selection("high_recall", ratio=0.4)


def as_taught(labels: LabelFolder, document: Document) -> list[Document]:
    """The teacher's mentions, by each selection."""
    found = labels.read(document)
    if not found:
        raise SystemExit(f"{labels.folder}: lacks '{document.doc_key}'; run tfmd label")
    sentences, taught, _ = found
    spans, of_entry = np.unique(taught[:, :2], axis=0, return_inverse=True)
    percent = np.zeros((len(spans), max(1, len(labels.teacher.labels))))
    percent[of_entry, taught[:, 2]] = taught[:, 3]
    total = percent.sum(axis=1).clip(0.1, 99.9)
    logits = np.log(total / (100 - total)).astype(np.float32)
    bare = Document(document.doc_key, sentences)
    starts, ends = spans.astype(np.int32).T
    scored = Candidates(bare.token_count, starts, ends, logits, percent.argmax(axis=1))
    return [decode(bare, scored, s, labels.teacher.labels) for s in (HIGH_F1, HIGH_RECALL)]


def as_predicted(runner: Runner, documents: list[Document]) -> list[list[Document]]:
    labels = runner.description.labels
    return [
        [decode(document, scored, selection, labels) for selection in (HIGH_F1, HIGH_RECALL)]
        for document, scored in SpanScoring(runner, floor=-9).whole(documents)
    ]


def measured(gold: list[Document], found: list[list[Document]]) -> dict[str, float]:
    best, many = (list(zip(gold, side, strict=True)) for side in zip(*found, strict=True))
    scores = {
        "f1": count_mentions(best).f1,
        "recall_at_0.4": count_mentions(many).recall,
        "typed_f1": count_mentions(best, True).f1,
    }
    return {name: round(100 * score, 2) for name, score in scores.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--gold", required=True)
    parser.add_argument("--text", required=True)
    parser.add_argument("--labels", type=Path, required=True, help="the teacher's, for both files")
    parser.add_argument("--cases", action="store_true", help="also in lower and upper case")
    options = parser.parse_args()
    labels, gold = LabelFolder(options.labels), read_documents(options.gold)
    taught = [as_taught(labels, document)[0] for document in read_documents(options.text)]
    print(json.dumps({"teacher": measured(gold, [as_taught(labels, d) for d in gold])}))
    sets = {"gold": gold, "agreement": taught}
    for case in (str.lower, str.upper) if options.cases else ():
        recased = (replace(d, sentences=[list(map(case, s)) for s in d.sentences]) for d in gold)
        sets[case.__name__] = list(recased)
    for model in options.models:
        runner = open_runner(find_model(model))
        scores = {
            name: measured(wanted, as_predicted(runner, wanted)) for name, wanted in sets.items()
        }
        print(json.dumps({"model": model} | scores), flush=True)


if __name__ == "__main__":
    main()

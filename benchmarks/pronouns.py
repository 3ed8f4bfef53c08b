"""Hard pronouns and link scores: python benchmarks/pronouns.py data --model english-2

GAP's validation set and WinoBias's test set are scored from a model's own mentions.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

import tfmd
from tfmd.cli.printing import print_table
from tfmd.document import Document, Mention
from tfmd.formats import read_documents
from tfmd.languages.english.agreement import HE, PRONOUN_CLASSES
from tfmd.linker.evaluate import on_types
from tfmd.linker.links.link_scores import right_links
from tfmd.metrics.calibration import calibration_error

_MOST_EXTRA_CHARACTERS = 25
_LITBANK_TYPES = {"person", "place", "organization"}
Counts = dict[str, dict[str, list[int]]]
"""By group and document: the names that are meant, that are chosen, and that are both."""


def choices(gold: Document, found: Document) -> tuple[Mention, list[int]]:
    """A name is chosen if a mention in the pronoun's chain overlaps it, and is not much longer."""
    pronoun = next(m for m in gold.mentions if m.text.lower() in PRONOUN_CLASSES)
    chain, meant = (
        next((own for own in document.clusters if pronoun.span in own), [])
        for document in (found, gold)
    )
    members, counts = [m for m in found.mentions if m.span in chain], np.zeros(3, int)
    for name in (m for m in gold.mentions if m.text.lower() not in PRONOUN_CLASSES):
        is_chosen = any(
            m.start <= name.end
            and name.start <= m.end
            and m.span != pronoun.span
            and len(m.text) - len(name.text) <= _MOST_EXTRA_CHARACTERS
            for m in members
        )
        counts += [name.span in meant, is_chosen, is_chosen and name.span in meant]
    return pronoun, counts.tolist()


def count_choices(detector: tfmd.Detector, data: Path) -> Counts:
    counts: Counts = defaultdict(dict)
    for corpus in ("gap", "winobias"):
        gold = read_documents(data / corpus / "test.jsonlines")
        for document, found in zip(gold, detector.pipe(gold), strict=True):
            pronoun, own = choices(document, found)
            if corpus == "gap":
                is_his = PRONOUN_CLASSES[pronoun.text.lower()] == HE
                groups = ["GAP", "GAP, he" if is_his else "GAP, she"]
            else:
                is_against = "not_stereotype" in document.doc_key
                groups = [f"WinoBias, {'against' if is_against else 'with'} the stereotype"]
            for group in groups:
                counts[group][document.doc_key] = own
    return counts


def link_scores(detector: tfmd.Detector, path: Path, types: Any) -> list[str]:
    gold, scores, verdicts = read_documents(path), [], []
    for document, found in on_types(list(zip(gold, detector.pipe(gold), strict=True)), types):
        is_right = right_links(document, found)
        scores += [m.link_score or 0 for m in found.mentions if m.span in is_right]
        verdicts += [is_right[m.span] for m in found.mentions if m.span in is_right]
    values, correct = np.array(scores), np.array(verdicts)
    wrong = np.sort(values[~correct])
    below = (np.searchsorted(wrong, values[correct], side) for side in ("left", "right"))
    area = np.mean(list(below)) / len(wrong)
    return [
        f"{figure:.3f}" for figure in (correct.mean(), calibration_error(values, correct), area)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the set-up's data")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--counts", type=Path, help="a JSON file for the counts per document")
    parser.add_argument("--link-scores", choices=["dev", "test"], help="measure those instead")
    options = parser.parse_args()
    detector = tfmd.load(options.model, chains=True, threads=options.threads)
    if split := options.link_scores:
        rows = [["", "right", "calibration error", "area under the ROC curve"]]
        for corpus, types in (("gum", None), ("litbank", _LITBANK_TYPES)):
            path = options.data / corpus / f"{split}.jsonlines"
            rows.append([f"{corpus} {split}", *link_scores(detector, path, types)])
    else:
        counts, rows = count_choices(detector, options.data), [["", "F1"]]
        for group, own in sorted(counts.items()):
            meant, chosen, both = np.sum(list(own.values()), axis=0)
            rows.append([group, f"{200 * both / (meant + chosen):.1f}"])
        if options.counts:
            del counts["GAP"]  # its two halves have them
            record = {"model": options.model, "columns": ["meant", "chosen", "both"]} | counts
            options.counts.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    print_table(rows)


if __name__ == "__main__":
    main()

"""What `tfmd resolve` replaces: python benchmarks/resolving.py DATA_FOLDER [--split dev]

A replacement is right if the gold entity of its pronoun is the commonest among those of the
mentions that gave its words. LitBank is judged only on the types that it marks. A named entity is
a gold one with a mention that the linker calls a name, and its reflexives are not counted.
"""

import argparse
import json
from collections import Counter
from collections.abc import Container
from pathlib import Path

import tfmd
from tfmd.cli.printing import print_table
from tfmd.document import Document, Mention
from tfmd.document.mention import NAME
from tfmd.document.resolving.grammar import REPLACEABLE
from tfmd.document.resolving.replacing import MIN_SCORE
from tfmd.formats import read_documents
from tfmd.models.names import DEFAULT_MODEL

CORPORA = {"gum": None, "litbank": ("person", "place", "organization")}
COUNTS = ["right", "replacements", "replaced", "rightly replaced", "pronouns of named entities"]


class Gold:
    def __init__(self, gold: Document) -> None:
        self.entity = {span: n for n, cluster in enumerate(gold.clusters) for span in cluster}

    def of(self, mention: Mention) -> int | None:
        """That of its own span, or else of the shortest that holds its head."""
        head = mention.head or mention.start
        around = (span for span in self.entity if span[0] <= head <= span[1])
        nearest = min(around, key=lambda span: span[1] - span[0], default=mention.span)
        return self.entity.get(mention.span if mention.span in self.entity else nearest)


def counts(
    gold: Document, found: Document, types: Container[str] | None, score: float
) -> list[int]:
    truth, found, tokens = Gold(gold), found.with_text(), gold.tokens
    token_at = {start: token for token, start in enumerate(found.token_starts)}
    verdicts, judged = {}, []
    for replacement in found.resolved(score).replacements:
        token = token_at[replacement.start_char]
        sources = replacement.sources or replacement.entity.mentions
        meant = Counter(map(truth.of, sources)).most_common(1)[0][0]
        verdicts[token] = meant is not None and truth.entity.get((token, token)) == meant
        if types is None or replacement.entity.label in types:
            judged.append(verdicts[token])
    named = {truth.entity.get(m.span) for m in found.mentions if m.kind == NAME}
    wanted = [
        start
        for (start, end), entity in truth.entity.items()
        if start == end and entity in named and tokens[start].lower() in REPLACEABLE
    ]
    replaced = [verdicts[token] for token in wanted if token in verdicts]
    return [sum(judged), len(judged), len(replaced), sum(replaced), len(wanted)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as the set-up makes it")
    parser.add_argument("--model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--min-scores", type=float, nargs="+", default=[MIN_SCORE, 0.0])
    parser.add_argument("--counts", type=Path, help="a JSON file for each document's counts")
    options = parser.parse_args()
    detector = tfmd.load(options.model, chains=True)
    rows = [["Percent", "--min-score", "right", "of", "replaced", "rightly", "of"]]
    stored = {}
    for corpus, types in CORPORA.items():
        gold = read_documents(options.data / corpus / f"{options.split}.jsonlines")
        pairs = list(zip(gold, detector.pipe(gold), strict=True))
        for score in options.min_scores:
            each = [counts(*pair, types, score) for pair in pairs]
            right, made, replaced, rightly, wanted = map(sum, zip(*each, strict=True))
            shares = [f"{100 * n / max(1, wanted):.1f}" for n in (replaced, rightly)]
            precision = f"{100 * right / max(1, made):.1f}"
            rows.append([corpus, str(score), precision, str(made), *shares, str(wanted)])
            if score == MIN_SCORE:
                keyed = zip(gold, each, strict=True)
                stored[f"{corpus} {options.split}"] = [[d.doc_key, *n] for d, n in keyed]
    print_table(rows)
    if options.counts:
        command = f"python benchmarks/resolving.py data --split {options.split}"
        run = {"commands": [command], "model": options.model or DEFAULT_MODEL}
        run |= {"document_columns": ["key", *COUNTS], "documents": stored}
        options.counts.write_text(json.dumps(run) + "\n")


if __name__ == "__main__":
    main()

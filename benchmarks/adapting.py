"""How much to annotate: python benchmarks/adapting.py data/litbank --sizes 2 5 10 30 [--cold]

For each size, it adapts on so many training documents, and prints one JSON line of scores.
With --chains it adapts the linker too, and gives CoNLL F1 with singletons and without.
"""

import argparse
import json
import tempfile
from pathlib import Path

import tfmd
from tfmd.formats import read_documents, write_documents
from tfmd.metrics.mentions import count_mentions
from tfmd.metrics.report import coreference_report
from tfmd.workflows.adapt.adapting import adapt

COLD_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that the set-up prepared")
    parser.add_argument("--sizes", type=int, nargs="+", default=[2, 5, 10, 30])
    starts = parser.add_mutually_exclusive_group()
    starts.add_argument("--cold", action="store_true", help="start from the pretrained encoder")
    starts.add_argument("--model", help="go onward from this model instead of the default")
    parser.add_argument("--chains", action="store_true")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    train, gold = (
        read_documents(options.corpus / f"{s}.jsonlines") for s in ("train", options.split)
    )
    start = {"encoder": COLD_ENCODER} if options.cold else {"model": options.model}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            corrected, model = Path(folder, "corrected.jsonlines"), Path(folder, "model")
            write_documents(train[:size], corrected)
            adapt([str(corrected)], model, overrides=options.set, chains=options.chains, **start)
            pairs = list(zip(gold, tfmd.load(model).pipe(gold), strict=True))
            linked = list(tfmd.load(model, chains=True).pipe(gold)) if options.chains else []
        counts = [count_mentions([pair]) for pair in pairs]
        scores = {
            "documents": size,
            "tokens": sum(document.token_count for document in train[:size]),
            "start": "cold" if options.cold else "onward",
            "f1": round(100 * count_mentions(pairs).f1, 2),
            "counts": {
                d.doc_key: [c.gold, c.predicted, c.correct]
                for d, c in zip(gold, counts, strict=True)
            },
        }
        if linked:
            pairs = list(zip(gold, linked, strict=True))
            reports = (coreference_report(pairs, singletons) for singletons in (True, False))
            scores["conll_f1"] = [round(100 * report["conll_f1"], 2) for report in reports]
        print(json.dumps(scores), flush=True)


if __name__ == "__main__":
    main()

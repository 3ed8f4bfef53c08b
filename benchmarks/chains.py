"""The bundled linker: python benchmarks/chains.py --novel FILE --errors DATA_FOLDER

Times are those of whole processes, so keep the machine idle.
"""

import argparse
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bundled import measure

import tfmd
from tfmd.cli.printing import print_table
from tfmd.document import Document, Mention
from tfmd.document.mention import NAME, NOMINAL
from tfmd.formats import read_documents
from tfmd.languages.english import agreement

_PRONOUNS = {
    agreement.HE: "he, she",
    agreement.SHE: "he, she",
    agreement.IT: "it",
    agreement.THEY: "they",
    agreement.I: "I",
    agreement.WE: "we",
    agreement.YOU: "you",
}


def speed(novel: Path, runs: int) -> None:
    """The commands take turns, so that a change in the machine's load meets them all."""

    def run(text: Path, flags: str) -> list[str]:
        return measure(["-m", "tfmd", "predict", str(text), *flags.split()], 1)

    flags = ("", "--singletons", "--chains")
    turns = [[run(novel, flag) for flag in flags] for _ in range(runs)]
    rows = [["", "seconds", "CPU seconds", "peak GB"]]
    for flag, results in zip(flags, zip(*turns, strict=True), strict=True):
        medians = (statistics.median(map(float, column)) for column in zip(*results, strict=True))
        rows.append([f"The novel {flag}", *(f"{median:.2f}" for median in medians)])
    with tempfile.TemporaryDirectory() as folder:
        tenfold = Path(folder, "tenfold.txt")
        tenfold.write_bytes(novel.read_bytes() * 10)
        rows.append(["Ten times the novel --chains", *run(tenfold, "--chains")])
    print_table(rows)


def _sort(mention: Mention, earlier_heads: set[str], head: str) -> str:
    if mention.kind == NAME:
        return "A name"
    if mention.kind == NOMINAL:
        return f"A noun phrase with {'the same' if head in earlier_heads else 'a new'} head"
    return _PRONOUNS.get(agreement.PRONOUN_CLASSES.get(head, 0), "Another pronoun")


def _judged(gold: Document, found: Document) -> Iterator[tuple[str, bool]]:
    """Each found mention that refers back: is the one before it in its chain of its entity?"""
    mentions, tokens = {mention.span: mention for mention in found.mentions}, gold.tokens
    before = {b: a for chain in found.chains for a, b in zip(chain, chain[1:], strict=False)}
    for chain in gold.chains:
        heads: set[str] = set()
        for mention in (mentions[span] for span in sorted(chain) if span in mentions):
            head = tokens[mention.head or mention.start].lower()
            if heads:
                yield _sort(mention, heads, head), before.get(mention.span) in chain
            heads.add(head)


def errors(data: Path) -> None:
    detector, counts = tfmd.load(chains=True), []
    for corpus in ("gum", "litbank"):
        gold = read_documents(data / corpus / "dev.jsonlines")
        pairs = zip(gold, detector.pipe(gold), strict=True)
        counts.append(Counter(outcome for pair in pairs for outcome in _judged(*pair)))
    rows = [["", "GUM dev: right", "of", "LitBank dev: right", "of"]]
    for sort in sorted({sort for count in counts for sort, _ in count}):
        rows.append([sort])
        for count in counts:
            total = count[sort, True] + count[sort, False]
            rows[-1] += [f"{100 * count[sort, True] / max(1, total):.0f}", str(total)]
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--novel", type=Path, help="a long text: measures time and memory")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--errors", type=Path, help="the set-up's data: counts the right links")
    options = parser.parse_args()
    if options.novel:
        speed(options.novel, options.runs)
    if options.errors:
        errors(options.errors)


if __name__ == "__main__":
    main()

"""Chooses the unlabelled text that teaches the most about links.

    python scripts/choose_passages.py data/text data/novels -o data/passages.jsonl

Each folder gives an equal share, and so does each file within it. A file gives its passages with
the most pronouns of the third person. The best come first, so any start of the result is balanced.
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path

from tfmd.io.storage import atomic_write

_PASSAGE_WORDS, _FEWEST_WORDS = 700, 150
_PRONOUNS = re.compile(r"(?i)\b(he|him|his|she|her|they|them|their|its?)\b")
_JOINED = re.compile(r"\+\d+$")  # the id of a document that joins unrelated items
Passage = dict[str, str]


def documents_in(path: Path) -> Iterator[tuple[str, str]]:
    content = gzip.decompress(path.read_bytes()).decode()
    if path.name.endswith(".txt.gz"):
        yield path.name.removesuffix(".txt.gz"), content
        return
    records = map(json.loads, filter(None, content.split("\n")))
    yield from ((r["id"], r["text"]) for r in records if not _JOINED.search(r["id"]))


def passages_of(name: str, text: str) -> Iterator[Passage]:
    """Runs of whole paragraphs."""
    start = words = 0
    for line in re.finditer(r".*\n*", text):
        words += len(line[0].split())
        if words >= (_PASSAGE_WORDS if line[0] else _FEWEST_WORDS):
            yield {"id": f"{name}@{start}", "text": text[start : line.end()].strip()}
            start, words = line.end(), 0


def richness(passage: Passage) -> float:
    """`it` counts less, since it often means nothing."""
    found = [word.lower() for word in _PRONOUNS.findall(passage["text"])]
    return (len(found) - 0.7 * found.count("it")) / len(passage["text"].split())


def in_order(folders: list[Path]) -> Iterator[Passage]:
    placed = []
    for folder in folders:
        files = sorted(folder.glob("*.gz"))
        for file in files:
            own = [p for document in documents_in(file) for p in passages_of(*document)]
            words = 0
            for passage in sorted(own, key=richness, reverse=True):
                placed.append((words * len(files), passage))
                words += len(passage["text"].split())
    return (passage for _, passage in sorted(placed, key=lambda item: item[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--words", type=int, default=600_000)
    options = parser.parse_args()
    left = options.words
    with atomic_write(options.output) as stream:
        for passage in in_order(options.folders):
            if left > 0:
                stream.write(json.dumps(passage).encode() + b"\n")
            left -= len(passage["text"].split())


if __name__ == "__main__":
    main()

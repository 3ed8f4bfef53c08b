"""How time grows with ten times the input: python benchmarks/growth.py NOVEL

It times each reader, writer and scorer, on one long document and on many short ones, and the inputs
that once grew faster than their size. Times are CPU times, so other work disturbs them little.
"""

import argparse
import gc
import html
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from layouts import layouts

import tfmd
from tfmd import Document, Mention
from tfmd.cli.printing import print_table
from tfmd.formats import WRITERS, parse_files, read_documents, write_documents
from tfmd.formats.texts.text import from_text
from tfmd.metrics.pairing import pair_documents
from tfmd.metrics.report import coreference_report, score_report
from tfmd.metrics.singletons import Judged, singleton_report

LIMIT, SHORT_CHARACTERS, CHAINS = 11, 500, 50_000

Work = Iterator[tuple[str, Callable[[], object]]]


def annotated(text: str, key: str, shift: int = 0) -> Document:
    """Nested mentions, as many as a detector finds, in chains of five. `shift` makes errors."""
    document = from_text(text, key)
    spans = [
        (token, token + width)
        for first, sentence in zip(document.sentence_starts, document.sentences, strict=True)
        for token in range(first, first + len(sentence) - 2, 7)
        for width in (0, 2 - shift * (token % 2))
    ]
    document.clusters = [spans[max(0, n) : n + 5] for n in range(-shift, len(spans), 5)]
    mentions = (Mention(*span, score=0.9, label="person") for span in spans)
    return document.with_mentions(m.with_singleton_probability(0.3) for m in mentions)


def shapes(text: str) -> dict[str, list[str]]:
    cuts = range(0, len(text), SHORT_CHARACTERS)
    return {"one document": [text], "many": [text[at : at + SHORT_CHARACTERS] for at in cuts]}


def formats(text: str, folder: Path) -> Work:
    for shape, texts in shapes(text).items():
        documents = [annotated(part, f"part{number}") for number, part in enumerate(texts)]
        for name, writable in WRITERS.items():
            if len(documents) > 1 and writable.one_document:
                continue
            path = Path(tempfile.mkdtemp(dir=folder), f"out{writable.ending}")
            write = partial(write_documents, documents, path, name)
            write()
            yield f"write {name}, {shape}", write
            column = "text" if name in ("csv", "tsv", "parquet") else None
            if name not in ("text", "html"):  # a table of mentions is read as a text in each row
                yield (
                    f"read {name}, {shape}",
                    partial(read_documents, path, name, text_column=column),
                )
    for name, path in layouts(documents, folder):
        yield f"read {name}", partial(read_documents, path)
    body = "".join(f"<p>{html.escape(part)}</p>" for part in text.split("\n\n"))
    article = body.replace("<p>", '<sentence><cons sem="G#DNA">A</cons> ').replace(
        "/p>", "/sentence>"
    )
    files = {
        "text": text,
        "html": f"<html>{body}</html>",
        "xml": f"<article>{body}</article>",
        "genia": f"<set><article>{article}</article></set>",
    }
    for name, content in files.items():
        yield f"read {name}", partial(parse_files, {"file": content.encode()}, "file", name)


def scorers(text: str, folder: Path) -> Work:
    for shape, texts in shapes(text).items():
        gold, found = ([annotated(t, str(n), s) for n, t in enumerate(texts)] for s in (0, 1))
        pairs = pair_documents(gold, found, "gold", "found")
        by_spaces = [Document(d.doc_key, [(d.text or "").split()]) for d in gold]
        scores: dict[str, Callable[[], object]] = {
            "pair other tokens": partial(pair_documents, by_spaces, found, "gold", "found"),
            "score mentions": partial(score_report, pairs, labelled=True, breakdown=True),
            "score coreference": partial(coreference_report, pairs),
            "score singletons": partial(score_singletons, [(d, d) for d in gold]),
        }
        yield from ((f"{name}, {shape}", score) for name, score in scores.items())


def score_singletons(pairs: list[tuple[Document, Document]]) -> object:
    return singleton_report(Judged.of(pairs), 0.5)


def awkward(share: float) -> Work:
    """At a share of 1, these are as large as when they were found."""
    detector = tfmd.load(threads=1)
    texts = {
        "full stops": "Ada " + "." * round(30_000 * share) + " ran",
        "a URL": "See https://example.org/" + "a/b-c?d=1&" * round(1000 * share),
    }
    yield from ((f"predict {name}", partial(detector, text)) for name, text in texts.items())
    yield (
        "split Chinese",
        partial(from_text, "今天天气很好。我们去公园，好吗？" * round(12_500 * share)),
    )
    line = f"#begin document x{' ' * round(800_000 * share)}y\n0 Ada -\n#end document\n"
    yield "read spaces after #begin document", partial(parse_files, {"f": line.encode()}, "f")
    count = round(CHAINS * share)
    gold = Document("chains", [["a"] * (2 * count + 1)])
    gold, found = (
        replace(gold, clusters=[[(n, n), (n + 1, n + 1)] for n in range(first, 2 * count, 2)])
        for first in (0, 1)
    )
    yield "score chains that errors connect", partial(coreference_report, [(gold, found)])


def seconds(
    small: Callable[[], object], large: Callable[[], object], least: float
) -> tuple[float, float]:
    """The two take turns, each for about as long, so that a busy machine slows both alike."""

    def once(work: Callable[[], object], times: int) -> float:
        gc.collect()
        gc.freeze()  # so that the collector does not go through our inputs
        began = time.process_time()
        for _ in range(times):
            work()
        return (time.process_time() - began) / times

    turns: list[tuple[float, float]] = []
    while len(turns) < 2 or sum(turn[1] for turn in turns) < least:
        turns.append((once(small, 10), once(large, 1)))
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)


def all_work(part: str, copies: int, folder: Path) -> Work:
    text = "\n\n".join([part] * copies)
    return chain(formats(text, folder), scorers(text, folder), awkward(copies / 10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel", type=Path)
    parser.add_argument("--characters", type=int, default=150_000, help="of the larger input")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="time what has one of these in its name"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.3, help="the least for each larger input"
    )
    options = parser.parse_args()
    logging.disable()
    part = options.novel.read_text("utf-8")[: options.characters // 10]
    with tempfile.TemporaryDirectory() as folder:
        both = zip(*(all_work(part, copies, Path(folder)) for copies in (1, 10)), strict=True)
        times = {
            title: seconds(small, large, options.seconds)
            for (title, small), (_, large) in both
            if any(words in title for words in options.only)
        }
    ratios = {title: large / small for title, (small, large) in times.items()}
    rows = [[t, f"{a:.4f}", f"{b:.4f}", f"{ratios[t]:.1f}"] for t, (a, b) in times.items()]
    print_table([["Work", "CPU seconds", "At ten times the size", "Ratio"], *rows])
    over = [title for title, ratio in ratios.items() if ratio > LIMIT]
    print(f"\nOf {len(ratios)}, over {LIMIT} times: {'; '.join(over) or 'none'}")


if __name__ == "__main__":
    main()

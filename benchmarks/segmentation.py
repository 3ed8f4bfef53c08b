"""Compares ways to split raw text: python benchmarks/segmentation.py GUM_FOLDER EWT_FOLDER

The folders are GUM and UD_English-EWT as published. A library that is not installed is named and
passed over. `--novel` also gives tfmd's CPU time and memory on a long text.
"""

import argparse
import importlib
import logging
import textwrap
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ewt_text
import gum_text

from tfmd.cli.printing import print_table
from tfmd.languages.segmentation import segment
from tfmd.metrics.mentions import Counts

Split = Callable[[str], list[list[str]]]
"""A paragraph to sentences of tokens."""
LAYOUTS: dict[str, Callable[[list[str]], list[str]]] = {
    "paragraphs": list,
    "lines": lambda paragraphs: ["\n".join(paragraphs)],
    "wrapped": lambda paragraphs: [
        textwrap.fill(text, 72, break_long_words=False, break_on_hyphens=False)
        for text in paragraphs
    ],
}


def words_of(split: Callable[[str], Any], text: str) -> list[list[str]]:
    return [[text[start:end] for start, end in sentence] for sentence in split(text)]


def ours() -> Split:
    return partial(words_of, segment)


def syntok() -> Split:
    segmenter = importlib.import_module("syntok.segmenter")
    tokens = segmenter.Tokenizer(True, replace_not_contraction=False).tokenize
    return lambda text: [[t.value for t in s if t.value] for s in segmenter.segment(tokens(text))]


def blingfire() -> Split:
    bling = importlib.import_module("blingfire")
    return lambda text: [
        bling.text_to_words(sentence).split()
        for sentence in bling.text_to_sentences(text).split("\n")
    ]


def by_spacy(nlp: Any) -> Split:
    return lambda text: [[t.text for t in s if not t.is_space] for s in nlp(text).sents]


def spacy_rules() -> Split:
    nlp = importlib.import_module("spacy").blank("en")
    nlp.add_pipe("sentencizer")
    return by_spacy(nlp)


def en_core_web_sm() -> Split:
    """Its parser finds the sentences, as it does by default."""
    unused = ["tagger", "attribute_ruler", "lemmatizer", "ner"]
    return by_spacy(importlib.import_module("en_core_web_sm").load(exclude=unused))


def somajo() -> Split:
    splitter = importlib.import_module("somajo").SoMaJo("en_PTB")
    return lambda text: [[t.text for t in s] for s in splitter.tokenize_text([text])]


SPLITTERS = (ours, en_core_web_sm, spacy_rules, syntok, blingfire, somajo)


def places(sentences: list[list[str]]) -> list[tuple[int, int, int]]:
    """Each token's start and end, counting only what is not white space, and its sentence."""
    found, reached = [], 0
    for index, sentence in enumerate(sentences):
        for token in sentence:
            start, reached = reached, reached + len("".join(token.split()))
            found.append((start, reached, index))
    return found


def measure(split: Split, corpus: gum_text.Paragraphs) -> tuple[Counts, Counts, Counts, float]:
    """The counts of sentence ends, tokens and mentions in reach, and the CPU time."""
    began = time.process_time()
    results = [[s for text in paragraphs for s in split(text)] for paragraphs, _ in corpus]
    seconds = time.process_time() - began
    mentions = tokens = sentences = Counts()
    for result, (_, document) in zip(results, corpus, strict=True):
        gold, found = places(document.sentences), places(result)
        tokens += overlap(*({token[:2] for token in side} for side in (gold, found)))
        sentences += overlap(*(set({s: e for _, e, s in side}.values()) for side in (gold, found)))
        starts, ends = ({token[edge]: token[2] for token in found} for edge in (0, 1))
        spans = {(gold[m.start][0], gold[m.end][1]) for m in document.mentions}
        mentions += overlap(spans, {(a, b) for a, b in spans if starts.get(a, -1) == ends.get(b)})
    return sentences, tokens, mentions, seconds


def overlap(gold: set, found: set) -> Counts:
    return Counts(len(gold), len(found), len(gold & found))


def scores(split: Split, gum: gum_text.Paragraphs, ewt: gum_text.Paragraphs) -> list[str]:
    sentences, tokens, mentions, seconds = measure(split, gum)
    web_sentences, web_tokens, _, web_seconds = measure(split, ewt)
    shares = sentences.f1, tokens.f1, mentions.recall, web_sentences.f1, web_tokens.f1
    speed = (tokens.gold + web_tokens.gold) / (seconds + web_seconds)
    return [*(f"{100 * share:.2f}" for share in shares), f"{speed:,.0f}"]


def cost(split: Split, text: str) -> list[str]:
    seconds = []
    for _ in range(5):
        began = time.process_time()
        split(text)
        seconds.append(time.process_time() - began)
    tracemalloc.start()
    split(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [f"{min(seconds):.3f}", f"{peak / 1e6:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gum", type=Path)
    parser.add_argument("ewt", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--layout", choices=LAYOUTS, default="paragraphs")
    parser.add_argument("--only", nargs="+", choices=[make.__name__ for make in SPLITTERS])
    parser.add_argument("--size", type=int, help="how many documents of each corpus")
    parser.add_argument("--novel", type=Path)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # the readers' notices about empty nodes
    gum, ewt = (
        [(LAYOUTS[options.layout](text), document) for text, document in corpus[: options.size]]
        for corpus in (
            gum_text.read_paragraphs(options.gum, options.split),
            ewt_text.read_paragraphs(options.ewt, options.split),
        )
    )
    rows = [["", "GUM sentences", "tokens", "in reach", "EWT sentences", "tokens", "tokens/s"]]
    for make in SPLITTERS:
        try:
            if not options.only or make.__name__ in options.only:
                rows.append([make.__name__, *scores(make(), gum, ewt)])
        except ModuleNotFoundError as error:
            print(f"{error.name} is not installed")
    print_table(rows)
    if options.novel:
        text = options.novel.read_text("utf-8")
        print_table([["CPU seconds", "peak MB"], cost(ours(), text)])


if __name__ == "__main__":
    main()

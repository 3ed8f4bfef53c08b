"""Compares ways to split raw text, on GUM dev: python benchmarks/segmentation.py GUM_FOLDER

The folder is GUM as published. A library that is not installed is named and passed over.
"""

import argparse
import importlib
import time
from collections.abc import Callable
from pathlib import Path

from gum_text import Paragraphs, read_paragraphs

from tfmd.cli.printing import print_table
from tfmd.metrics.mentions import Counts

Split = Callable[[str], list[list[str]]]
"""A paragraph to sentences of tokens."""


def ours() -> Split:
    text = importlib.import_module("tfmd.formats.text")
    return lambda paragraph: text.from_text(paragraph).sentences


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


def spacy() -> Split:
    nlp = importlib.import_module("spacy").blank("en")
    nlp.add_pipe("sentencizer")
    return lambda text: [[t.text for t in s if not t.is_space] for s in nlp(text).sents]


def somajo() -> Split:
    splitter = importlib.import_module("somajo").SoMaJo("en_PTB")
    return lambda text: [[t.text for t in s] for s in splitter.tokenize_text([text])]


def places(sentences: list[list[str]]) -> list[tuple[int, int, int]]:
    """Each token's start and end, counting only what is not white space, and its sentence."""
    found, reached = [], 0
    for index, sentence in enumerate(sentences):
        for token in sentence:
            start, reached = reached, reached + len("".join(token.split()))
            found.append((start, reached, index))
    return found


def measure(split: Split, corpus: Paragraphs) -> list[str]:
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
    scores = (f"{100 * value:.2f}" for value in (mentions.recall, tokens.f1, sentences.f1))
    return [*scores, f"{tokens.gold / seconds:,.0f}"]


def overlap(gold: set, found: set) -> Counts:
    return Counts(len(gold), len(found), len(gold & found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gum", type=Path)
    corpus = read_paragraphs(parser.parse_args().gum, "dev")
    rows = [["", "mentions in reach", "token F1", "sentence F1", "tokens/s"]]
    for make in (ours, syntok, blingfire, spacy, somajo):
        try:
            rows.append([make.__name__, *measure(make(), corpus)])
        except ModuleNotFoundError as error:
            print(f"{error.name} is not installed")
    print_table(rows)


if __name__ == "__main__":
    main()

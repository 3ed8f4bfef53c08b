"""Trains the sentence splitter: python benchmarks/train_splitter.py GUM_FOLDER EWT_FOLDER

It reads the two training splits, and rewrites tfmd/languages/english/splitter.weights. Run it
after any change to the splitter's features. It needs scikit-learn.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import ewt_text
import gum_text
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tfmd.languages.english.line_breaks import line_features
from tfmd.languages.english.stops import find_stops
from tfmd.languages.english.tokens import find_tokens
from tfmd.languages.english.weights import FILTER_BITS, SIZE, STEPS, WEIGHTS, filter_bits, place

Example = tuple[list[str], bool]
"""Features, and whether a sentence ends there."""
INVERSE_PENALTY = 1.0


def common_words(corpus: gum_text.Paragraphs) -> bytes:
    """The Bloom filter of the words that several documents have, mostly in lower case."""
    documents: Counter[str] = Counter()
    for _, document in corpus:
        documents.update({word for words in document.sentences for word in words[1:]})
    bits = np.zeros(FILTER_BITS, bool)
    for word, count in documents.items():
        least = 2 if len(word) > 3 else 12  # short abbreviations often lack their full stop
        if word.isalpha() and word.islower() and count >= max(least, documents[word.title()]):
            bits[filter_bits(word)] = True
    return np.packbits(bits, bitorder="little").tobytes()


def stop_examples(paragraphs: list[str], ends: set[int]) -> Iterator[Example]:
    reached = 0
    for paragraph in paragraphs:
        tokens = find_tokens(paragraph)
        lengths = (len("".join(paragraph[start:end].split())) for start, end in tokens)
        starts = list(accumulate(lengths, initial=reached))
        reached = starts[-1]
        for stop in find_stops(paragraph, tokens):
            if isinstance(stop.verdict, list):
                yield stop.verdict, starts[stop.after] in ends


def line_examples(paragraphs: list[str], ends: set[int]) -> Iterator[Example]:
    """Any space could have been a line break, and any sentence could have lacked its stop."""
    words = " ".join(paragraphs).split()
    for reached, (last, first) in zip(accumulate(map(len, words)), pairwise(words), strict=False):
        last = last.rstrip(".!?") if reached in ends else last
        if last and not first[0].islower():
            yield line_features(last, first), reached in ends


def fit(examples: list[Example]) -> bytes:
    places = DictVectorizer()
    table = places.fit_transform(Counter(map(place, features)) for features, _ in examples)
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, tol=1e-6, max_iter=1000)
    model.fit(table, [ends for _, ends in examples])
    weights = np.zeros(SIZE)
    weights[places.feature_names_] = model.coef_[0]
    return np.round(weights * STEPS).clip(-127, 127).astype(np.int8).tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gum", type=Path)
    parser.add_argument("ewt", type=Path)
    folders = parser.parse_args()
    corpus = gum_text.read_paragraphs(folders.gum, "train")
    corpus += ewt_text.read_paragraphs(folders.ewt, "train")
    common = common_words(corpus)
    WEIGHTS.write_bytes(bytes(SIZE) + common)  # the features read it
    examples: list[Example] = []
    for paragraphs, document in corpus:
        ends = gum_text.sentence_ends(document)
        examples += [*stop_examples(paragraphs, ends), *line_examples(paragraphs, ends)]
    WEIGHTS.write_bytes(fit(examples) + common)
    print(f"{WEIGHTS}: trained on {len(examples):,} examples")


if __name__ == "__main__":
    main()

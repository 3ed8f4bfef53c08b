"""One contextual vector per token: from a detector's encoder, or from a frozen embedder."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.candidates import SpanScoring
from tfmd.document import Document
from tfmd.features.batching import cut_into_parts
from tfmd.features.inputs import ContextualVectors, Vectors
from tfmd.features.projection import Projection
from tfmd.models.identities import Embedder
from tfmd.runtime.contextual import VectorsFor
from tfmd.runtime.scoring import open_runner
from tfmd.runtime.stages import Progress
from tfmd.runtime.stored import StoredModel

Encoded = Iterator[tuple[Document, NDArray[np.float16]]]
"""Documents, each with its `[tokens, size]`."""
TokenVectors = Callable[[Iterable[Document], Projection, Progress], Encoded]
_WHITENING = 0.5
_SAMPLE_WORDS, _WORDS_PER_INPUT = 30_000, 40  # enough to find token vectors' leading components


def fit_projection(
    encode: TokenVectors, inputs: int, documents: list[Document], size: int
) -> Projection:
    worded = [document for document in documents if document.token_count]
    enough = max(_SAMPLE_WORDS, _WORDS_PER_INPUT * inputs)
    stride = 1 + sum(document.token_count for document in worded) // enough
    sample = encode(worded[::stride], Projection.identity(inputs), None)
    return Projection.fit((vectors for _, vectors in sample), size, _WHITENING)


def from_detector(detector: StoredModel, cached: bool = False) -> TokenVectors:
    """Only training keeps the embeddings of what it reads in the feature cache."""
    options = detector.options if cached else replace(detector.options, cache=None)
    runner = open_runner(replace(detector, options=options))

    def encode(
        documents: Iterable[Document], projection: Projection, progress: Progress
    ) -> Encoded:
        scored = SpanScoring(runner, math.inf, [projection]).in_parts(documents, progress)
        return ((document, candidates.token_vectors[0]) for document, candidates in scored)

    return encode


def from_embedder(embedder: Embedder, vectors_for: VectorsFor, whole: bool) -> TokenVectors:
    """All layers side by side. Unless `whole`, as a cache has it, a long text is read in parts."""

    def side_by_side(part: Document, vectors: ContextualVectors | None) -> Iterator[Vectors]:
        assert vectors is not None
        for index, sentence in enumerate(part.sentences):
            if sentence:
                out = np.zeros((len(sentence), embedder.size, embedder.layers), np.float32)
                vectors.read(0, index, 0, out)
                yield out.reshape(len(sentence), -1)

    def encode(
        documents: Iterable[Document], projection: Projection, progress: Progress
    ) -> Encoded:
        for document in documents:
            done = [np.zeros((0, projection.size), np.float16)]
            for part in [document] if whole else cut_into_parts(document):
                if part.token_count:
                    sentences = list(side_by_side(part, vectors_for([part])))
                    done.append(projection(np.concatenate(sentences)))
                if progress:
                    progress(part.token_count)
            yield document, np.concatenate(done)

    return encode

"""Hides tokens such as a lone soft hyphen, which would be unknown words and derail a network."""

from dataclasses import replace

import numpy as np
import regex

from tfmd.decoding import Candidates
from tfmd.document import Document

_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Z}\ufffd]*")


class VisibleTokens:
    def __init__(self, whole: Document) -> None:
        tokens = whole.tokens
        hidden = set(filter(_INVISIBLE.fullmatch, set(tokens)))
        sentences = [[t for t in sentence if t not in hidden] for sentence in whole.sentences]
        self.document = Document(whole.doc_key, sentences)
        self._count = len(tokens)
        self._places = np.flatnonzero([token not in hidden for token in tokens]).astype(np.int32)

    def among_all(self, candidates: Candidates) -> Candidates:
        """Number the spans of `document` as the whole does."""
        starts, ends = self._places[candidates.starts], self._places[candidates.ends]
        vectors = candidates.token_vectors
        if vectors is not None and len(vectors) < self._count:
            vectors = np.zeros((self._count, vectors.shape[1]), vectors.dtype)
            vectors[self._places] = candidates.token_vectors
        return replace(
            candidates, token_count=self._count, starts=starts, ends=ends, token_vectors=vectors
        )

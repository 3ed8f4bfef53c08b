"""One contextual vector per token: from a detector's encoder, or from a frozen embedder."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tfmd.corpora.embedder import Embedder
from tfmd.corpora.provenance import Provenance
from tfmd.decoding import Selection
from tfmd.document import Document
from tfmd.export_folder import LITERT_FILE, SAVED_MODEL
from tfmd.features.inputs import ContextualVectors, Vectors
from tfmd.features.projection import Projection
from tfmd.inference.annotator import VectorsFor
from tfmd.inference.detector import BUNDLED, Detector, Progress, cut_into_parts
from tfmd.inference.loading import weights_file
from tfmd.inference.opening import ModelSource
from tfmd.storage import file_digest

Encoded = Iterator[tuple[Document, NDArray[np.float16]]]
"""Documents, each with its `[tokens, size]`."""
TokenVectors = Callable[[Iterable[Document], Progress], Encoded]


def model_source(folder: str, embedder: str | None = None) -> ModelSource:
    """A setting names a model by its folder, or as `bundled`."""
    return ModelSource.of(BUNDLED if folder == "bundled" else Path(folder), embedder)


def identity_of(source: ModelSource) -> Provenance:
    folder = source.folder
    exported = {"litert": LITERT_FILE, "savedmodel": f"{SAVED_MODEL}/variables/variables.index"}
    own = folder / exported[source.runtime] if source.runtime in exported else weights_file(folder)
    name = "the bundled model" if folder == BUNDLED.resolve() else folder.name
    return Provenance(f"{name} ({source.description.corpus})", file_digest(own))


def encoder_size(source: ModelSource) -> int:
    bert = source.description.bert
    return bert.hidden_size if bert else 2 * source.description.settings.contextualization_size


class TokenEncoder(Detector):
    """A detector whose candidates carry its encoder's vectors."""

    def __init__(
        self, source: ModelSource, selection: Selection, projection: Projection | None
    ) -> None:
        super().__init__(source, selection)
        self._annotator = replace(self._annotator, token_projection=projection)

    def encode(self, documents: Iterable[Document], progress: Progress = None) -> Encoded:
        for document, candidates in self._scored(documents, math.inf, progress):
            assert candidates.token_vectors is not None
            yield document, candidates.token_vectors


def from_detector(source: ModelSource, projection: Projection) -> TokenVectors:
    return TokenEncoder(source, Selection("high_f1"), projection).encode


def from_embedder(
    embedder: Embedder, vectors_for: VectorsFor, projection: Projection, whole: bool
) -> TokenVectors:
    """All layers side by side. Unless `whole`, as a cache has it, a long text is read in parts."""

    def side_by_side(part: Document, vectors: ContextualVectors | None) -> Iterator[Vectors]:
        assert vectors is not None
        for index, sentence in enumerate(part.sentences):
            if sentence:
                out = np.zeros((len(sentence), embedder.size, embedder.layers), np.float32)
                vectors.read(0, index, 0, out)
                yield out.reshape(len(sentence), -1)

    def encode(documents: Iterable[Document], progress: Progress = None) -> Encoded:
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

"""A model's contextual embeddings: from the feature cache, or computed as they are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.inputs import ContextualVectors, Vectors
from tfmd.models.description import Description
from tfmd.models.identities import Embedder
from tfmd.runtime.embedders import load_embedder, locate
from tfmd.runtime.options import RunOptions
from tfmd.runtime.threads import limit_tensorflow

VectorsFor = Callable[[Sequence[Document]], ContextualVectors | None]


def contextual_vectors(description: Description, options: RunOptions) -> VectorsFor:
    return side_by_side(description.embedders, partial(vectors_of, options=options))


def side_by_side(
    embedders: list[Embedder], open_vectors: Callable[[Embedder], VectorsFor]
) -> VectorsFor:
    each, sizes = list(map(open_vectors, embedders)), [embedder.size for embedder in embedders]
    if len(each) < 2:
        return each[0] if each else lambda documents: None
    return lambda documents: JoinedVectors([vectors(documents) for vectors in each], sizes)


def vectors_of(embedder: Embedder, options: RunOptions) -> VectorsFor:
    if options.cache:
        from tfmd.runtime.caching import CachedFeatures  # needs h5py

        # Opened late, since another embedder may yet take the cache's plain name.
        opened = cache(partial(CachedFeatures, options.cache, embedder, options.embedder))
        return lambda documents: opened()(documents)
    limit_tensorflow(options.threads)
    import tfmd.nn.bert  # noqa: F401  (a light install is told so before any download)

    try:
        found = locate(embedder, options.embedder)
    except TfmdError as error:
        raise TfmdError(f"the model's features {error}; name that folder with --embedder") from None
    embed = load_embedder(found, options.quantized_embedder, options.threads)
    return lambda documents: VectorsInMemory(embed(documents))


@dataclass(frozen=True)
class VectorsInMemory:
    documents: list[list[Vectors]]

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        out[:] = self.documents[document][sentence][first : first + len(out)]


@dataclass(frozen=True)
class JoinedVectors:
    parts: list[ContextualVectors | None]
    sizes: list[int]

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        each = [np.empty((len(out), size, out.shape[2]), np.float32) for size in self.sizes]
        for part, own in zip(self.parts, each, strict=True):
            assert part is not None
            part.read(document, sentence, first, own)
        np.concatenate(each, axis=1, out=out)

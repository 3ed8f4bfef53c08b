"""A model's contextual embeddings: from the feature cache, or computed as they are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.inputs import ContextualVectors, Vectors
from tfmd.models.description import Description
from tfmd.runtime.embedders import load_embedder, locate
from tfmd.runtime.options import RunOptions
from tfmd.runtime.threads import limit_tensorflow

VectorsFor = Callable[[Sequence[Document]], ContextualVectors | None]


def contextual_vectors(description: Description, options: RunOptions) -> VectorsFor:
    if description.embedder is None:
        return lambda documents: None
    if options.cache:
        from tfmd.runtime.caching import CachedFeatures  # needs h5py

        return CachedFeatures(options.cache, description.embedder, options.embedder)
    limit_tensorflow(options.threads)
    import tfmd.nn.bert  # noqa: F401  (a light install is told so before any download)

    try:
        found = locate(description.embedder, options.embedder)
    except TfmdError as error:
        raise TfmdError(f"the model's features {error}; name that folder with --embedder") from None
    embed = load_embedder(found, options.quantized_embedder, options.threads)
    return lambda documents: VectorsInMemory(embed(documents))


@dataclass(frozen=True)
class VectorsInMemory:
    documents: list[list[Vectors]]

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        out[:] = self.documents[document][sentence][first : first + len(out)]

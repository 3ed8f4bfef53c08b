"""What a network reads, and where that is kept."""

from dataclasses import dataclass
from typing import Annotated

from tfmd.models.identities import BERT_LAYERS, Pooling
from tfmd.settings import FREE, ON_REQUEST, SHAPE, CommonSettings, Range, VectorFile, at_least

_WIDTHS = Range(lambda widths: min(widths, default=0) > 0, "widths above 0")


@dataclass(frozen=True, kw_only=True)
class InputSettings(CommonSettings):
    """Embeddings are compared by their content, so the places that they are read from are free."""

    max_sentence_tokens: Annotated[int, at_least(4), ON_REQUEST] = 300
    max_bert_sent_len: Annotated[int, at_least(6), SHAPE] = 512
    max_span_width: Annotated[int, SHAPE] = 0
    word_shapes: Annotated[bool, SHAPE] = False
    filter_widths: Annotated[tuple[int, ...], _WIDTHS, SHAPE] = (3, 4, 5)
    embedder: Annotated[str, FREE] = "auto"
    embedder_layers: Annotated[int, at_least(1), SHAPE] = BERT_LAYERS
    embedder_pooling: Annotated[Pooling, SHAPE] = "mean"
    lm_path: Annotated[str, FREE] = "elmo_cache.hdf5"
    test_lm_path: Annotated[str, FREE] = ""
    lm_size: Annotated[int, FREE] = 0
    lm_layers: Annotated[int, FREE] = 0
    context_embeddings: Annotated[VectorFile, FREE] = VectorFile()
    head_embeddings: Annotated[VectorFile, FREE] = VectorFile()
    char_vocab_path: Annotated[str, FREE] = ""

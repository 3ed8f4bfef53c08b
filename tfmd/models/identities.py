"""How a model, a cache or the set-up records the embeddings and corpora that it stands on."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self

from tfmd.errors import TfmdError

ELMO_HANDLE = "https://tfhub.dev/google/elmo/2"
STAND_IN_BERT = "google-bert/bert-base-cased"
STAND_IN_FOR_GLOVE = "(stand-in for GloVe)"
BERT_LAYERS = 3
Pooling = Literal["mean", "first", "max"]
"""How the vectors of a token's wordpieces become one."""
BERT_CONTROLS, ROBERTA_CONTROLS = ("[UNK]", "[CLS]", "[SEP]"), ("<unk>", "<s>", "</s>")
"""The pieces for an unknown word, and for the start and the end of a text."""


@dataclass(frozen=True)
class Embedder:
    kind: str
    """`elmo` or `bert`."""
    source: str
    """Where it was loaded from: a hint for finding it again, no part of its identity."""
    fingerprint: str
    """A digest of its weights; empty for the ELMo behind a dali-md cache or model."""
    size: int
    layers: int
    pooling: Pooling = "mean"

    @classmethod
    def unidentified_elmo(cls, size: int, layers: int) -> "Embedder":
        return cls("elmo", ELMO_HANDLE, "", size, layers)

    def matches(self, other: "Embedder") -> bool:
        """Whether a model trained on one's vectors may read the other's."""
        same_reading = (self.layers, self.pooling) == (other.layers, other.pooling)
        return same_reading and self.has_weights_of(other)

    def has_weights_of(self, other: "Embedder") -> bool:
        if (self.kind, self.size) != (other.kind, other.size):
            return False
        return self.fingerprint == other.fingerprint or "" in (self.fingerprint, other.fingerprint)

    @property
    def departures(self) -> list[str]:
        """Where a BERT is read otherwise than by default."""
        layers = [f"{self.layers} layers"] * (self.kind == "bert" and self.layers != BERT_LAYERS)
        return layers + [f"{self.pooling} pooling"] * (self.pooling != "mean")

    def __str__(self) -> str:
        if self.kind == "bert":
            how = f" with {' and '.join(self.departures)}" if self.departures else ""
            name = re.sub(r"@[0-9a-f]{40}$", "", self.source)
            return f"frozen {name}{how} (stand-in for ELMo)"
        if not self.fingerprint:
            return f"ELMo as cached by dali-md ({self.layers} layers of {self.size})"
        return "ELMo" if self.source == ELMO_HANDLE else f"ELMo from {self.source}"


@dataclass(frozen=True)
class WordVectorFile:
    """A file of word vectors. As with `Embedder`, the fingerprint alone identifies it."""

    name: str
    path: str
    fingerprint: str
    size: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class WordpieceVocabulary:
    pieces: list[str]
    lowercase: bool
    strip_accents: bool | None = None
    tokenizer: str = ""
    """The encoder's `tokenizer.json`, unless it is BERT's WordPiece."""
    splits_chinese: bool = True

    @property
    def controls(self) -> tuple[str, str, str]:
        is_robertas = self.tokenizer and ROBERTA_CONTROLS[1] in self.pieces
        return ROBERTA_CONTROLS if is_robertas else BERT_CONTROLS


@dataclass(frozen=True)
class BertShape:
    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int
    hidden_act: str
    layer_norm_eps: float = 1e-12

    def with_layers(self, layers: int, name: str) -> Self:
        """The lowest `layers` of the BERT called `name`, or all of them for 0."""
        if layers > self.num_hidden_layers:
            raise TfmdError(f"{name}: has {self.num_hidden_layers} layers; lower bert_layers")
        return replace(self, num_hidden_layers=layers or self.num_hidden_layers)


@dataclass(frozen=True)
class Provenance:
    name: str
    digest: str
    split: str = ""
    stands_in_for: str = ""

    def __str__(self) -> str:
        name = f"{self.name} {self.split}".strip()
        return f"{name} (stand-in for {self.stands_in_for})" if self.stands_in_for else name

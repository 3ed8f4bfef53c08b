"""What a stored model says about itself."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Generic, Self, TypeVar

from tfmd.languages.familiar import FamiliarWords
from tfmd.models.identities import (
    BertShape,
    Embedder,
    Provenance,
    WordpieceVocabulary,
    WordVectorFile,
)
from tfmd.settings.typed import CommonSettings

S = TypeVar("S", bound=CommonSettings, covariant=True)
IF_ABSENT = "if_absent"
"""In a field's metadata: its value for the models that were stored before it existed."""


def relied_on(change: str, phrase: str = "") -> Any:
    """A field for a model that fed the training.

    `change` is what a refusal to resume calls another one, and `phrase` names it beside scores.
    """
    return field(default=None, metadata={"change": change, "phrase": phrase})


@dataclass(frozen=True)
class Calibration:
    """A span's log-odds become `scale * log_odds + shift`, which keeps their order."""

    scale: float
    shift: float
    fitted_on: str


@dataclass(frozen=True)
class Description(Generic[S]):
    """All that is needed to rebuild a network and its inputs. What is empty, it does not read."""

    settings: S
    labels: list[str] = field(default_factory=list)
    corpus: Provenance | None = None
    dev_corpus: Provenance | None = None
    embedder: Embedder | None = None
    context_vectors: WordVectorFile | None = None
    head_vectors: WordVectorFile | None = None
    characters: list[str] = field(default_factory=list)
    bert: BertShape | None = None
    wordpieces: WordpieceVocabulary | None = None
    started_from: Provenance | None = relied_on("another model to start from", "onward from")
    teacher: Provenance | None = relied_on("another teacher or unlabelled text", "taught by")
    calibration: Calibration | None = None
    familiar: FamiliarWords | None = None
    """Of a model that is not English."""
    second_embedder: Embedder | None = None

    @property
    def embedders(self) -> list[Embedder]:
        """Their vectors are read side by side, layer by layer."""
        return [embedder for embedder in (self.embedder, self.second_embedder) if embedder]

    @property
    def embedded_size(self) -> int:
        return sum(embedder.size for embedder in self.embedders)

    @property
    def trained_on(self) -> str:
        told = [(f.metadata.get("phrase"), getattr(self, f.name)) for f in fields(self)]
        others = [f"{phrase} {model}" for phrase, model in told if phrase and model]
        return ", ".join([str(self.corpus or "not recorded (a dali-md checkpoint)"), *others])

    @property
    def embeddings(self) -> str:
        """What the model reads, in words, to stand beside its scores."""
        if self.bert:
            return f"{vars(self.settings)['bert_model']}, fine-tuned"
        names = [str(e) for e in (*self.embedders, self.context_vectors, self.head_vectors) if e]
        return ", ".join(dict.fromkeys(names + ["characters"] * bool(self.characters)))

    @property
    def token_size(self) -> int:
        """Of the vector that a detector gives the later stages for each token."""
        if self.embedder and vars(self.settings)["share_embedder"]:
            return self.embedder.size * self.embedder.layers
        lstm_size = vars(self.settings)["contextualization_size"]
        return self.bert.hidden_size if self.bert else 2 * int(lstm_size)

    def has_embedders_of(self, other: "Description") -> bool:
        ours, theirs = self.embedders, other.embedders
        return len(ours) == len(theirs) and all(map(Embedder.matches, ours, theirs))

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"settings": self.settings.as_dict()}

    def resuming(self, earlier: "Description") -> Self:
        """A run that an earlier release began goes on under that release's rules."""
        rules = (part.name for part in fields(self) if IF_ABSENT in part.metadata)
        return replace(self, **{name: getattr(earlier, name) for name in rules})


@dataclass(frozen=True)
class DownstreamDescription(Description[S]):
    """Of a model that works on mentions, with the other models that its training relied on."""

    mentions_from: Provenance | None = relied_on("other mentions", "on the mentions of")
    tokens_from: Provenance | None = relied_on("another encoder")
    """The detector whose encoder gives its token vectors."""

    @property
    def embeddings(self) -> str:
        return f"the encoder of {self.tokens_from}" if self.tokens_from else super().embeddings

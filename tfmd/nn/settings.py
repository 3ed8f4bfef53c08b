"""The settings of encoders, span scorers and the training loop. Defaults are the paper's."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tfmd.features.settings import InputSettings
from tfmd.settings.typed import FREE, POSITIVE, RATE, SHAPE, CommonSettings

WORD_EMBEDDINGS = "encoder/bert/embeddings.word_embeddings.weight"
"""The weight that `frozen_embeddings` keeps as it is."""


@dataclass(frozen=True, kw_only=True)
class EncoderSettings(InputSettings):
    encoder: Annotated[Literal["bilstm", "bert"], SHAPE] = "bilstm"
    second_embedder: Annotated[str, SHAPE] = ""
    char_embedding_size: Annotated[int, SHAPE] = 0
    filter_size: Annotated[int, POSITIVE, SHAPE] = 50
    contextualization_size: Annotated[int, POSITIVE, SHAPE] = 200
    contextualization_layers: Annotated[int, POSITIVE, SHAPE] = 3
    lexical_dropout_rate: Annotated[float, RATE] = 0.5
    lstm_dropout_rate: Annotated[float, RATE] = 0.4
    bert_model: Annotated[str, SHAPE] = "google-bert/bert-base-cased"
    bert_layers: Annotated[int, SHAPE] = 0
    bert_dropout_rate: Annotated[float, RATE] = 0.1
    frozen_embeddings: bool = False
    frozen_layers: int = 0

    def is_frozen(self, weight: str) -> bool:
        """No gradient is computed below the lowest weight that learns."""
        if not self.frozen_layers:
            return self.frozen_embeddings and weight == WORD_EMBEDDINGS
        layers = (f"encoder/bert/encoder.layer.{layer}." for layer in range(self.frozen_layers))
        return weight.startswith(("encoder/bert/embeddings.", *layers))


@dataclass(frozen=True, kw_only=True)
class ScorerSettings(InputSettings):
    scorer: Annotated[Literal["biaffine", "ffnn"], SHAPE] = "biaffine"
    ffnn_size: Annotated[int, POSITIVE, SHAPE] = 150
    ffnn_depth: Annotated[int, POSITIVE, SHAPE] = 2
    feature_size: Annotated[int, SHAPE] = 0
    model_heads: Annotated[bool, SHAPE] = False
    dropout_rate: Annotated[float, RATE] = 0.2


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(CommonSettings):
    seed: int = 0
    batching: Literal["document", "length"] = "document"
    max_training_sentences: Annotated[int, POSITIVE] = 50
    batch_words: Annotated[int, POSITIVE] = 600
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: Annotated[float, POSITIVE] = 0.001
    scorer_learning_rate: float = 0.0
    schedule: Literal["exponential", "linear"] = "exponential"
    decay_rate: Annotated[float, POSITIVE] = 0.999
    decay_frequency: Annotated[int, POSITIVE] = 100
    warmup_steps: int = 0
    max_gradient_norm: Annotated[float, POSITIVE] = 5.0
    average_decay: Annotated[float, RATE] = 0.0
    max_step: Annotated[int, POSITIVE, FREE] = 40000
    max_epochs: Annotated[int, FREE] = 0
    patience: Annotated[int, FREE] = 0
    eval_frequency: Annotated[int, FREE] = 500
    report_frequency: Annotated[int, POSITIVE, FREE] = 100
    checkpoint_seconds: Annotated[int, FREE] = 120

    def patience_after(self, evaluations: int) -> float:
        """How many evaluations without a gain end the run; 0 is never."""
        return self.patience

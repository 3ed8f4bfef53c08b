"""The detector's network: any encoder under any span scorer."""

from collections.abc import Callable, Mapping

from tfmd.detection.links.arrays import LINK_CODES
from tfmd.detection.settings import DetectionSettings
from tfmd.features.inputs import input_shapes
from tfmd.models.description import Description
from tfmd.nn.backend import tf
from tfmd.nn.encoders import BertTokenEncoder, BiLstmEncoder, Encoder
from tfmd.nn.network import Network
from tfmd.nn.parts import Part, Randomness, Tensors
from tfmd.nn.scorers import BiaffineScorer, FeedForwardScorer
from tfmd.nn.window_links import WindowLinks

_ENCODERS: dict[str, Callable[..., Encoder]] = {"bilstm": BiLstmEncoder, "bert": BertTokenEncoder}
_SCORERS: dict[str, Callable[..., Part]] = {"biaffine": BiaffineScorer, "ffnn": FeedForwardScorer}


class SpanNetwork(Network):
    suits_xla = True

    def __init__(self, encoder: Encoder, scorer: Part, signature: Mapping[str, tf.TensorSpec]):
        super().__init__("span_network", encoder, scorer, signature)
        self.links: WindowLinks | None = None
        self._link_weight = 0.0

    def learn_links(self, weight: float) -> None:
        """Add a loss on links. Their number varies from batch to batch, so it does without XLA."""
        self.links = WindowLinks(self.scorer.random, self.encoder.size, LINK_CODES)
        self._link_weight, self.suits_xla = weight, False

    def training_weights(self) -> dict[str, tf.Variable]:
        weights = self.links.named_weights() if self.links else {}
        return {f"links/{name}": weight for name, weight in weights.items()}

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        """Return `[rows, spans, classes]`."""
        encoded = self.encoder(inputs, training=training)
        return self.scorer(encoded, inputs["spans"], training=training)

    def scores_and_tokens(self, inputs: Tensors) -> Tensors:
        encoded = self.encoder(inputs)
        return {"scores": self.scorer(encoded, inputs["spans"]), "token_vectors": encoded.tokens}

    def target_signature(self, settings: DetectionSettings) -> dict[str, tf.TensorSpec]:
        targets = {"targets": tf.TensorSpec([None, None], tf.int32)}
        if settings.teacher:
            targets["soft_targets"] = tf.TensorSpec([None, None, None], tf.float32)
        return targets | (self.links.signature() if self.links else {})

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        """Cross entropy over all candidates: a sigmoid's for one class, else a softmax's."""
        targets = batch["targets"]
        encoded = self.encoder({name: batch[name] for name in self.signature}, training=training)
        scores = self.scorer(encoded, batch["spans"], training=training)
        classes, soft = tf.maximum(targets, 0), batch.get("soft_targets")
        if scores.shape[-1] == 1:
            gold = tf.cast(classes, tf.float32) if soft is None else tf.squeeze(soft, -1)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(gold, tf.squeeze(scores, -1))
        elif soft is not None:
            losses = tf.nn.softmax_cross_entropy_with_logits(soft, scores)
        else:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(classes, scores)
        loss = tf.reduce_sum(tf.where(targets >= 0, losses, 0.0))
        if self.links:
            loss += self._link_weight * self.links.summed_loss(encoded.tokens, batch)
        return loss


def build_network(
    description: Description[DetectionSettings], bfloat16: bool = False
) -> SpanNetwork:
    """The one place where settings become layers. A BERT still needs its weights."""
    settings = description.settings
    random = Randomness(settings.seed)
    options = {"bfloat16": True} if bfloat16 else {}
    encoder = _ENCODERS[settings.encoder](random, description, **options)
    scorer = _SCORERS[settings.scorer](random, settings, encoder, 1 + len(description.labels))
    signature = {name: tf.TensorSpec(*spec) for name, spec in input_shapes(description).items()}
    return SpanNetwork(encoder, scorer, signature)

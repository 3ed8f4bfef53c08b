"""The resolver's loss. `ranking` has the same two networks in NumPy, for prediction."""

from tfmd.models.folder import Arrays
from tfmd.nn.backend import tf
from tfmd.nn.network import Network
from tfmd.nn.parts import Part, Randomness, Tensors
from tfmd.resolvers.stanford.retrained.batches import MARGIN
from tfmd.resolvers.stanford.retrained.ranking import layers_of
from tfmd.resolvers.stanford.retrained.settings import ClarkSettings


class RankerNetwork(Network):
    def __init__(self, settings: ClarkSettings, start: Arrays) -> None:
        scorer = Part("scorer", Randomness(settings.seed))
        for name, value in start.items():
            scorer.weight(name.removeprefix("scorer/"), value)
        signature = {
            "mentions": tf.TensorSpec([None, len(start["scorer/new/0/kernel"])]),
            "pairs": tf.TensorSpec([None, len(start["scorer/link/0/kernel"])]),
            "rivals": tf.TensorSpec([None, 2], tf.int32),
            "costs": tf.TensorSpec([None]),
            "lengths": tf.TensorSpec([1], tf.int32),
        }
        super().__init__("clark", None, scorer, signature)
        self._dropout_rate = settings.dropout_rate

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        new = self._scores("new", batch["mentions"], training)
        links = self._scores("link", batch["pairs"], training)
        right, wrong = tf.unstack(tf.gather(tf.concat([new, links], 0), batch["rivals"]), axis=1)
        return tf.reduce_sum(batch["costs"] * tf.nn.relu(MARGIN + wrong - right))

    def _scores(self, network: str, x: tf.Tensor, training: bool) -> tf.Tensor:
        for kernel, bias in layers_of(self.named_weights(), network):
            x = x @ kernel + bias
            if x.shape[1] > 1:
                x = self.scorer.random.dropout(tf.nn.relu(x), self._dropout_rate, training)
        return x[:, 0]

"""The ranker's network. `ranker` repeats it in NumPy, for prediction."""

from tfmd.linker.numpy_network import IMPOSSIBLE
from tfmd.linker.speakers.features import FEATURES, NEIGHBOURS
from tfmd.linker.speakers.ranker import MESSAGE_SIZE, ROLES
from tfmd.linker.speakers.settings import SpeakerSettings
from tfmd.nn.backend import tf
from tfmd.nn.network import Network
from tfmd.nn.parts import Linear, Part, Randomness, Tensors

_ROLE_WEIGHTS = (1.0, 0.5)
_LAST_ROUNDS = 3  # that the loss counts


class SpeakerScorer(Part):
    """In each round, a candidate hears what was thought of the same entity in the turns around."""

    def __init__(self, settings: SpeakerSettings) -> None:
        super().__init__("scorer", Randomness(settings.seed))
        self.settings, size = settings, settings.hidden_size
        heard = (len(NEIGHBOURS) + 1 + ROLES) * MESSAGE_SIZE
        self.first = self.part(Linear("first", self.random, FEATURES, 2 * size))
        self.second = self.part(Linear("second", self.random, 2 * size, size))
        self.heard = self.part(Linear("heard", self.random, heard, size))
        self.hidden = self.part(Linear("hidden", self.random, size, size))
        self.top = self.part(Linear("output", self.random, size, MESSAGE_SIZE))

    def call(self, inputs: Tensors, training: bool = False) -> list[tf.Tensor]:
        """For each round, log-probabilities `[turns, 1 + candidates, roles]`, with nobody first."""
        rate, real = self.settings.dropout_rate, inputs["real"][:, :, None]
        features = self.random.dropout(inputs["features"], rate / 2, training)
        own = self.second(self.random.dropout(tf.nn.relu(self.first(features)), rate, training))
        turns, width = tf.shape(own)[0], tf.shape(own)[1]
        messages, rounds = tf.zeros([turns, width, MESSAGE_SIZE]), []
        for _ in range(self.settings.speaker_rounds):
            flat = tf.pad(tf.reshape(messages, [-1, MESSAGE_SIZE]), [[1, 0], [0, 0]])
            beside = tf.reshape(tf.gather(flat, inputs["beside"]), [turns, width, -1])
            rivals = tf.matmul(messages[:, :, :ROLES], messages, transpose_a=True)
            rivals = tf.tile(tf.reshape(rivals, [turns, 1, -1]), [1, width, 1])
            x = tf.nn.relu(own + self.heard(tf.concat([beside, messages, rivals], axis=2)))
            x = self.top(tf.nn.relu(self.hidden(x)))
            scores = tf.pad(tf.where(real, x[:, :, :ROLES], IMPOSSIBLE), [[0, 0], [1, 0], [0, 0]])
            rounds.append(scores - tf.reduce_logsumexp(scores, axis=1, keepdims=True))
            messages = tf.concat([tf.exp(rounds[-1][:, 1:]), tf.tanh(x[:, :, ROLES:])], axis=2)
        return rounds


class SpeakerNetwork(Network):
    def __init__(self, settings: SpeakerSettings) -> None:
        signature = {
            "features": tf.TensorSpec([None, None, FEATURES]),
            "real": tf.TensorSpec([None, None], tf.bool),
            "beside": tf.TensorSpec([None, None, len(NEIGHBOURS)], tf.int32),
        }
        super().__init__("speakers", None, SpeakerScorer(settings), signature)

    def target_signature(self, settings: object) -> dict[str, tf.TensorSpec]:
        right = tf.TensorSpec([None, None, ROLES], tf.bool)
        return {"right": right, "lengths": tf.TensorSpec([None], tf.int32)}

    def summed_loss(self, batch: Tensors, training: bool) -> tf.Tensor:
        """Where the corpus does not say, every choice is right."""
        rounds = self.scorer({name: batch[name] for name in self.signature}, training=training)
        right = (tf.where(batch["right"], scores, IMPOSSIBLE) for scores in rounds[-_LAST_ROUNDS:])
        losses = [-tf.reduce_logsumexp(scores, axis=1) * _ROLE_WEIGHTS for scores in right]
        return tf.reduce_sum(losses) / len(losses)

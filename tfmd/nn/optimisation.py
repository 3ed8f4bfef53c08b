"""One training step, and all the state that it changes."""

from collections.abc import Iterator
from contextlib import contextmanager

from tfmd.nn.backend import keras, tf
from tfmd.nn.network import Network, assign, values_of
from tfmd.nn.parts import Tensors
from tfmd.nn.settings import EncoderSettings, TrainingSettings


def rate_factor(settings: TrainingSettings, step: int, last_step: int) -> float:
    """The share of the learning rate that applies after `step` steps."""
    warmed = min(1.0, (step + 1) / (settings.warmup_steps + 1))
    if settings.schedule == "linear":
        return warmed * (1 - step / last_step)
    return warmed * float(settings.decay_rate ** (step // settings.decay_frequency))


class Optimisation:
    def __init__(self, network: Network, settings: TrainingSettings, xla: bool) -> None:
        self._network = network
        self._settings = settings
        self.weights = network.named_weights()
        self._learnt = {
            name: weight
            for name, weight in self.weights.items()
            if not (isinstance(settings, EncoderSettings) and settings.is_frozen(name))
        } | network.training_weights()
        self._factor = tf.Variable(0.0, trainable=False)
        rates = {
            "encoder": settings.learning_rate,
            "scorer": settings.scorer_learning_rate or settings.learning_rate,
        }
        self._optimizers = {
            group: self._optimizer(rate) for group, rate in rates.items() if self._names_in(group)
        }
        self._averages = {
            name: tf.Variable(weight, trainable=False)
            for name, weight in self._learnt.items()
            if settings.average_decay
        }
        # A step of size zero makes the optimisers create their variables.
        self._apply({name: tf.zeros_like(weight) for name, weight in self._learnt.items()})
        for optimizer in self._optimizers.values():
            optimizer.iterations.assign(0)
        batch = network.signature | network.target_signature(settings)
        self.step = tf.function(
            self._step,
            input_signature=[batch, tf.TensorSpec([], tf.float32)],
            jit_compile=xla,
            autograph=False,
        )

    def state(self) -> dict[str, tf.Variable]:
        """Everything that a resumed run needs in order to go on as if never stopped."""
        state = {"random": self._network.scorer.random.generator.state}
        state |= {f"weights/{name}": weight for name, weight in self._learnt.items()}
        state |= {f"averages/{name}": average for name, average in self._averages.items()}
        for group, optimizer in self._optimizers.items():
            state[f"iterations/{group}"] = optimizer.iterations
            for name in self._names_in(group):
                for slot in optimizer.get_slot_names():
                    state[f"{slot}/{name}"] = optimizer.get_slot(self._learnt[name], slot)
        return state

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Give the network its averaged weights for a while, if averages are kept."""
        weights = {name: self._learnt[name] for name in self._averages}
        current = values_of(weights)
        assign(weights, values_of(self._averages), "the averages")
        try:
            yield
        finally:
            assign(weights, current, "the weights")

    def _optimizer(self, rate: float) -> keras.optimizers.legacy.Optimizer:
        # The legacy classes use TensorFlow 1's fused update, which is several times faster.
        if self._settings.optimizer == "sgd":
            return keras.optimizers.legacy.SGD(lambda: rate * self._factor)
        return keras.optimizers.legacy.Adam(lambda: rate * self._factor, epsilon=1e-8)

    def _names_in(self, group: str) -> list[str]:
        """All that is not the encoder's counts as the scorer's."""
        return [n for n in self._learnt if n.startswith("encoder/") == (group == "encoder")]

    def _apply(self, gradients: Tensors) -> None:
        for group, optimizer in self._optimizers.items():
            names = self._names_in(group)
            optimizer.apply_gradients([(gradients[name], self._learnt[name]) for name in names])

    def _step(self, batch: Tensors, factor: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the loss and the gradient's norm."""
        with tf.GradientTape() as tape:
            loss = self._network.summed_loss(batch, training=True)
        unused_as_zero = tf.UnconnectedGradients.ZERO
        gradients = tape.gradient(loss, self._learnt, unconnected_gradients=unused_as_zero)
        gradients = {name: tf.convert_to_tensor(value) for name, value in gradients.items()}
        norm = tf.linalg.global_norm(list(gradients.values()))
        scale = tf.minimum(1.0, self._settings.max_gradient_norm / norm)
        self._factor.assign(factor)
        self._apply({name: value * scale for name, value in gradients.items()})
        if self._averages:
            # Early on the average is short, so that the initial weights soon leave it.
            steps = tf.cast(self._optimizers["scorer"].iterations, tf.float32)
            share = tf.maximum(1 - self._settings.average_decay, 9 / (10 + steps))
            for name, average in self._averages.items():
                average.assign_add(share * (self._learnt[name] - average))
        return loss, norm

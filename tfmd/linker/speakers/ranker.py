"""The network of `network` in NumPy, so that prediction needs no TensorFlow."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError
from tfmd.linker.numpy_network import IMPOSSIBLE, NumpyNetwork
from tfmd.linker.speakers.features import NEIGHBOURS, Evidence, batch_of
from tfmd.linker.speakers.settings import SpeakerSettings
from tfmd.models.folder import WEIGHTS, Arrays, read_arrays
from tfmd.models.validation import require_finite
from tfmd.runtime.stored import StoredModel
from tfmd.settings.tasks import SPEAKERS

ROLES = 2  # the speaker and the addressee
MESSAGE_SIZE = 10
_BLOCK_TURNS = 1000


@dataclass(frozen=True)
class Ranker(NumpyNetwork):
    settings: SpeakerSettings

    @classmethod
    def of(cls, model: StoredModel[Any]) -> Self:
        weights = read_arrays(model.require(SPEAKERS).folder / WEIGHTS)
        if "scorer/heard/kernel" not in weights:
            raise TfmdError(f"{model.folder / WEIGHTS}: is another model's; copy the model again")
        return cls(
            {n: w.astype(np.float32) for n, w in weights.items()}, model.description.settings
        )

    def rank(self, evidence: Evidence) -> NDArray[np.float32]:
        """Probabilities `[turns, 1 + candidates, roles]`, with nobody first."""
        turns, width = evidence.candidates.shape
        found = np.zeros((turns, 1 + width, ROLES), np.float32)
        reach = self.settings.speaker_rounds * max(NEIGHBOURS)  # nothing further bears on a turn
        for first in range(0, turns, _BLOCK_TURNS):
            start, stop = max(0, first - reach), first + _BLOCK_TURNS
            block = self.probabilities(batch_of([(evidence, slice(start, stop + reach))]))
            found[first:stop] = block[first - start : stop - start]
        return found

    def probabilities(self, inputs: Arrays) -> NDArray[np.float32]:
        linear, real = self._linear, inputs["real"][:, :, None]
        own = linear("second", np.maximum(linear("first", inputs["features"]), 0))
        turns, width = own.shape[:2]
        messages = np.zeros((turns, width, MESSAGE_SIZE), np.float32)
        for _ in range(self.settings.speaker_rounds):
            flat = np.pad(messages.reshape(-1, MESSAGE_SIZE), [(1, 0), (0, 0)])
            rivals = (messages[:, :, :ROLES].transpose(0, 2, 1) @ messages).reshape(turns, 1, -1)
            heard = (
                flat[inputs["beside"]].reshape(turns, width, -1),
                messages,
                rivals.repeat(width, 1),
            )
            x = np.maximum(own + linear("heard", np.concatenate(heard, axis=2)), 0)
            require_finite(x := linear("output", np.maximum(linear("hidden", x), 0)))
            scores = np.pad(np.where(real, x[:, :, :ROLES], IMPOSSIBLE), [(0, 0), (1, 0), (0, 0)])
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            found = odds / odds.sum(axis=1, keepdims=True)
            messages = np.concatenate([found[:, 1:], np.tanh(x[:, :, ROLES:])], axis=2)
        return np.asarray(found, np.float32)

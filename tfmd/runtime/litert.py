"""Runs an exported model without TensorFlow."""

import math
from queue import Empty, LifoQueue
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from tfmd.errors import TfmdError, first_line
from tfmd.io.silence import silenced
from tfmd.models.export import REMEDY
from tfmd.models.folder import Arrays

BATCH_WORDS = 256
_CALLS_WITH_LOOPS = 30  # an interpreter of a loop gets slower and larger with every new shape


class LiteRtFunction:
    """Arrays in, scores out. An interpreter serves one call at a time, so each thread gets one."""

    def __init__(self, content: bytes, origin: object, has_loops: bool = False) -> None:
        self._content, self._origin = content, origin
        self._most_calls = _CALLS_WITH_LOOPS if has_loops else math.inf
        self._idle: LifoQueue[tuple[Any, int]] = LifoQueue()
        with silenced():  # the first interpreter announces its kernels
            self._idle.put((self._new_runner(), 0))

    def __call__(self, inputs: Arrays) -> NDArray[np.float32]:
        return self.outputs(inputs)["scores"]

    def outputs(self, inputs: Arrays) -> Arrays:
        try:
            runner, calls = self._idle.get_nowait()
        except Empty:
            runner, calls = self._new_runner(), 0
        outputs = dict(runner(**inputs))
        if calls + 1 < self._most_calls:
            self._idle.put((runner, calls + 1))
        return outputs

    def _new_runner(self) -> Any:
        try:
            interpreter = Interpreter(model_content=self._content, num_threads=1)
            interpreter.allocate_tensors()
            return interpreter.get_signature_runner()
        except (ValueError, RuntimeError) as error:
            raise TfmdError(
                f"{self._origin}: cannot be run ({first_line(error)}); {REMEDY}"
            ) from error

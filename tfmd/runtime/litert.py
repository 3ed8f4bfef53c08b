"""Runs an exported model without TensorFlow."""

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


class LiteRtFunction:
    """Arrays in, scores out. An interpreter serves one call at a time, so each thread gets one."""

    def __init__(self, content: bytes, origin: object) -> None:
        self._content, self._origin = content, origin
        self._idle: LifoQueue[Any] = LifoQueue()
        with silenced():  # the first interpreter announces its kernels
            self._idle.put(self._new_runner())

    def __call__(self, inputs: Arrays) -> NDArray[np.float32]:
        return self.outputs(inputs)["scores"]

    def outputs(self, inputs: Arrays) -> Arrays:
        try:
            runner = self._idle.get_nowait()
        except Empty:
            runner = self._new_runner()
        outputs = dict(runner(**inputs))
        self._idle.put(runner)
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

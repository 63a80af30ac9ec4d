"""One TFLite model as a function from array to array."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from doorward.errors import BundleError
from doorward.media.arrays import Floats

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:  # the same runtime under its old name
    from tflite_runtime.interpreter import Interpreter  # type: ignore[no-redef, unused-ignore]

_DEPTHS = {"int8": cv2.CV_8S, "uint8": cv2.CV_8U, "int16": cv2.CV_16S}
_first_load = threading.Lock()
"""The first load takes this for good."""


@contextmanager
def muted_stderr() -> Iterator[None]:
    """Discards what the whole process writes to stderr. Native libraries log there, with no switch."""
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)


def load(model: bytes, threads: int = 1) -> Interpreter:
    """An interpreter that is ready to run. LiteRT's one notice about XNNPACK is not shown."""
    interpreter = Interpreter(model_content=model, num_threads=threads)
    with muted_stderr() if _first_load.acquire(blocking=False) else nullcontext():
        interpreter.allocate_tensors()
    return interpreter


class Network:
    """Takes real values, quantizes them as the model asks, and returns real values. Not thread-safe."""

    def __init__(self, model: bytes, threads: int = 1) -> None:
        try:
            self._interpreter = load(model, threads)
        except (ValueError, RuntimeError) as error:
            raise BundleError(f"not a TFLite model that this runtime can load: {error}") from error
        source = self._interpreter.get_input_details()[0]
        result = self._interpreter.get_output_details()[0]
        self.shape: tuple[int, ...] = tuple(int(n) for n in source["shape"][1:])
        self._input, self._output = source["index"], result["index"]
        self._depth = _DEPTHS.get(np.dtype(source["dtype"]).name, cv2.CV_32F)
        scale, self._input_zero = source["quantization"]
        self._input_gain = 1 / scale if scale else 1.0
        scale, zero = result["quantization"]
        self._output_scale, self._output_zero = np.float32(scale or 1), np.float32(zero)

    def __call__(self, values: NDArray[Any]) -> Floats:
        interpreter = self._interpreter
        if values.shape != self.shape:
            interpreter.resize_tensor_input(self._input, (1, *values.shape), strict=True)
            interpreter.allocate_tensors()
            self.shape = values.shape
        row = values.reshape(1, -1)
        # One pass that scales, rounds and saturates.
        row = cv2.addWeighted(row, self._input_gain, row, 0, self._input_zero, dtype=self._depth)
        interpreter.set_tensor(self._input, row.reshape(1, *self.shape))
        interpreter.invoke()
        return (interpreter.get_tensor(self._output)[0] - self._output_zero) * self._output_scale

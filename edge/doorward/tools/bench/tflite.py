"""Timing any .tflite file, whatever its inputs are."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from doorward.errors import InputError
from doorward.media.files import opened
from doorward.models.network import load
from doorward.tools.bench import timing
from doorward.tools.bench.timing import Summary


def invoker(name: str, model: bytes, threads: int = 1) -> Callable[[], None]:
    """Runs the model on noise. Inputs wider than a byte may be indices, so those integers are zeros."""
    random = np.random.default_rng(0)
    try:
        interpreter = load(model, threads)
        inputs = {}
        for tensor in interpreter.get_input_details():
            kind = np.dtype(tensor["dtype"])
            scale = 1 if kind.kind == "f" else 127 if kind.itemsize == 1 else 0
            inputs[tensor["index"]] = np.asarray(scale * random.random(tuple(tensor["shape"]))).astype(kind)

        def invoke() -> None:
            for index, values in inputs.items():
                interpreter.set_tensor(index, values)
            interpreter.invoke()

        invoke()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{name} is not a TFLite model that this runtime can run: {error}") from error
    return invoke


def read(path: Path) -> bytes:
    with opened(path) as file:
        return file.read()


def networks(models: dict[str, bytes], counts: range, runs: int) -> dict[str, Summary]:
    """Each model on its own, on each number of threads."""
    found: dict[str, Summary] = {}
    for name, model in models.items():
        for threads in counts:
            label = name if len(counts) == 1 else f"{name}, {threads} thread{'s' * (threads > 1)}"
            found |= timing.in_turns({label: invoker(name, model, threads)}, runs)
    return found

"""The first paper's way of training: a constant learning rate, and the best epoch's weights kept."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from doorward_training import cache
from doorward_training.papers.protocol import Plan

SAVE_SECONDS = 300.0


class BestEpoch(keras.callbacks.Callback):
    """After each epoch: validates, remembers the most accurate weights, saves, and stops in time."""

    def __init__(self, accuracy: Callable[[], float], deadline: float, state: Path | None) -> None:
        super().__init__()
        self._accuracy, self._deadline, self._state = accuracy, deadline, state
        self._saved = time.monotonic()
        self.history: list[float] = []
        self.weights: list[Any] = []

    @property
    def epoch(self) -> int:
        """The most accurate, counted from 1. Of equals, the last."""
        return len(self.history) - int(np.argmax(self.history[::-1]))

    def on_train_begin(self, logs: Any = None) -> None:
        self._bar = tqdm(
            None, self.model.name, self.params["epochs"], initial=len(self.history), disable=None
        )

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.history.append(self._accuracy())
        if self.epoch == len(self.history):
            self.weights = self.model.get_weights()
        self._bar.set_postfix(validation=f"{self.history[-1]:.1%}", refresh=False)
        self._bar.update()
        self.model.stop_training = time.monotonic() > self._deadline
        if self._state and time.monotonic() - self._saved >= SAVE_SECONDS:
            arrays = [*(variable.numpy() for variable in _variables(self.model)), *self.weights, self.history]
            cache.write(self._state, {str(n): array for n, array in enumerate(arrays)})
            self._saved = time.monotonic()

    def on_train_end(self, logs: Any = None) -> None:
        self._bar.close()


def fit(
    model: keras.Model,
    batch: Callable[[int], tuple[Any, Any]],
    accuracy: Callable[[], float],
    plan: Plan,
    minutes: float | None = None,
    state: Path | None = None,
) -> BestEpoch:
    """Train a compiled model on `batch(step)`. A run that was stopped goes on from the file `state`."""
    best = BestEpoch(accuracy, time.monotonic() + 60 * minutes if minutes else np.inf, state)
    if state and state.exists():
        model.optimizer.build(model.trainable_variables)
        with np.load(state) as file:
            *arrays, history = file.values()
        variables = _variables(model)
        for variable, value in zip(variables, arrays, strict=False):
            variable.assign(value)
        best.history, best.weights = history.tolist(), arrays[len(variables) :]

    def batches(first: int) -> Iterator[tuple[Any, Any]]:
        yield from map(batch, count(first))

    if (done := len(best.history)) < plan.epochs:
        model.fit(
            batches(done * plan.batches),
            initial_epoch=done,
            epochs=plan.epochs,
            steps_per_epoch=plan.batches,
            callbacks=[best],
            verbose=0,
            shuffle=False,
        )
    model.set_weights(best.weights)
    if state:
        state.unlink(missing_ok=True)
    return best


def _variables(model: keras.Model) -> list[Any]:
    return [*model.variables, *model.optimizer.variables]

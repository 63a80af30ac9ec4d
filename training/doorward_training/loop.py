"""The one training loop: seeded, bounded by time or steps, and resumable. Runs on TensorFlow and JAX."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from doorward.errors import CheckFailed, InputError
from doorward_training import cache
from doorward_training.muon import Muon

STATE = "training.npz"
WARM_UP = 0.04
SAVE_SECONDS = 60.0


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever limit comes first, and the learning rate falls to zero towards it.

    A budget in steps repeats exactly for a seed. One in minutes depends on the machine's speed.
    """

    minutes: float | None = None
    steps: int | None = None
    seed: int = 0

    def used(self, seconds: float, steps: int) -> float:
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(by_time, steps / self.steps if self.steps else 0.0))

    def share(self, part: float) -> "Budget":
        """For one stage of several."""
        steps = self.steps and max(1, round(self.steps * part))
        return Budget(self.minutes and self.minutes * part, steps, self.seed)


def on_gpu() -> bool:
    return any(device.lower().startswith("gpu") for device in keras.distribution.list_devices())


def begin(budget: Budget) -> None:
    """Call before building models: seeds them, and chooses bfloat16 arithmetic on a GPU."""
    keras.utils.set_random_seed(budget.seed)
    if on_gpu():
        keras.config.set_dtype_policy("mixed_bfloat16")


def fit(
    trainer: keras.Model,
    batches: Callable[[np.random.Generator], Any],
    out: Path,
    budget: Budget,
    *,
    learning_rate: float = 2e-3,
    weight_decay: float = 0.05,
    label: str = "training",
) -> dict[str, float]:
    """Minimise `trainer(batches(rng))`, a float32 loss for each sample. Returns steps, minutes and loss.

    The state is kept in `out`, and a second call goes on from it.
    """
    if not (budget.minutes or budget.steps):
        raise InputError("training needs a budget in minutes or steps")
    optimizer = Muon(learning_rate, weight_decay=weight_decay, beta_2=0.98, global_clipnorm=5.0)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta", "cutoff"])
    trainer.compile(optimizer, loss=lambda _, losses: losses)
    first = batches(np.random.default_rng(budget.seed))
    if not trainer.built:
        trainer.compute_output_spec(
            keras.tree.map_structure(lambda a: keras.KerasTensor(a.shape, a.dtype.name), first)
        )
    optimizer.build(trainer.trainable_variables)
    size = len(keras.tree.flatten(first)[0])
    round_steps = min(50 if on_gpu() else 10, max(1, (budget.steps or 10**6) // 50))
    progress = _Progress(trainer, out / STATE, budget, learning_rate, round_steps, label)

    def stream(step: int) -> Iterator[Any]:
        while True:
            yield batches(np.random.default_rng([budget.seed, step])), np.zeros(size, np.float32)
            step += 1

    with progress.bar, _on_all_devices(trainer, first):
        if progress.used < 1:
            trainer.fit(
                stream(progress.steps),
                epochs=10**9,
                steps_per_epoch=round_steps,
                callbacks=[progress],
                shuffle=False,
                verbose=0,
            )
    return {
        "steps": progress.steps,
        "minutes": round(progress.seconds / 60, 2),
        "loss": round(progress.loss, 4),
    }


@contextmanager
def _on_all_devices(trainer: keras.Model, batch: Any) -> Iterator[None]:
    """On JAX, splits each batch among as many devices as it divides into. The loss is the whole batch's.

    Keras would also split a prediction's batch, whatever its size, so this holds only while training.
    """
    devices = keras.distribution.list_devices() if keras.backend.backend() == "jax" else []
    rows = math.gcd(*map(len, keras.tree.flatten(batch)))
    count = max((n for n in range(1, len(devices) + 1) if rows % n == 0), default=1)
    if count == 1:
        yield
        return
    parallel = keras.distribution.DataParallel(devices=devices[:count])
    for variable in (*trainer.variables, *trainer.optimizer.variables, *trainer.metrics_variables):
        variable.assign(
            keras.distribution.distribute_tensor(variable.value, parallel.get_variable_layout(variable))
        )
    with parallel.scope():
        yield


class _Progress(keras.callbacks.Callback):
    """Between short rounds of steps: sets the learning rate, draws the bar, saves, and stops."""

    def __init__(
        self, trainer: keras.Model, path: Path, budget: Budget, peak: float, round_steps: int, label: str
    ) -> None:
        super().__init__()
        self._variables = [*trainer.variables, *trainer.optimizer.variables]
        self._path, self._budget, self._peak, self._round_steps = path, budget, peak, round_steps
        self.steps, self.seconds, self.loss = 0, 0.0, 0.0
        if path.exists():
            self._restore()
        self._saved = self.seconds
        self._last: float | None = None
        self.bar = tqdm(
            desc=label,
            total=100,
            initial=100 * self.used,
            mininterval=2,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}",
        )

    @property
    def used(self) -> float:
        return self._budget.used(self.seconds, self.steps)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        rising = max(self.used / WARM_UP, 0.05)
        self.model.optimizer.learning_rate = self._peak * min(rising, (1 + math.cos(math.pi * self.used)) / 2)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.loss = float(logs["loss"])
        if not math.isfinite(self.loss):
            raise CheckFailed(f"training diverged after {self.steps} steps: the loss is {self.loss}")
        now = time.monotonic()
        self.seconds += now - (self._last or now)  # the first round is mostly compilation
        self._last = now
        self.steps += self._round_steps
        self.bar.set_postfix(loss=f"{self.loss:.3f}", step=self.steps, refresh=False)
        self.bar.update(100 * self.used - self.bar.n)
        self.model.stop_training = self.used >= 1
        if self.used >= 1 or self.seconds - self._saved > SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        values = {str(n): variable.numpy() for n, variable in enumerate(self._variables)}
        cache.write(self._path, {**values, "progress": np.array([self.steps, self.seconds, self.loss])})
        self._saved = self.seconds

    def _restore(self) -> None:
        state = dict(np.load(self._path))
        steps, self.seconds, self.loss = state.pop("progress").tolist()
        self.steps = int(steps)
        if [value.shape for value in state.values()] != [tuple(v.shape) for v in self._variables]:
            raise InputError(
                f"{self._path.parent} holds a run with other data or settings. Choose a new --out"
            )
        for variable, value in zip(self._variables, state.values(), strict=True):
            variable.assign(value.view(variable.dtype) if value.dtype.kind == "V" else value)

"""The recipe for a CPU: a light network, and a loss that gets going quickly."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from doorward.speech.silence import HOP
from doorward_training import sinc
from doorward_training.layers import Tensor
from doorward_training.losses import MarginSoftmax, normalise
from doorward_training.sound.augment import ROWS_PER_NOISE, add_noise
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import FULL_SCALE, Recording
from doorward_training.voice.batches import speakers
from doorward_training.voice.spectra import GROUP

FRAMES, ROWS = 120, 192
SAMPLES = (FRAMES + 3) * HOP
PAIR_SCALE = 15.0
SHARED_WEIGHT = 8.0
BANK_SHARE = 0.1
"""Of the budget, to learn the cut-offs from samples. The rest trains on band power, which is far cheaper."""


class LightTrainer(keras.Model):
    """Each crop must also pick its partner out of the batch, which works before the class centres do."""

    def __init__(self, network: keras.Model, classes: int) -> None:
        super().__init__(dtype="float32")
        self.network, self.head = network, MarginSoftmax(classes, network.output_shape[1], margin=0.15)
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        vectors = normalise(self.network(batch["energy"], training=training))
        labels = batch["labels"]
        partners = ops.concatenate(ops.split(vectors, 2)[::-1])
        own = PAIR_SCALE * (ops.sum(vectors * partners, axis=1, keepdims=True) - 0.1)
        rivals = PAIR_SCALE * ops.matmul(vectors, ops.transpose(vectors))
        rivals = ops.where(ops.equal(labels[:, None], labels[None]), -100.0, rivals)
        pairs = ops.logsumexp(ops.concatenate([own, rivals], axis=1), axis=1) - own[:, 0]
        return pairs + 0.5 * self.head(vectors, labels) + SHARED_WEIGHT * _shared(vectors)


def _shared(vectors: Tensor) -> Tensor:
    """What the strangers of a group have in common: at a door, it would count in each one's favour."""
    sums = ops.sum(ops.reshape(vectors, (-1, GROUP, vectors.shape[1])), axis=1)
    return ops.mean(ops.relu(ops.sum(ops.square(sums), axis=1) - GROUP)) / (GROUP * (GROUP - 1))


class BankTrainer(keras.Model):
    """The same lesson from samples, so that it reaches the sinc filters' cut-offs too."""

    def __init__(self, network: keras.Model, recordings: Sequence[Recording], noise: Noise) -> None:
        super().__init__(dtype="float32")
        speech, chances, _ = speakers(recordings)
        self._data = lambda: (speech, chances, noise)  # Keras would track the list, item by item
        self.bank, self.lesson = sinc.SincEnergy(network.input_shape[2]), LightTrainer(network, len(speech))
        self.built = True

    def batch(self, rows: int, rng: np.random.Generator) -> dict[str, Any]:
        speech, chances, noise = self._data()
        labels = np.tile(rng.choice(len(speech), rows // 2, p=chances), 2)
        starts = [rng.integers(len(speech[person]) - SAMPLES) for person in labels]
        return {
            "labels": labels.astype(np.int32),
            "speech": np.stack([speech[n][at : at + SAMPLES] for n, at in zip(labels, starts, strict=True)]),
            "noise": noise.draw(rows * ROWS_PER_NOISE, SAMPLES, rng),
            "snr_db": rng.uniform(5, 60, (rows, 1)).astype(np.float32),
        }

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        speech, noise = (ops.cast(batch[name], "float32") / FULL_SCALE for name in ("speech", "noise"))
        energy = sinc.log_energy(self.bank(add_noise(speech, noise, batch["snr_db"]))[:, :FRAMES])
        return self.lesson({"energy": energy, "labels": batch["labels"]}, training=training)

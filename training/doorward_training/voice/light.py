"""The recipe for a CPU: a light network, and a loss that gets going quickly."""

from typing import Any

import keras
from keras import ops

from doorward.speech.silence import HOP
from doorward_training import sinc
from doorward_training.layers import Tensor
from doorward_training.losses import MarginSoftmax, normalise, pair_loss
from doorward_training.sound.augment import add_noise
from doorward_training.sound.recordings import FULL_SCALE
from doorward_training.voice.spectra import GROUP

FRAMES, ROWS = 120, 192
SAMPLES = (FRAMES + 3) * HOP
PAIR_SCALE = 15.0
SHARED_WEIGHT = 12.0
BANK_SHARE = 0.1
"""Of the budget, to learn the cut-offs from samples. The rest trains on band power, which is far cheaper."""


class LightTrainer(keras.Model):
    def __init__(self, network: keras.Model, classes: int) -> None:
        super().__init__(dtype="float32")
        self.network, self.head = network, MarginSoftmax(classes, network.output_shape[1], margin=0.2)
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        vectors = normalise(self.network(batch["energy"], training=training))
        labels = batch["labels"]
        partners = ops.concatenate(ops.split(vectors, 2)[::-1])
        pairs = pair_loss(vectors, partners, labels, PAIR_SCALE, margin=0.1)
        return pairs + self.head(vectors, labels) + SHARED_WEIGHT * _shared(vectors)


def _shared(vectors: Tensor) -> Tensor:
    """What the strangers of a group have in common: at a door, it would count in each one's favour."""
    sums = ops.sum(ops.reshape(vectors, (-1, GROUP, vectors.shape[1])), axis=1)
    return ops.mean(ops.relu(ops.sum(ops.square(sums), axis=1) - GROUP)) / (GROUP * (GROUP - 1))


class BankTrainer(keras.Model):
    """The same lesson from samples, so that it reaches the sinc filters' cut-offs too."""

    def __init__(self, network: keras.Model, speakers: int) -> None:
        super().__init__(dtype="float32")
        self.bank, self.lesson = sinc.SincEnergy(network.input_shape[2]), LightTrainer(network, speakers)
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        speech, noise = (ops.cast(batch[name], "float32") / FULL_SCALE for name in ("speech", "noise"))
        energy = sinc.log_energy(self.bank(add_noise(speech, noise, batch["snr_db"]))[:, :FRAMES])
        return self.lesson({"energy": energy, "labels": batch["labels"]}, training=training)

"""The speaker network with all that only training needs around it."""

from typing import Any

import keras

from doorward.arrays import Floats
from doorward_training import sinc
from doorward_training.layers import Tensor
from doorward_training.losses import MarginSoftmax, cosine_distance
from doorward_training.sound.augment import Augment, mask

SAMPLES = 26_880
"""A little over a window; at every speed its length has only small factors, as an FFT likes."""
DISTILLATION = 15.0


class Trainer(keras.Model):
    """A teacher learns beside the student, with the same class centres, and the student follows it."""

    def __init__(
        self,
        student: keras.Model,
        teacher: keras.Model | None,
        bank: Floats | None,
        classes: int,
        rows: int,
        seed: int,
        augment: bool,
    ) -> None:
        """Without a `bank`, one is learned."""
        super().__init__(dtype="float32")
        self.student, self.teacher, self.augmented = student, teacher, augment
        self.bank = sinc.SincEnergy(student.input_shape[2]) if bank is None else sinc.FrozenBank(bank)
        self.augment = Augment(rows, SAMPLES, seed, noise_db=4, babble_db=13)
        self.head = MarginSoftmax(classes, student.output_shape[1])
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        spectrum, frames = self.augment.at_speeds(batch["speech"]), self.student.input_shape[1]
        samples = (
            self.augment(spectrum, batch["noise"]) if self.augmented else self.augment.waveform(spectrum)
        )
        energy = sinc.log_energy(self.bank(samples)[:, :frames])
        if self.augmented:
            energy = mask(energy, self.augment.seeds, frames=20, bands=8)
        embedding = self.student(energy, training=training)
        loss = self.head(embedding, batch["labels"])
        if self.teacher is not None:
            target = self.teacher(energy, training=training)
            loss = (
                loss / 2
                + self.head(target, batch["labels"])
                + DISTILLATION * cosine_distance(embedding, target)
            )
        return loss

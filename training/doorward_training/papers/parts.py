"""A trained BNet's checkpoint, and the parts that a door runs: two encoders and the fusion after them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np

from doorward.errors import InputError
from doorward.identity.bimodal import FusionHead
from doorward.media.arrays import Floats, NetworkFunction, unit
from doorward.speech.encoder import VoiceEncoder
from doorward.speech.silence import HOP
from doorward.speech.sinc import RATE
from doorward.vision.inputs import lbp_codes
from doorward_training import checkpoint
from doorward_training.heldout import HeldOut
from doorward_training.papers.data import SIZE, VIEW, WINDOW, Data, window_at
from doorward_training.papers.export import for_int8
from doorward_training.papers.protocol import TEST, TRAIN, Indices, Probe, Split, Take

DATA = "data.npz"
INPUTS: dict[str, dict[str, Any]] = {
    "face": {
        "kind": "lbp_codes",
        "size": SIZE,
        "eye_distance": VIEW.eye_distance,
        "eye_height": VIEW.eye_height,
    },
    "voice": {"kind": "waveform", "samples": WINDOW},
}
SECONDS = (1.3, 2.7)
"""Of speech in a short reply and in a long one."""
RANGE_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class TrainedBNet:
    """The users of `data` are the household, then others who fill the softmax. Its impostors calibrate."""

    model: keras.Model
    recipe: dict[str, Any]
    data: Data

    def save(self, out: Path) -> None:
        self.data.save(out / DATA)
        checkpoint.save(out, self.model, self.recipe)

    @classmethod
    def load(cls, folder: Path) -> "TrainedBNet":
        saved = checkpoint.load(folder)
        if not (folder / DATA).exists():
            raise InputError(f"{folder / DATA} is missing. A BNet can't be calibrated without its strangers")
        return cls(saved.model, saved.recipe, Data.load(folder / DATA))

    @cached_property
    def split(self) -> Split:
        return self.data.split(self.recipe["seed"])

    @property
    def people(self) -> int:
        return int(self.data.face_people.max()) + 1

    @cached_property
    def branches(self) -> dict[str, keras.Model]:
        return {kind: for_int8(self.model.get_layer(kind)) for kind in INPUTS}

    def recipe_of(self, kind: str) -> dict[str, Any]:
        return {**self.recipe, "input": INPUTS[kind]}

    def head(self) -> FusionHead:
        """The door pools unit vectors, so each branch's usual length goes into the kernel."""
        *_, fusion, dense, _, _, normalisation = self.model.get_layer("bimodal").layers
        kernel, bias = dense.get_weights()
        gamma, beta, mean, variance = normalisation.get_weights()
        if isinstance(fusion, keras.layers.Concatenate):
            halves = np.split(kernel, 2)
        else:
            (p,) = fusion.get_weights() or [0.5]
            halves = [p * kernel, (1 - p) * kernel]
        kernel = np.concatenate(
            [half * self.lengths[kind] for kind, half in zip(INPUTS, halves, strict=True)]
        )
        gain = gamma / np.sqrt(variance + normalisation.epsilon)
        return FusionHead(
            kernel.astype(np.float32), np.stack([bias, gain, beta - mean * gain]).astype(np.float32)
        )

    @cached_property
    def lengths(self) -> dict[str, float]:
        vectors = {
            kind: model.predict(self._inputs(kind), verbose=0) for kind, model in self.branches.items()
        }
        return {kind: float(np.linalg.norm(each, axis=1).mean()) for kind, each in vectors.items()}

    def faces(self, run: NetworkFunction, recordings: Indices) -> Floats:
        return unit(np.stack([run(lbp_codes(self.data.crops[n])) for n in recordings]))

    def voices(self, run: NetworkFunction, recordings: Indices, seconds: float) -> Floats:
        encoder = VoiceEncoder(run, INPUTS["voice"])
        clips = (self.data.voice(Take(n))[: round(seconds * RATE / HOP) * HOP] for n in recordings)
        return np.stack([encoder.embed(clip.reshape(-1, HOP)) for clip in clips])

    def held_out(self, kind: str) -> HeldOut:
        people = self.data.face_people if kind == "face" else self.data.voice_people
        strangers = np.flatnonzero(people >= self.data.users)

        def measure(run: NetworkFunction) -> Floats:
            return self.faces(run, strangers) if kind == "face" else self.voices(run, strangers, max(SECONDS))

        names, same = [str(person) for person in people[strangers]], [""] * len(strangers)
        # Strangers drive the layers outside the ranges that the users alone would give.
        inputs = [*self._inputs(kind), *self._inputs(kind, strangers=True)]
        return HeldOut(inputs, names, same, same, measure)

    def _inputs(self, kind: str, strangers: bool = False) -> Floats:
        rng = np.random.default_rng(0)
        first, end, part = (self.data.users, self.people, TEST) if strangers else (0, self.data.users, TRAIN)
        pairs = self.split.augmented(rng.integers(first, end, RANGE_SAMPLES), part, rng)

        def prepared(pair: Probe) -> Floats:
            if kind == "face":
                return lbp_codes(self.data.face(pair.face))
            return window_at(self.data.voice(pair.voice, training=True), pair.position, WINDOW)

        return np.stack([prepared(pair) for pair in pairs])

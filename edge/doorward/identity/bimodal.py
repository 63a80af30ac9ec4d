"""Feature-level fusion at the door, for a bundle made from BNet: the cosine between bimodal vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from doorward.errors import BundleError
from doorward.identity.calibration import Calibration, threshold
from doorward.identity.gallery import Template, pool
from doorward.media.arrays import Floats, unit
from doorward.models.bundle import Bundle

PAIRS = 10
SLOPE = 0.3
"""Of BNet's leaky ReLUs: the default of Keras, which the paper used."""


@dataclass(frozen=True, eq=False)
class FusionHead:
    """BNet's last layers. Each of its three fusions is linear, and is folded into `kernel`."""

    kernel: Floats
    """A row for each value of the unit face vector, then of the unit voice vector."""
    lines: Floats
    """The dense layer's bias, and the gain and shift of the normalisation after it."""

    def __call__(self, faces: Floats, voices: Floats) -> Floats:
        bias, gain, shift = self.lines
        dense = np.concatenate([unit(faces), unit(voices)], axis=-1) @ self.kernel + bias
        return np.maximum(dense, SLOPE * dense) * gain + shift

    def template(self, faces: Floats, voices: Floats) -> Floats:
        """The mean of ten bimodal vectors, from samples spread over the enrolment."""
        turn = np.arange(PAIRS)
        return pool(self(faces[turn * len(faces) // PAIRS], voices[turn * len(voices) // PAIRS]))


class BimodalScorer:
    """The matcher's `JointScore`. Safe to share between threads."""

    def __init__(self, bundle: Bundle, templates: Sequence[Template]) -> None:
        self._calibration = Calibration.read(bundle.spec("bimodal"))
        kernel, lines = (bundle.array(f"bimodal_{name}").astype(np.float32) for name in ("kernel", "lines"))
        inputs = sum(bundle.spec(kind).output[-1] for kind in ("face", "voice"))
        if lines.ndim != 2 or len(lines) != 3 or kernel.shape != (inputs, lines.shape[1]):
            raise BundleError("the bundle's bimodal layer does not fit its face and voice models")
        self._head = FusionHead(kernel, lines)
        enrolled = [self._head.template(*np.atleast_2d(each.faces, each.voices)) for each in templates]
        self._enrolled = np.reshape(enrolled, (len(templates), kernel.shape[1]))

    def ratios(self, face: Floats, voice: Floats, speech_seconds: float) -> Floats:
        scale = self._calibration.at(speech_seconds)
        return self._enrolled @ unit(self._head(pool(face), pool(voice))) * scale.slope + scale.offset

    def threshold(self, rate: float) -> float:
        return threshold(rate, self._calibration)

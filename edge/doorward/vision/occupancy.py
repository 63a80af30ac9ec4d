"""Whether someone stands before the camera, judged without a face: by background subtraction."""

import math
from collections import deque

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey

CELLS = (32, 24)
SAMPLE_SECONDS = 0.5
STANDING_SAMPLES = 8
"""A cell must differ from the empty scene for so many samples in a row. A passer-by's cells don't."""
ABSORBED_SAMPLES = 120
"""What has stayed this long, such as a parked car, is part of the scene."""
LEAST_CHANGE, LEAST_SHARE = 6.0, 0.15
"""A cell differs by this many grey levels, and by this share of its brightness."""
LEAST_STIRRING_CELLS = 3
LEARNING_RATE = 0.1
DARK = 30


class Occupancy:
    """`differs` is the part of the picture that is unlike the empty scene.

    `share` is the part filled by something that came, has stayed and keeps stirring, as a person does.
    """

    def __init__(self) -> None:
        self.differs, self.share, self.dark = 0.0, 0.0, False
        self._sampled = -math.inf
        self._scene: Floats | None = None
        self._last = np.zeros(CELLS[::-1], np.float32)
        self._runs = np.zeros(CELLS[::-1], np.int32)
        self._stirred: deque[bool] = deque(maxlen=STANDING_SAMPLES)

    def see(self, grey: Grey, time: float) -> None:
        if time - self._sampled < SAMPLE_SECONDS - 1e-3:
            return
        self._sampled, step = time, max(1, grey.shape[1] // (4 * CELLS[0]))
        cells = cv2.resize(grey[::step, ::step], CELLS, interpolation=cv2.INTER_AREA).astype(np.float32) + 1
        self.dark = bool(cells.mean() < DARK)
        if self._scene is None:
            self._scene, self._last = cells.copy(), cells
        self._scene *= np.median(cells / self._scene)  # the exposure changes all cells alike
        differs = np.abs(cells - self._scene) > np.maximum(LEAST_CHANGE, LEAST_SHARE * self._scene)
        self.differs, self._runs = float(differs.mean()), (self._runs + 1) * differs
        rates = np.where(self._runs >= ABSORBED_SAMPLES, 1, LEARNING_RATE * ~differs)
        self._scene += rates * (cells - self._scene)

        change, self._last = np.abs(cells - self._last), cells
        stirring = differs & (change > LEAST_CHANGE / 2 + 5 * np.median(change))  # the median is the noise
        self._stirred.append(bool(stirring.sum() >= LEAST_STIRRING_CELLS))
        alive = 2 * sum(self._stirred) >= STANDING_SAMPLES
        self.share = float(np.mean(self._runs >= STANDING_SAMPLES)) if alive else 0.0

"""Whether anything moved, and where, for a small share of what looking for faces costs."""

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey

COARSE = (40, 30)
LEVELS = 10
CELLS = 3


class MotionGate:
    """Compares with the last frame that moved, so that a slow approach adds up until it counts."""

    def __init__(self) -> None:
        self._reference: cv2.typing.MatLike | None = None
        self._changed = np.ones(COARSE[::-1], np.uint8)

    def moved(self, grey: Grey) -> bool:
        # Sixteen pixels to a cell quarter the sensor's noise without reading the whole frame.
        sparse = cv2.resize(grey, (2 * COARSE[0], 2 * COARSE[1]), interpolation=cv2.INTER_LINEAR)
        cells = cv2.resize(sparse, COARSE, interpolation=cv2.INTER_AREA)
        if self._reference is not None:
            _, changed = cv2.threshold(cv2.absdiff(cells, self._reference), LEVELS, 1, cv2.THRESH_BINARY)
            if cv2.countNonZero(changed) < CELLS:
                return False
            self._changed = np.asarray(changed, np.uint8)
        self._reference = cells
        return True

    def places(self, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """The x and y of what last moved, in a picture of `shape`. The first frame has moved everywhere."""
        rows, columns = np.nonzero(self._changed)
        return (columns + 0.5) * shape[1] / COARSE[0], (rows + 0.5) * shape[0] / COARSE[1]

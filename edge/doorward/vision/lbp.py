"""Local binary patterns, 8 neighbours at radius 1, in whole-array integer operations."""

import cv2
import numpy as np

from doorward.media.arrays import Grey

NEIGHBOURS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
"""(down, right) for each bit from the lowest, in scikit-image's order."""


def lbp(grey: Grey) -> Grey:
    """A bit is set where that neighbour is at least as bright as the pixel.

    Unlike scikit-image, it reads the diagonal pixels themselves rather than interpolating at a distance
    of 1, and repeats the picture's edge rather than taking the outside as black.
    """
    height, width = grey.shape
    stride = width + 2
    # In the flattened picture each neighbour is a contiguous slice, which NumPy compares fastest.
    flat = cv2.copyMakeBorder(grey, 1, 2, 1, 1, cv2.BORDER_REPLICATE).reshape(-1)
    first, count = stride + 1, height * stride
    centre = flat[first : first + count]
    codes = np.zeros(count, np.uint8)
    for down, right in reversed(NEIGHBOURS):
        start = first + down * stride + right
        codes += codes
        codes += (flat[start : start + count] >= centre).view(np.uint8)
    return codes.reshape(height, stride)[:, :width]

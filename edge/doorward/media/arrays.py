"""Array types that the packages share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
NetworkFunction = Callable[[NDArray[Any]], Floats]
"""A network, int8 or float: one input to one output, neither with a batch axis."""


def unit(vectors: Floats) -> Floats:
    """Scale to length 1 along the last axis."""
    return vectors / np.sqrt(np.add.reduce(vectors * vectors, axis=-1, keepdims=True) + 1e-12)

"""Linear face features: Eigenfaces, and the second paper's 2DPCA, Diagonal PCA and their combination.

Each function takes training images (count, height, width) and returns the projection that it learns.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from doorward.media.arrays import Floats

Projection = Callable[[Floats], Floats]
"""Images to one flat feature vector each."""


def diagonal(images: Floats) -> Floats:
    """Shift row i left by i places, wrapping round; in an image taller than wide, column j up by j."""
    height, width = images.shape[-2:]
    rows, columns = np.indices((height, width))
    if height <= width:
        return images[..., rows, (columns + rows) % width]
    return images[..., (rows + columns) % height, columns]


def covariance(images: Floats) -> Floats:
    """Equations 1 and 4: the mean of (A − Ā)ᵀ(A − Ā), width × width."""
    rows = (images - images.mean(axis=0)).reshape(-1, images.shape[-1])
    return rows.T @ rows / len(images)


def alternative_covariance(images: Floats) -> Floats:
    """Equation 5: the mean of (A − Ā)(A − Ā)ᵀ, height × height."""
    return covariance(images.swapaxes(-1, -2))


def leading(matrix: Floats, count: int) -> Floats:
    """The eigenvectors of the `count` largest eigenvalues, as columns, largest first."""
    size = len(matrix)
    return eigh(matrix, subset_by_index=(max(size - count, 0), size - 1))[1][:, ::-1]


def two_dimensional(images: Floats, count: int) -> Projection:
    axes = leading(covariance(images), count)
    return lambda faces: (faces @ axes).reshape(len(faces), -1)


def diagonal_pca(images: Floats, count: int) -> Projection:
    """Equation 2: the axes come from the diagonal images, and the original images are projected."""
    axes = leading(covariance(diagonal(images)), count)
    return lambda faces: (faces @ axes).reshape(len(faces), -1)


def combined(images: Floats, count: int) -> Projection:
    """Equation 6: Yᵀ A X, with X from Diagonal PCA and Y from 2DPCA."""
    square = images.shape[-1] == images.shape[-2]
    left = leading(covariance(images) if square else alternative_covariance(images), count)
    right = leading(covariance(diagonal(images)), count)
    return lambda faces: (left.T @ faces @ right).reshape(len(faces), -1)


def eigenfaces(images: Floats, count: int) -> Projection:
    """Turk and Pentland's method, through the small count × count matrix."""
    mean = images.mean(axis=0)
    centred = (images - mean).reshape(len(images), -1)
    axes = centred.T @ leading(centred @ centred.T, min(count, len(images) - 1))
    axes /= np.linalg.norm(axes, axis=0) + 1e-12
    return lambda faces: (faces - mean).reshape(len(faces), -1) @ axes


def nearest(probes: Floats, stored: Floats, owners: np.ndarray) -> Floats:
    """Equation 3: for each probe and each owner 0, 1…, the distance to the owner's nearest stored vector."""
    distances = cdist(probes, stored)
    return np.stack([distances[:, owners == owner].min(axis=1) for owner in range(owners.max() + 1)], axis=1)

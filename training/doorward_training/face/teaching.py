"""What an encoder that was trained elsewhere teaches: where each training person lies among the others."""

from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from doorward.media.arrays import Floats, unit
from doorward_training.face import networks
from doorward_training.face.crops import Crops
from doorward_training.pretrained import PretrainedEncoder

PICTURES = 8


@dataclass(frozen=True)
class Teacher:
    encoder: PretrainedEncoder
    seen: Crops
    """The training data, cropped as the encoder asks."""

    def centres(self, people: list[str]) -> Floats:
        """A unit vector for each of `people`, in the student's size."""
        order = np.argsort(self.seen.people, kind="stable")
        starts, ends = (np.searchsorted(self.seen.people[order], people, side) for side in ("left", "right"))
        groups = [order[start:end][:PICTURES] for start, end in zip(starts, ends, strict=True)]
        vectors = unit(
            np.stack(
                [self.encoder.faces(self.seen.grey[group]).sum(axis=0) for group in tqdm(groups, "teacher")]
            )
        )
        vectors -= vectors.mean(axis=0)
        # The principal axes keep the most of the cosines between people.
        reduced = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][: networks.EMBEDDING].T
        return unit(np.pad(reduced, [(0, 0), (0, networks.EMBEDDING - reduced.shape[1])]))


def turned_towards(targets: Floats, own: Floats) -> Floats:
    """`targets`, rotated to lie nearest a trained network's `own`, so that it keeps what it knows."""
    left, _, right = np.linalg.svd(targets.T @ own)
    return targets @ left @ right

"""The detector: from a whole picture to places that may hold a face."""

import keras
import numpy as np
from keras import ops

from doorward.media.arrays import Floats, Grey, NetworkFunction
from doorward.vision import detect
from doorward_training import scenes
from doorward_training.finding import FinderStage, Tensor, focal
from doorward_training.layers import conv, residual
from doorward_training.photos import Photos


def network() -> keras.Model:
    picture = keras.Input((detect.SCENE, detect.SCENE, 1))
    x = residual(conv(conv(picture, 32, 6, 4), 32, 3, 2))
    x = residual(residual(conv(x, 64, 3, 2), inner=48), inner=48)
    mostly_empty = keras.initializers.Constant([-4, 0, 0, 0, 0])
    cells = keras.layers.Conv2D(
        5, 3, padding="same", kernel_initializer="zeros", bias_initializer=mostly_empty
    )
    return keras.Model(picture, cells(x), name="detector")


def _example(photos: Photos, rng: np.random.Generator) -> tuple[Grey, Floats]:
    grey, poses = scenes.scene(photos, rng)
    return grey, scenes.scene_targets(poses)


def _loss(cells: Tensor, target: Tensor) -> Tensor:
    face = ops.cast(target[..., 0] == 1, "float32")
    counted = ops.cast(target[..., 0] != scenes.IGNORED, "float32")
    misplaced = ops.sum(ops.abs(cells[..., 1:] - target[..., 1:]), axis=-1)
    logits = cells[..., 0]
    in_range = 0.01 * ops.relu(ops.abs(logits) - 9)  # a narrow range keeps int8 steps fine
    return ops.sum(counted * focal(logits, face) + 0.5 * face * misplaced + in_range, axis=(1, 2))


def _missed(run: NetworkFunction, photos: Photos, rng: np.random.Generator) -> float:
    poses: list[detect.Pose] = []
    while not poses:
        grey, poses = scenes.scene(photos, rng)
    found = detect.propose(run, grey)
    return float(np.mean([all(abs(f.centre - p.centre) > 0.6 * abs(p.axis) for f in found) for p in poses]))


STAGE = FinderStage("detector", network, _example, _loss, _missed, batch=48)
train, held_out = STAGE.train, STAGE.held_out

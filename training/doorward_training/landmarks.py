"""The landmarks network: from a rough crop to whether it is a face, and five points on it."""

import keras
import numpy as np
from keras import ops

from doorward.media.arrays import NetworkFunction
from doorward.vision.detect import CLOSE_UP, FACE_LOGIT
from doorward.vision.inputs import standardised
from doorward_training import scenes
from doorward_training.finding import FinderStage, Tensor, focal
from doorward_training.layers import conv, residual
from doorward_training.photos import Photos


def network() -> keras.Model:
    picture = keras.Input((CLOSE_UP.size, CLOSE_UP.size, 1))
    x = residual(conv(conv(picture, 16, 4, 2), 32, 3, 2))
    x = residual(conv(x, 48, 3, 2))
    x = residual(conv(x, 64, 3, 2), inner=32)
    x = keras.layers.Flatten()(conv(x, 80, 4, 4))
    return keras.Model(picture, keras.layers.Dense(11)(x), name="landmarks")


def _loss(output: Tensor, target: Tensor) -> Tensor:
    face, logits = target[:, 0], output[:, 0]
    distances = ops.sqrt(
        ops.sum(ops.square(ops.reshape(output[:, 1:] - target[:, 1:], (-1, 5, 2))), -1) + 0.01
    )
    in_range = 0.01 * ops.relu(ops.abs(logits) - 10)
    return 3 * focal(logits, face) + face * ops.mean(distances, axis=-1) + in_range


def _misplaced(run: NetworkFunction, photos: Photos, rng: np.random.Generator) -> float:
    """The landmarks' mean error in eye distances; 1 for a face that is not recognised as one."""
    grey, target = scenes.close_up(photos, rng, faces=1)
    output = run(standardised(grey))
    distance = np.linalg.norm((output - target)[1:].reshape(5, 2), axis=1).mean() / CLOSE_UP.eye_distance
    return 1.0 if output[0] < FACE_LOGIT else min(float(distance), 1.0)


STAGE = FinderStage("landmarks", network, scenes.close_up, _loss, _misplaced, batch=96)
train, held_out = STAGE.train, STAGE.held_out

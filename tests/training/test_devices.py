"""Training on several devices, which JAX simulates. It reads its flags once, so each run is a process."""

import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import json, sys
from pathlib import Path
import keras, numpy as np
from doorward_training import layers, loop, losses

class Toy(keras.Model):
    def __init__(self):
        super().__init__()
        picture = keras.Input((4, 4, 2))
        self.network = keras.Model(picture, keras.layers.Flatten()(layers.conv(picture, 16, 4, 4)))

    def call(self, batch, training=False):
        vectors = losses.normalise(self.network(batch[0], training=training))
        partners = keras.ops.concatenate(keras.ops.split(vectors, 2)[::-1])
        return losses.pair_loss(vectors, partners, batch[1], 10.0, margin=0.1)

def batch(rng):
    labels = np.tile(rng.permutation(8), 2)
    pictures = np.eye(32)[labels].reshape(-1, 4, 4, 2) + rng.normal(0, 0.3, (16, 4, 4, 2))
    return np.float32(pictures), np.int32(labels)

loop.begin(loop.Budget(seed=3))
toy = Toy()
loss = loop.fit(toy, batch, Path(sys.argv[1]), loop.Budget(steps=12, seed=3), learning_rate=0.03)["loss"]
vector = toy.network.predict_on_batch(np.ones((1, 4, 4, 2), "f"))[0].tolist()
print(json.dumps([loss, vector, len(toy.trainable_variables[0].value.devices())]))
"""


def train(devices, out):
    flags = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, out], env=os.environ | flags, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_several_devices_give_the_loss_and_the_network_of_one(tmp_path):
    """Batch normalisation and the pair loss reach across devices. 16 rows divide among four of five."""
    (loss, vector, _), (split_loss, split_vector, devices) = (train(n, tmp_path / str(n)) for n in (1, 5))
    assert devices == 4
    assert split_loss == pytest.approx(loss, rel=1e-3)
    assert split_vector == pytest.approx(vector, abs=1e-2)

"""Train a tiny face model, convert it and decide with it, all through the commands."""

import keras
import numpy as np
import pytest

from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.sampling import Embedder
from doorward.models.bundle import Bundle
from support import command
from support.made_up import photo


def doorward(*arguments, code=0):
    return command.doorward(*arguments, *([] if code else ["--json"]), status=code)


@pytest.fixture(autouse=True)
def cache(faces, monkeypatch):
    monkeypatch.setenv("DOORWARD_CACHE", str(faces.with_name("cache")))


def test_a_tiny_model_is_trained_converted_and_decides(faces, bundle, tmp_path):
    doorward("train", "face", faces, "--size", "tiny", "--steps", 60, "--out", tmp_path / "run")
    convert = ("convert", tmp_path / "run", "--root", faces.parent, "--out", tmp_path / "bundle")
    report = doorward(*convert, "--accept-worse")  # sixty steps need not beat the shipped model
    assert report["models"]["face"]["comparison"]["base_bundle"] == bundle.id
    assert report["models"]["face"]["validation"]["cosine"] >= 0.99

    new = Bundle.open(tmp_path / "bundle")
    assert new.id == report["bundle"] != bundle.id
    assert new.spec("voice") == bundle.spec("voice")
    embedder, people = Embedder(new), range(1000, 1008)
    seen = [embedder.reembed([photo(person, take) for take in range(4)], [])[0] for person in people]
    voices = np.random.default_rng(0).normal(size=(len(people), bundle.spec("voice").output[-1]))
    matcher = Matcher(new, [Template(str(n), seen[n][:-1], voices[n]) for n in range(4)])
    residents = [matcher.decide(seen[n][-1], voices[n], 3).identity == str(n) for n in range(4)]
    borrowed = [matcher.decide(seen[n + 4][-1], voices[n], 3).identity for n in range(4)]
    assert sum(residents) >= 3
    assert borrowed == [None] * 4


def test_a_keras_encoder_of_ones_own_becomes_a_bundle(faces, tmp_path):
    keras.utils.set_random_seed(0)
    stack = [keras.Input((32, 32, 8)), keras.layers.Conv2D(4, 4, 4), keras.layers.Flatten()]
    keras.Sequential(stack).save(model := tmp_path / "own.keras")
    convert = ("convert", model, "--data", faces, "--out", tmp_path / "bundle")
    assert "say what" in doorward(*convert, code=2)
    assert "wrong shape" in doorward(*convert, "--input", "grey", code=2)
    assert not (tmp_path / "bundle").exists()

    doorward(*convert, "--input", "lbp_bits", "--compare", tmp_path / "builds")
    assert {path.name for path in (tmp_path / "builds").iterdir()} == {
        "face.float32.tflite",
        "face.int16.tflite",
    }
    vectors, _ = Embedder(Bundle.open(tmp_path / "bundle")).reembed([photo(0, 0)], [])
    assert vectors.shape == (1, 256)

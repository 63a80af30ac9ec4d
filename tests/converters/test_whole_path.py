"""Train a tiny face model, convert it and decide with it, all through the commands."""

import json
from itertools import count, islice

import cv2
import keras
import numpy as np
import pytest
from click.testing import CliRunner
from skimage import data

from doorward.bundle import Bundle
from doorward.cli import main
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.sampling import Embedder
from doorward_training.manifest import is_held_out

PORTRAIT = cv2.cvtColor(data.astronaut()[20:220, 125:325], cv2.COLOR_RGB2GRAY)


def photo(person, take):
    """A made-up person: one real portrait, with freckles of their own."""
    freckles = cv2.resize(np.random.default_rng(person).normal(0, 20, (36, 36)), (200, 200))
    noise = np.random.default_rng([person, take]).normal(0, 2, PORTRAIT.shape)
    return (PORTRAIT * (0.8 + 0.05 * take) + freckles + noise).clip(0, 255).astype(np.uint8)


def doorward(*arguments, code=0):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stderr if code else json.loads(result.stdout)


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    for unseen in (False, True):
        for person in islice((n for n in count() if is_held_out(str(n), 0.4) == unseen), 24):
            (folder / str(person)).mkdir()
            for take in range(3):
                cv2.imwrite(str(folder / str(person) / f"{take}.png"), photo(person, take))
    return folder


@pytest.fixture(autouse=True)
def cache(faces, monkeypatch):
    monkeypatch.setenv("DOORWARD_CACHE", str(faces.with_name("cache")))


def test_a_tiny_model_is_trained_converted_and_decides(faces, bundle, tmp_path):
    doorward("train", "face", faces, "--size", "tiny", "--steps", 60, "--out", tmp_path / "run")
    report = doorward("convert", tmp_path / "run", "--root", faces.parent, "--out", tmp_path / "bundle")
    assert report["models"]["face"]["validation"]["cosine"] >= 0.99

    new = Bundle.open(tmp_path / "bundle")
    assert new.id == report["bundle"] != bundle.id
    assert new.spec("voice") == bundle.spec("voice")
    embedder, people = Embedder(new), range(1000, 1008)
    seen = [embedder.again([photo(person, take) for take in range(4)], [])[0] for person in people]
    voices = np.random.default_rng(0).normal(size=(len(people), bundle.spec("voice")["output"][-1]))
    matcher = Matcher(new, [Template(str(n), seen[n][:-1], voices[n]) for n in range(4)])
    residents = [matcher.decide(seen[n][-1], voices[n], 3).identity == str(n) for n in range(4)]
    borrowed = [matcher.decide(seen[n + 4][-1], voices[n], 3).identity for n in range(4)]
    assert sum(residents) >= 3
    assert borrowed == [None] * 4


def test_a_keras_encoder_of_ones_own_becomes_a_bundle(faces, tmp_path):
    keras.utils.set_random_seed(0)
    stack = [keras.Input((32, 32, 8)), keras.layers.Conv2D(4, 4, 4), keras.layers.Flatten()]
    keras.Sequential(stack).save(model := tmp_path / "own.keras")
    command = ("convert", model, "--data", faces, "--out", tmp_path / "bundle")
    assert "say what" in doorward(*command, code=2)
    assert "wrong shape" in doorward(*command, "--input", "grey", code=2)
    assert not (tmp_path / "bundle").exists()

    doorward(*command, "--input", "lbp_bits", "--compare", tmp_path / "builds")
    assert {path.name for path in (tmp_path / "builds").iterdir()} == {
        "face.float32.tflite",
        "face.int16.tflite",
    }
    vectors, _ = Embedder(Bundle.open(tmp_path / "bundle")).again([photo(0, 0)], [])
    assert vectors.shape == (1, 256)

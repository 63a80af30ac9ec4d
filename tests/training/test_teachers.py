"""`--teacher`, with an encoder from a file."""

import json

import cv2
import numpy as np
import pytest

from doorward.media.arrays import unit
from doorward_training.face.crops import Crops
from doorward_training.face.teaching import Teacher, turned_towards
from doorward_training.pretrained import InputOptions, PretrainedEncoder
from support.command import doorward
from support.made_up import onnx_file, photo
from support.twins import write_sound


@pytest.fixture
def face_model(tmp_path):
    return onnx_file(tmp_path / "face.onnx", ["batch", 3, 16, 16], ("Flatten", {}))


def test_a_face_teachers_centres_keep_its_cosines_between_people(face_model):
    encoder, random = PretrainedEncoder.open(face_model, InputOptions("rgb")), np.random.default_rng(0)
    grey = random.integers(0, 256, (12, 16, 16), np.uint8)
    people = np.array(list("fedcba") * 2)
    centres = Teacher(encoder, Crops(grey, people, people)).centres(list("abcdef"))
    wanted = unit(encoder.faces(grey).reshape(2, 6, -1).sum(axis=0))[::-1]
    wanted = unit(wanted - wanted.mean(axis=0))
    assert centres.shape == (6, 128)
    np.testing.assert_allclose(centres @ centres.T, wanted @ wanted.T, atol=1e-4)
    own = centres @ np.linalg.qr(random.normal(size=(128, 128)))[0]
    np.testing.assert_allclose(turned_towards(centres, own), own, atol=1e-4)


def test_a_face_network_learns_from_an_onnx_file(face_model, tmp_path):
    for person in range(12):
        (folder := tmp_path / "faces" / str(person)).mkdir(parents=True)
        for take in range(2):
            cv2.imwrite(str(folder / f"{take}.png"), photo(person, take))
    train = "train", "face", tmp_path / "faces", "--size", "tiny", "--steps", 1, "--out", tmp_path / "run"
    assert "say what" in doorward(*train, "--teacher", face_model, status=2)
    assert "describe a --teacher" in doorward(*train, "--input", "rgb", status=2)
    doorward(*train, "--teacher", face_model, "--input", "rgb")
    assert json.loads((tmp_path / "run" / "recipe.json").read_text())["teacher"] == "face.onnx"


def test_a_voice_network_learns_from_an_onnx_file(face_model, tmp_path):
    model = onnx_file(tmp_path / "voice.onnx", [1, "time", 80], ("ReduceMax", {"axes": [1], "keepdims": 0}))
    time = np.arange(160_000) / 16_000
    for person in range(4):
        (folder := tmp_path / "voices" / str(person)).mkdir(parents=True)
        hum = np.sin(2 * np.pi * (200 + 90 * person) * time) * (0.3 + 0.1 * np.sin(20 * time))
        write_sound(folder / "a.wav", hum.astype(np.float32))
    train = (
        "train",
        "voice",
        tmp_path / "voices",
        "--without",
        "learned-bank",
        "--steps",
        1,
        "--out",
        tmp_path / "run",
    )
    assert "is a face encoder" in doorward(*train, "--teacher", face_model, "--input", "rgb", status=2)
    doorward(*train, "--teacher", model, "--input", "fbank")
    assert json.loads((tmp_path / "run" / "recipe.json").read_text())["options"]["teacher"] == "voice.onnx"

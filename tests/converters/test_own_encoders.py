"""Small ONNX and TFLite encoders, from their files to a door, through the commands."""

import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest

from doorward.media.arrays import unit
from doorward.models.bundle import Bundle
from doorward.models.network import Network
from doorward.speech.listener import Listener
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import DigitVoice
from doorward_converters import anatomy, quantize
from support.command import doorward
from support.made_up import onnx_file
from support.twins import write_sound
from support.visitors import astronaut, hopper, write_reply

layers = keras.layers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The tests share their cache of crops and clips."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("own")
        patch.setenv("DOORWARD_CACHE", str(folder / "cache"))
        yield folder


@pytest.fixture(autouse=True)
def cache(folder, home, monkeypatch):
    monkeypatch.setenv("DOORWARD_CACHE", str(folder / "cache"))


@pytest.fixture(scope="module")
def voices(folder):
    """One voice through an equaliser of each person's own, with finer ripples than a microphone has."""
    random, john = np.random.default_rng(0), DigitVoice.read(cast.VOICES / "john")
    for person in range(28):
        speech = john.say("".join(map(str, random.integers(0, 10, 20))))[:144_000]
        spectrum = np.fft.rfft(speech + random.normal(0, 1e-3, len(speech)))
        gains = np.interp(
            np.linspace(0, 1, len(spectrum)) ** 0.5, np.linspace(0, 1, 60), random.normal(0, 6, 60)
        )
        samples = np.fft.irfft(spectrum * 10 ** (gains / 20))
        path = folder / ("validation" if person < 22 else "others") / str(person) / "a.wav"
        path.parent.mkdir(parents=True)
        write_sound(path, (0.5 * samples / np.abs(samples).max()).astype(np.float32))
    return folder / "validation", folder / "others"


def tflite_file(path, shape, *stack):
    path.write_bytes(
        quantize.export(keras.Sequential([keras.Input(shape), *stack]), [n or 50 for n in shape])
    )
    return path


@pytest.fixture(scope="module")
def face_bundle(faces, folder):
    """As from PyTorch: channels first, a dynamic batch and PReLU. It sees mirrored contrast at the centre."""
    kernel = np.full((1, 3, 16, 16), -1, np.float32)
    kernel[..., 4:12, 4:12] = 3
    steps = (
        ("Conv", {"strides": [4, 4]}, kernel / 768),
        ("PRelu", {}, np.full((1, 1, 1), 0.9, np.float32)),
        ("Slice", {}, np.array([6, 6]), np.array([19, 19]), np.array([2, 3])),
        ("MatMul", {}, (np.eye(13) + np.eye(13)[::-1])[:, :7].astype(np.float32)),
        ("Flatten", {}),
    )
    model = onnx_file(folder / "face.onnx", ["batch", 3, 112, 112], *steps)
    before = model.read_bytes()
    doorward("convert", model, "--input", "rgb", "--data", faces, "--out", folder / "face")
    assert model.read_bytes() == before
    return Bundle.open(folder / "face")


@pytest.fixture(scope="module")
def both_bundle(face_bundle, voices, folder):
    """The voice encoder has a dynamic length, and hears the ripples of the mean spectrum."""
    ripples = keras.initializers.Constant(
        (np.eye(80, 48) - 2 * np.eye(80, 48, -2) + np.eye(80, 48, -4)).tolist()
    )
    stack = layers.GlobalAveragePooling1D(), layers.Dense(48, kernel_initializer=ripples)
    model = tflite_file(folder / "voice.tflite", (None, 80), *stack)
    options = "--input", "fbank", "--mean", 15, "--scale", "1/4", "--window", "hamming", "--length", 120
    out = "--base", face_bundle.path, "--out", folder / "both", "--accept-worse"
    doorward("convert", model, *options, "--data", *voices, *out)
    return Bundle.open(folder / "both")


def test_an_onnx_face_encoder_becomes_int8_and_is_compared_with_the_base(face_bundle, bundle):
    spec = face_bundle.spec("face")
    assert spec.input == {"kind": "rgb", "size": 112}
    assert anatomy.operators(face_bundle.files["face.tflite"]).in_float == {}
    compared = spec.accuracy["comparison"]
    assert compared["base_bundle"] == bundle.id
    assert compared["people"] == spec.accuracy["people"] >= 30
    assert compared["new"]["residents_admitted"] > 0.9 and compared["new"]["strangers_passed"] < 0.05


def test_both_encoders_are_installed_enrol_and_decide(both_bundle, tmp_path):
    assert both_bundle.spec("voice").input == {
        "kind": "fbank", "frames": 120, "mean": [15], "scale": [0.25], "window": "hamming",
    }  # fmt: skip
    shown = doorward("models", "install", both_bundle.path)
    assert shown.count("residents admitted") == 2 and "voice, against bundle" in shown
    cast.enrol(Home(), "Grace", hopper())
    for actor, name in ((hopper(), "Grace"), (astronaut(), None)):
        video = write_reply(tmp_path / f"{name}.mov", actor, "4719")
        decision = doorward("check", "--video", video, "--digits", "4719", "--json", status=int(not name))
        assert (decision["identity"], decision["granted"]) == (name, bool(name))


def test_the_door_hears_a_stream_of_filter_banks_as_it_hears_a_file(both_bundle):
    listener, samples = Listener(both_bundle), np.pad(hopper().voice.say("47192853"), 16_000)
    whole = listener.hear(samples).embedding
    listener.reset()
    for start in range(0, len(samples), 333):
        listener.feed(samples[start : start + 333])
    assert listener.finish().embedding @ whole > 0.99


def test_a_clearly_worse_encoder_is_refused_unless_the_user_insists(face_bundle, faces, tmp_path):
    """It sees four coarse patches. Its int8 build would be faithful, which is no reason to trust it."""
    model = tflite_file(
        tmp_path / "coarse.tflite", (24, 24, 1), layers.AveragePooling2D(12), layers.Flatten()
    )
    options = "--input", "grey", "--float", "--data", faces, "--base", face_bundle.path
    refusal = doorward("convert", model, *options, "--out", tmp_path / "new", status=1)
    assert "of residents, against the base bundle's" in refusal and "--accept-worse" in refusal
    assert not (tmp_path / "new").exists()
    doorward("convert", model, *options, "--out", tmp_path / "new", "--accept-worse")
    new = Bundle.open(tmp_path / "new")
    assert new.files["face.tflite"] == model.read_bytes()
    compared = new.spec("face").accuracy["comparison"]
    assert (
        compared["worse"] and compared["base"]["residents_admitted"] > compared["new"]["residents_admitted"]
    )


def test_statistics_pooling_stays_in_float():
    def deviation(values):
        return keras.ops.sqrt(keras.ops.mean(keras.ops.square(values), axis=1) + 1e-7)

    model = keras.Sequential([keras.Input((50, 8)), layers.Lambda(deviation)])
    clips = list((np.random.default_rng(0).normal(size=(8, 50, 8)) * np.geomspace(0.05, 1, 8)).astype("f"))
    exact = quantize.export(model, (50, 8))
    built = quantize.quantize(quantize.calibrate(exact, clips), anatomy.variance_tensors(exact))
    assert quantize.is_quantized(built) and not quantize.is_quantized(exact)
    np.testing.assert_allclose(unit(Network(built)(clips[0])), unit(Network(exact)(clips[0])), atol=0.01)


def test_an_onnx_operator_that_tflite_lacks_is_named_before_any_picture_is_read(faces, tmp_path, monkeypatch):
    monkeypatch.setenv("DOORWARD_CACHE", str(tmp_path / "cache"))
    model = onnx_file(tmp_path / "a.onnx", [1, 3, 8, 8], ("Det", {}))
    said = doorward("convert", model, "--input", "rgb", "--data", faces, "--out", tmp_path / "new", status=2)
    assert "unsupported operator DET" in said
    assert not list(tmp_path.glob("cache/*"))


def test_data_that_cannot_serve_is_named_before_the_model_is_read(faces, tmp_path):
    (model := tmp_path / "a.onnx").touch()

    def refusal(data, kind="rgb"):
        return doorward(
            "convert", model, "--input", kind, "--data", data, "--out", tmp_path / "new", status=2
        )

    assert "needs recordings, and there are none" in refusal(faces, "fbank")
    assert "belongs to no person. Lay it out as" in refusal(faces / "0")
    shutil.copytree(faces, tmp_path / "nested" / "train")
    assert "too few people: the data has 1 (such as train)" in refusal(tmp_path / "nested")
    (tmp_path / "list.csv").write_text("path,person\ngone.png,a\n")
    assert "gone.png" in refusal(tmp_path / "list.csv")


def test_a_missing_extra_is_named(faces, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    (model := tmp_path / "a.onnx").touch()
    said = doorward("convert", model, "--input", "rgb", "--data", faces, "--out", tmp_path / "new", status=2)
    assert "onnxruntime is missing" in said and "[train]" in said


def test_no_library_speaks_on_stderr(faces, tmp_path):
    stack = [keras.Input((24, 24, 8)), layers.AveragePooling2D(2), layers.Flatten()]
    keras.Sequential(stack).save(model := tmp_path / "own.keras")
    command = "convert", model, "--input", "lbp_bits", "--data", faces, "--no-base", "--out", tmp_path / "new"
    done = subprocess.run([sys.executable, "-m", "doorward", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if line and not line.startswith("aligning")] == []

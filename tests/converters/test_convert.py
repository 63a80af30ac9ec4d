"""Small real models through the real converter."""

from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf

from doorward.errors import CheckFailed, InputError
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import unit
from doorward.models.bundle import Bundle
from doorward.models.network import Network
from doorward_converters import anatomy, bundling, qat, quantize, report
from doorward_converters.bundling import Converted
from doorward_converters.convert import Options, convert_model
from doorward_converters.pipeline import write_bundle
from doorward_converters.source import Source
from doorward_training.heldout import HeldOut

layers = keras.layers


@pytest.fixture(scope="module")
def pictures():
    random = np.random.default_rng(0)
    return (random.normal(size=(40, 1, 8, 8, 1)) + 0.6 * random.normal(size=(40, 4, 8, 8, 1))).astype("f")


@pytest.fixture(scope="module")
def held_out(pictures):
    samples = pictures[10:].reshape(-1, 8, 8, 1)
    return HeldOut(
        inputs=list(pictures[:10].reshape(-1, 8, 8, 1)),
        people=[str(n // 4) for n in range(len(samples))],
        corpora=["made up"] * len(samples),
        sessions=[""] * len(samples),
        measure=lambda run: unit(np.stack([run(sample) for sample in samples])),
    )


@pytest.fixture(scope="module")
def source():
    keras.utils.set_random_seed(0)
    stack = [layers.Conv2D(8, 3, name="first"), layers.BatchNormalization(), layers.ReLU(), layers.Flatten()]
    model = keras.Sequential([keras.Input((8, 8, 1)), *stack, layers.Dense(32)], name="tiny")
    return Source("face", model, {"kind": "face", "input": {"kind": "grey", "size": 8}}, {})


@pytest.fixture(scope="module")
def converted(source, held_out):
    return convert_model(source, held_out, Options(compare=True))


def test_the_int8_build_is_whole_and_close_to_keras(source, converted, pictures):
    found = converted.report
    assert found["operators"]["in_float"] == found["operators"]["outside_xnnpack"] == {}
    assert found["bytes"] < found["float32_bytes"] / 3
    assert 0.99 < found["validation"]["cosine"] < found["int16"]["validation"]["cosine"]
    assert any("first" in layer["name"] and 0 < layer["error"] < 0.05 for layer in found["layers"])
    assert "gate             passed" in report.describe("face", found)
    wanted = np.asarray(source.model(pictures[0, :1]))[0]
    assert Network(converted.builds["face.float32.tflite"])(pictures[0, 0]) == pytest.approx(wanted, abs=1e-4)
    assert unit(Network(converted.files["face.tflite"])(pictures[0, 0])) @ unit(wanted) > 0.99


def test_the_bundle_holds_a_calibration_that_tells_people_apart(converted, pictures, tmp_path):
    bundle = write_bundle(tmp_path / "bundle", [converted], None)
    run = bundle.network("face")
    face = TraitScorer(
        bundle, "face", [np.stack([run(picture) for picture in person[:3]]) for person in pictures[:10]]
    )
    passed = np.array([face.ratios(run(person[3])) for person in pictures[:10]]) > face.floor()
    assert np.trace(passed) >= 8
    assert passed.sum() - np.trace(passed) <= 3


def test_the_gate_refuses_a_model_calibrated_on_the_wrong_data(source, held_out, tmp_path):
    wrong = replace(held_out, inputs=[sample * 50 + 128 for sample in held_out.inputs])
    with pytest.raises(CheckFailed, match=r"no bundle was written.*cosine"):
        write_bundle(tmp_path / "bundle", [convert_model(source, wrong)], None)
    assert not (tmp_path / "bundle").exists()


def test_the_worst_layer_is_named(held_out):
    picture = keras.Input((8, 8, 1))
    lifted = layers.Conv2D(4, 3, bias_initializer=keras.initializers.Constant(200), name="lifted")(picture)
    lowered = layers.ReLU()(layers.Rescaling(1, -200, name="lowered")(layers.MaxPool2D()(lifted)))
    model = keras.Model(picture, layers.Dense(8)(layers.Flatten()(lowered)))
    assert "lowered" in convert_model(Source("face", model, {}, {}), held_out).report["worst_layer"]["name"]


def test_fine_tuning_learns_to_avoid_rounding_error(source, held_out, monkeypatch):
    model = keras.models.clone_model(source.model)
    weights = source.model.get_weights()
    weights[-2][0, 0] = 8  # one large weight makes the dense layer's steps coarse
    model.set_weights(weights)
    wanted = np.asarray(model(np.stack(held_out.inputs)))

    def error(build):
        run = Network(quantize.to_int8(build, held_out.inputs))
        return np.square(np.stack([run(sample) for sample in held_out.inputs]) - wanted).mean()

    monkeypatch.setattr(qat, "LEARNING_RATE", 5e-4)
    assert error(qat.fine_tune(model, held_out.inputs, 150)) < 0.8 * error(model)
    assert all(map(np.array_equal, model.get_weights(), weights))


def test_a_time_axis_stays_dynamic():
    frames = keras.Input((None, 4))
    model = keras.Model(frames, layers.Conv1D(4, 5, dilation_rate=2)(frames))
    clips = [np.random.default_rng(n).normal(size=(n, 4)).astype("f") for n in (20, 33)]
    int8 = quantize.to_int8(model, clips)
    assert Network(int8)(clips[1]) == pytest.approx(np.asarray(model(clips[1][None]))[0], abs=0.1)
    assert "SPACE_TO_BATCH_ND" in anatomy.operators(int8).outside_xnnpack


def test_an_operator_left_in_float_is_reported(held_out):
    model = keras.Sequential([keras.Input((8, 8, 1)), layers.Conv2D(2, 3), layers.Lambda(tf.sin)])
    assert anatomy.operators(quantize.to_int8(model, held_out.inputs)).in_float == {"SIN": 1}


def test_an_unsupported_operator_is_named(held_out):
    model = keras.Sequential([keras.Input((8, 8, 1)), layers.Reshape((8, 8)), layers.Lambda(tf.linalg.det)])
    with pytest.raises(InputError, match="unsupported operator MatrixDeterminant"):
        quantize.to_int8(model, held_out.inputs)


def test_an_infinite_range_is_named():
    model = keras.Sequential([keras.Input((2,)), layers.Dense(2, "exponential", kernel_initializer="ones")])
    with pytest.raises(InputError, match="has no finite range"):
        quantize.to_int8(model, [np.full(2, 100.0)])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "calibration set for tiny is empty"),
        ([np.zeros((9, 8, 1))], r"wrong shape: tiny takes \(8, 8, 1\), but its inputs are \(9, 8, 1\)"),
        ([np.full((8, 8, 1), np.nan)], "not numbers"),
    ],
)
def test_bad_calibration_data_is_named(source, inputs, message):
    with pytest.raises(InputError, match=message):
        quantize.to_int8(source.model, inputs)


def test_an_encoder_must_give_a_vector(held_out):
    model = keras.Sequential([keras.Input((8, 8, 1)), layers.Conv2D(2, 3)])
    with pytest.raises(InputError, match=r"wrong shape: an encoder gives one vector.*\(6, 6, 2\)"):
        convert_model(Source("face", model, {}, {}), held_out)


def test_other_models_come_from_the_base_and_stale_ones_go(tmp_path):
    old = [
        Converted("face", {}, {"face.tflite": b"old", "face_cohort.npy": b"old"}),
        Converted("voice", {"calibration": {"tail": "kept"}}, {"voice.tflite": b"kept"}),
        Converted("bimodal", {}, {"bimodal.npy": b"old"}),
    ]
    base, new = bundling.write(tmp_path / "b", old, None), [Converted("face", {}, {"face.tflite": b"new"})]
    with pytest.raises(InputError, match="already holds a bundle"):
        bundling.write(base.path, new, base)
    assert Bundle.open(base.path).id == base.id
    bundle = bundling.write(base.path, new, base, replace=True)
    assert bundle.files == {"face.tflite": b"new", "voice.tflite": b"kept"}
    assert bundle.spec("voice").calibration == {"tail": "kept"}
    assert {path.name for path in base.path.iterdir()} == {"manifest.json", *bundle.files}


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "face.tflite").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        bundling.write(tmp_path, [Converted("face", {}, {"face.tflite": b"new"})], None, replace=True)
    assert (tmp_path / "face.tflite").read_text() == "mine"

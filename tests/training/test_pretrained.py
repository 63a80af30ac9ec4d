"""Other people's encoders, from small ONNX files and from a hub on the loopback address."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from doorward.errors import InputError
from doorward.media.arrays import unit
from doorward_training.pretrained import InputOptions, PretrainedEncoder
from support.made_up import onnx_file

FLATTEN = ("Flatten", {})
RGB = InputOptions("rgb")


def test_faces_reach_a_channels_first_model_as_its_options_say(tmp_path):
    path = onnx_file(tmp_path / "a.onnx", ["batch", 3, 8, 8], FLATTEN)
    encoder = PretrainedEncoder.open(path, InputOptions("rgb", mean=(0, 50, 100), scale=(0.5,)))
    crop = np.arange(64, dtype=np.uint8).reshape(8, 8)
    wanted = np.concatenate([crop.ravel() - mean for mean in (0.0, 50.0, 100.0)])
    assert (encoder.trait, encoder.view.size) == ("face", 8)
    np.testing.assert_allclose(encoder.faces([crop])[0], unit(wanted), atol=1e-6)


def test_voices_of_any_length_give_unit_vectors(tmp_path):
    path = onnx_file(tmp_path / "a.onnx", ["batch", "time", 80], ("ReduceMax", {"axes": [1], "keepdims": 0}))
    encoder = PretrainedEncoder.open(path, InputOptions("fbank"))
    time = np.arange(50_000) / 16_000
    noise = np.random.default_rng(0).normal(0, 1e-3, len(time))
    beeps = (noise + np.sin(2 * np.pi * 1000 * time) * np.sin(2 * np.pi * 4 * time) ** 8).astype(np.float32)
    vectors = encoder.voices([beeps, beeps[:8000]])
    assert encoder.spec == {"kind": "fbank", "frames": 200}
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert set(vectors.argmax(axis=1)) <= {26, 27, 28}  # the bands at 1 kHz


def test_bands_before_a_dynamic_time_axis_are_not_taken_for_frames():
    assert InputOptions("fbank").spec("a", (80, None)) == {
        "kind": "fbank",
        "frames": 200,
        "channels_first": True,
    }


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ([1, 3, 8, 8], InputOptions(), "say what .* --input and one of: rgb"),
        ([1, 3, 8, 8], InputOptions("fbank"), r"takes \(3, 8, 8\), but --input fbank .* Try --input rgb$"),
        ([1, 3, 8, 9], RGB, r"gives \(size, size, 3\).* Export it"),
        (
            [1, 1, "h", "w"],
            InputOptions("grey"),
            r"dynamic shape, \(1, any, any\). Set its size with --length",
        ),
        ([1, 3, 8, 8], InputOptions("rgb", length=16), "fixed shape.* Leave out --length"),
        ([4, 3, 8, 8], RGB, "batches of 4. Export it for a batch of 1"),
        ([1, 3, 8, 8], InputOptions("rgb", mean=(1, 2)), "--mean has 2 values. Give one, or 3"),
        ([1, 8, 8, 1], InputOptions("grey", scale=(2,)), "--scale is for --input rgb or fbank"),
        ([1, 9, 80], InputOptions("fbank", window="hann"), "povey, hamming"),
    ],
)
def test_a_wrong_input_is_named_with_its_way_out(tmp_path, shape, options, message):
    with pytest.raises(InputError, match=message):
        PretrainedEncoder.open(onnx_file(tmp_path / "a.onnx", shape, FLATTEN), options)


@pytest.mark.parametrize(
    ("steps", "outputs", "message"),
    [
        ([("Relu", {})], [], r"one vector, but a.onnx gives \(3, 8, 8\)"),
        ([("Relu", {}), FLATTEN], ["step0"], r"2 outputs \(step1, step0\)"),
        ([("Homemade", {})], [], "Homemade.* standard operators"),
    ],
)
def test_a_model_that_is_no_encoder_is_named(tmp_path, steps, outputs, message):
    with pytest.raises(InputError, match=message):
        PretrainedEncoder.open(onnx_file(tmp_path / "a.onnx", [1, 3, 8, 8], *steps, outputs=outputs), RGB)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.onnx", "is whole"), ("a.tflite", "not a TFLite model"), ("a.pt", "torch.onnx.export")],
)
def test_a_file_that_is_no_model_is_named(tmp_path, name, message):
    (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match=message):
        PretrainedEncoder.open(tmp_path / name, RGB)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves one file, and gives the list of its downloads."""
    content, downloads = onnx_file(tmp_path / "a.onnx", [1, 3, 8, 8], FLATTEN).read_bytes(), []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            found = self.path.startswith("/maker/faces/resolve/") and self.path.endswith("/onnx/a.onnx")
            self.send_response(200 if found else 404)
            headers = {"ETag": '"abc"', "X-Repo-Commit": "1" * 40, "Content-Length": len(content)}
            for header in (headers if found else {"X-Error-Code": "RepoNotFound"}).items():
                self.send_header(*header)
            self.end_headers()
            return found

        def do_GET(self):
            if self.do_HEAD():
                downloads.append(self.path)
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield downloads
        server.shutdown()


def test_a_hubs_file_is_downloaded_once(hub):
    for _ in range(2):
        assert PretrainedEncoder.open("hf://maker/faces@v2/onnx/a.onnx", RGB).view.size == 8
    assert len(hub) == 1
    with pytest.raises(InputError, match=r"can't be downloaded: .*404.* Check the name"):
        PretrainedEncoder.open("hf://maker/other/a.onnx", RGB)
    with pytest.raises(InputError, match="names no file"):
        PretrainedEncoder.open("hf://maker/faces", RGB)

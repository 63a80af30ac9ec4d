import json
import shutil

import numpy as np
import pytest

from doorward.errors import BundleError
from doorward.models.bundle import DEFAULT, MANIFEST, Bundle


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT, tmp_path / "bundle")


def edit(folder, change):
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def test_the_shipped_bundle_is_whole_and_small(bundle):
    assert set(bundle.models) == {"detector", "landmarks", "face", "voice", "digits", "liveness"}
    assert sum(path.stat().st_size for path in DEFAULT.iterdir()) <= 5_000_000


def test_a_changed_file_is_named(folder):
    (folder / "face.tflite").write_bytes(b"other")
    with pytest.raises(BundleError, match=r"face\.tflite does not match"):
        Bundle.open(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=2), "format 2"),
        (lambda manifest: manifest["files"].update({"../key": ""}), "outside the bundle"),
        (lambda manifest: manifest["files"].update({"gone.npy": ""}), "gone.npy"),
        (lambda manifest: manifest.pop("files"), "damaged"),
        (
            lambda manifest: manifest["models"]["face"].update(output="128"),
            r"damaged: Expected `array`.*output",
        ),
        (lambda manifest: manifest["models"]["voice"]["input"].update(frames=0), r"damaged: .*input\.frames"),
    ],
)
def test_a_bad_manifest_is_refused(folder, change, message):
    edit(folder, change)
    with pytest.raises(BundleError, match=message):
        Bundle.open(folder)


def test_the_types_hold_all_of_each_shipped_input(bundle):
    for kind, spec in bundle.models.items():
        assert spec.input == bundle.manifest["models"][kind]["input"]


def test_the_id_follows_the_input_preparation_and_not_the_place(bundle, folder):
    assert Bundle.open(folder).id == bundle.id
    edit(folder, lambda manifest: manifest["models"]["face"]["input"].update(eye_height=20))
    assert Bundle.open(folder).id != bundle.id


def test_inputs_beyond_the_calibrated_range_saturate(bundle):
    network = bundle.network("landmarks")
    signs = np.random.default_rng(0).choice(np.float32([-1, 1]), network.shape)
    assert np.array_equal(network(signs * 10), network(signs * 1000))

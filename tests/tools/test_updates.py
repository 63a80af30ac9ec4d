"""Installing and rolling back real bundles, through the command."""

import json
import shutil

import numpy as np
import pytest

from doorward.identity.matcher import Matcher
from doorward.identity.sampling import Embedder
from doorward.models.bundle import MANIFEST, digest
from doorward.store.home import Home
from doorward.tools.staging import cast
from support.command import doorward
from support.stored import enrolment


@pytest.fixture(scope="module")
def grace(bundle):
    return cast.hopper(bundle)


@pytest.fixture
def lived_in(grace):
    cast.enrol(Home(), "Grace", grace)
    return Home()


@pytest.fixture
def variant(bundle, tmp_path):
    def make(files):
        folder = shutil.copytree(bundle.path, tmp_path / "bundle")
        manifest = json.loads((folder / MANIFEST).read_text())
        for name, content in files.items():
            (folder / name).write_bytes(content)
            manifest["files"][name] = digest(content)
        (folder / MANIFEST).write_text(json.dumps(manifest))
        return folder

    return make


def recognised(home, actor):
    bundle = home.bundle()
    faces, voices = Embedder(bundle).reembed([actor.frame()], [actor.reply("9035")])
    with home.store() as store:
        matcher = Matcher(bundle, store.people.templates(bundle.id))
    return matcher.decide(faces, voices, float(np.linalg.norm(voices))).identity


def test_a_resident_gets_in_after_an_install_and_after_the_rollback(lived_in, grace, bundle, variant):
    folder = variant({"notes.txt": b"another id"})
    result = doorward("models", "install", folder, "--json")
    assert (result["previous"], result["embedded"], result["is_shipped"]) == (bundle.id, 1, False)
    shutil.rmtree(folder)
    assert recognised(lived_in, grace) == "Grace"
    assert doorward("models", "rollback", "--json")["active"] == bundle.id
    assert recognised(lived_in, grace) == "Grace"
    assert "passed its self-test" in doorward("models", "test")


def test_a_file_that_fails_its_hash_is_refused(lived_in, bundle, variant):
    folder = variant({})
    (folder / "face.tflite").write_bytes(b"cut short")
    assert "does not match its hash" in doorward("models", "install", folder, status=2)
    assert lived_in.bundle().id == bundle.id


@pytest.mark.parametrize("stand_in", [None, "landmarks.tflite"])
def test_a_bundle_with_good_hashes_and_a_bad_model_fails_the_self_test(bundle, variant, stand_in):
    folder = variant({"face.tflite": bundle.files.get(stand_in, b"not a model")})
    assert "failed its self-test" in doorward("models", "install", folder, status=1)
    assert Home().bundle().id == bundle.id


def test_a_bundle_that_would_lock_someone_out_is_refused(lived_in, bundle, variant):
    with lived_in.store() as store:
        store.people.add("Faint", enrolment(0, bundle, side=160))
    assert "Faint, who would be locked out" in doorward("models", "install", variant({"a": b""}), status=1)
    assert lived_in.bundle().id == bundle.id


def test_there_is_nothing_to_roll_back_to_at_first():
    assert "no earlier bundle" in doorward("models", "rollback", status=2)

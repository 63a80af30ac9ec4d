"""Installing and rolling back real bundles, through the command."""

import json
import shutil

import numpy as np
import pytest

from doorward.daemon.upkeep import Upkeep
from doorward.door.events import Part
from doorward.identity.matcher import Matcher
from doorward.identity.sampling import Embedder
from doorward.models import bundle as bundles
from doorward.models.bundle import MANIFEST, Bundle, digest
from doorward.store import bundles as stored_bundles
from doorward.store.home import Home
from doorward.tools import updates
from doorward.tools.staging import cast
from support.command import doorward
from support.stored import FIRST, enrolment, switch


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


@pytest.fixture
def release(variant, monkeypatch, tmp_path):
    """Makes the package ship another bundle, as an update does. Gives that bundle."""

    def release(name, files=None):
        folder = variant(files or {"notes.txt": name.encode()}).rename(tmp_path / name)
        monkeypatch.setattr(bundles, "DEFAULT", folder)
        return Bundle.open()

    return release


def test_a_home_follows_the_shipped_bundle_until_the_owner_rolls_back(lived_in, grace, bundle, release):
    assert updates.follow(lived_in) is None
    second = release("second")
    assert "The door moves to" in doorward("models")
    assert doorward("models", "follow", "--json")["active"] == second.id
    assert recognised(lived_in, grace) == "Grace"
    doorward("models", "rollback", "--with-release")
    assert updates.follow(lived_in) == 0
    assert not doorward("models", "rollback", "--json")["follows_releases"]
    release("third")
    assert updates.follow(lived_in) is None and lived_in.bundle().id == bundle.id
    assert doorward("models", "install", "--json")["follows_releases"]


def test_an_owners_own_bundle_is_left_alone(variant, release):
    own = doorward(
        "models", "install", variant({"own.txt": b""}).rename(Home().path.with_name("own")), "--json"
    )
    release("second")
    assert updates.follow(Home()) is None and Home().bundle().id == own["active"]
    assert "not undone with a release" in doorward("models", "rollback", "--with-release", status=2)


def test_an_owners_install_during_the_move_wins(lived_in, release):
    def meanwhile(_name):
        with lived_in.store() as store:
            switch(store, FIRST)

    release("second")
    assert updates.follow(lived_in, meanwhile) is None and lived_in.bundle().id == FIRST.id


def test_a_shipped_bundle_that_fails_leaves_the_door_as_it_was(lived_in, grace, bundle, release):
    release("broken", {"face.tflite": b"not a model"})
    assert "failed its self-test" in doorward("models", "follow", status=1)
    assert lived_in.bundle().id == bundle.id and recognised(lived_in, grace) == "Grace"


def first_release_home(bundle, monkeypatch):
    """A home as the first release left it: on its shipped bundle, with no record of that."""
    monkeypatch.setattr(stored_bundles, "FIRST_SHIPPED", stored_bundles.key_of(bundle))
    with Home().store() as store:
        store.bundles.adopt(bundle)
        store.database.put(stored_bundles.FOLLOWING, None)
    return Home()


def test_a_release_that_cant_run_the_first_ones_bundle_can_still_take_over(bundle, variant, monkeypatch):
    home = first_release_home(Bundle.open(variant({"face.tflite": b"not a model"})), monkeypatch)
    doorward("models", "test", status=1)
    assert doorward("models", "test", "--or-shipped", "--json")["bundle"] == bundle.id
    assert updates.follow(home) == 0 and home.bundle().id == bundle.id


def test_the_running_door_moves_by_itself_and_reports_when_it_cant(grace, bundle, variant):
    with Home().store() as store:
        store.bundles.adopt(earlier := Bundle.open(variant({"notes.txt": b"earlier"})), shipped=True)
        store.people.add("Faint", enrolment(0, earlier, side=160))
    home = Home()
    (upkeep := Upkeep(home)).step()
    assert "doorward models follow" in upkeep.problem(Part.MODELS) and home.bundle().id == earlier.id
    doorward("people", "remove", "Faint")
    cast.enrol(home, "Grace", grace)
    (upkeep := Upkeep(home)).step()
    assert upkeep.problem(Part.MODELS) is None and home.bundle().id == bundle.id
    assert recognised(home, grace) == "Grace"

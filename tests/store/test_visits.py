"""Snapshots, learning and renaming, as the daemon and the console use them."""

import time

import cv2
import numpy as np
import pytest

from doorward.door.sighting import Sighting
from doorward.errors import InputError, NameTaken
from doorward.identity.learning import VISITS_KEPT
from doorward.settings import DoorSettings
from doorward.store.backup import back_up, restore
from doorward.store.home import Home
from doorward.store.matching import matcher_for
from doorward.store.records import Enrolment
from doorward.store.visits import VisitNote, Visits
from support.calibrated import toy_bundle
from support.command import doorward
from support.stored import FIRST, edit, switch

BUNDLE = toy_bundle()
ADA, BEN, PORCH = np.eye(64, dtype=np.float32)[:3]
PICTURE = np.tile(np.linspace(0, 255, 1280).astype(np.uint8), (720, 1))


def on_the_porch(cosine):
    return (cosine * ADA + np.sqrt(1 - cosine**2) * PORCH).astype(np.float32)[None]


def enrol(store, name, vector, **options):
    samples = [np.zeros((16, 16), np.uint8)], [np.zeros(16, np.float32)]
    rows = np.stack([vector] * 2)
    store.people.add(name, Enrolment(BUNDLE.id, rows, rows * 3, *samples), **options)


@pytest.fixture
def visits(place, store):
    store.bundles.adopt(BUNDLE)
    enrol(store, "Ada", ADA)
    enrol(store, "Ben", BEN)
    place.change_settings("door", learn_unconfirmed=True)
    return Visits(place, store)


@pytest.fixture
def snapshots(place, visits):
    place.change_settings("snapshots", enabled=True)


@pytest.fixture
def happen(store, visits):
    def happen(kind, person="Ada", cosine=0.9, **changes):
        vectors = {"faces": on_the_porch(cosine), "voices": on_the_porch(cosine) * 2, "bundle_id": BUNDLE.id}
        entry = store.log.append(kind, person)
        visits.record(entry, Sighting(PICTURE, **vectors | changes))
        return entry.id

    return happen


def admitted(home, cosine):
    with home.store() as store:
        matcher = matcher_for(BUNDLE, store.people.gallery(BUNDLE.id), home.settings().door)
    return matcher.decide(on_the_porch(cosine), on_the_porch(cosine), 1.0).identity


def test_by_default_no_picture_is_kept(place, visits, happen):
    events = [happen(kind) for kind in ("denied", "stranger", "bell")]
    assert visits.notes(events) == {} and edit(place, "SELECT * FROM snapshots") == []


def test_a_snapshot_is_a_small_encrypted_jpeg_of_a_refusal(place, visits, snapshots, happen):
    denied, granted = happen("denied"), happen("granted")
    jpeg = visits.picture(denied)
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).shape == (360, 640)
    assert jpeg[:32] not in place.store_path.read_bytes()
    assert visits.picture(granted) is None and visits.picture(2**70) is None


def test_snapshots_are_bounded_in_number_and_age_and_go_when_turned_off(
    place, visits, snapshots, happen, monkeypatch
):
    place.change_settings("snapshots", keep=2, days=1)
    events = [happen("stranger", None) for _ in range(3)]
    assert edit(place, "SELECT event FROM snapshots") == [(events[1],), (events[2],)]
    later = time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: later)
    assert visits.picture(events[2]) is None
    newest = happen("bell", None)
    assert edit(place, "SELECT event FROM snapshots") == [(newest,)]
    place.change_settings("snapshots", enabled=False)
    visits.prune()
    assert edit(place, "SELECT event FROM snapshots") == []


def test_pictures_outlast_new_samples_and_go_with_the_person(place, store, visits, snapshots, happen):
    denied, named, stranger = happen("denied"), happen("stranger", None, 0.45), happen("stranger", None)
    enrol(store, "Ada", ADA, mode="add")
    assert visits.picture(denied)
    visits.confirm(named, "ada")
    store.people.remove("Ada")
    assert edit(place, "SELECT event FROM snapshots UNION SELECT event FROM learned") == [(stranger,)]


def test_that_was_ada_lets_her_in_and_that_was_not_undoes_it(place, store, visits, snapshots, happen):
    event = happen("denied", cosine=0.45)
    assert admitted(place, 0.45) is None
    assert visits.confirm(event, "Ada") == "The door has learned Ada's face and voice from it."
    assert visits.notes([event]) == {event: VisitNote(True, "Ada", False, "Ada")}
    assert admitted(place, 0.45) == "Ada"
    revision = store.revision()
    assert "is undone" in visits.disown(event)
    assert visits.notes([event]) == {event: VisitNote(picture=True, disowned=True)}
    assert admitted(place, 0.45) is None and store.revision() > revision


def test_a_mistaken_or_unusable_confirmation_teaches_nothing(visits, snapshots, happen):
    assert "too unlike" in visits.confirm(happen("denied"), "Ben")
    assert "no usable view" in visits.confirm(happen("denied", faces=None), "Ada")
    assert "models have changed" in visits.confirm(happen("denied", bundle_id="earlier"), "Ada")
    assert visits.learned("Ada") == visits.learned("Ben") == []
    with pytest.raises(InputError, match="no picture"):
        visits.confirm(happen("granted"), "Ada")
    for event in (happen("stranger", None), 999, -(2**70), 2**70):
        with pytest.raises(InputError, match="not taken for any resident"):
            visits.disown(event)


def test_few_clear_visits_are_kept_and_push_out_no_confirmed_one(visits, happen):
    by_pin = happen("granted", cosine=0.55, voices=None, by_code=True)
    events = [happen("granted") for _ in range(VISITS_KEPT + 2)]
    assert [visit.event for visit in visits.learned("Ada")] == [*events[::-1][:VISITS_KEPT], by_pin]


def test_entries_by_pin_push_out_no_learned_voice(visits, snapshots, happen):
    visits.confirm(confirmed := happen("denied", cosine=0.55), "Ada")
    clear = happen("granted")
    by_pin = [happen("granted", voices=None, by_code=True) for _ in range(VISITS_KEPT + 1)]
    assert [visit.event for visit in visits.learned("Ada")] == [*by_pin[::-1][:VISITS_KEPT], clear, confirmed]


def test_a_template_cant_be_walked_away_in_small_steps(visits, happen):
    for cosine in np.linspace(0.95, 0.0, 20):
        happen("granted", cosine=cosine)
    assert min(visit.lesson.face @ ADA for visit in visits.learned("Ada")) > 0.61


def test_learning_can_be_turned_off_and_undone(place, visits, happen):
    happen("granted", cosine=0.8)
    assert admitted(place, 0.45) == "Ada"
    place.change_settings("door", learn=False)
    happen("granted")
    assert admitted(place, 0.45) is None
    assert doorward("people", "unlearn", "Ada", "--json") == {"unlearned": 1}
    assert visits.learned("Ada") == []


def test_by_default_only_a_confirmed_visit_is_learned(place, visits, happen):
    place.change_settings("door", learn_unconfirmed=DoorSettings().learn_unconfirmed)
    happen("granted")
    assert visits.learned("Ada") == []
    happen("granted", by_code=True)
    assert len(visits.learned("Ada")) == 1


def test_lessons_stay_with_their_bundle(store, visits, happen):
    happen("granted")
    switch(store, FIRST)
    happen("granted")
    assert visits.learned("Ada") == []
    switch(store, BUNDLE)
    assert len(visits.learned("Ada")) == 1


def test_a_damaged_or_moved_row_keeps_nobody_out(place, visits, snapshots, happen):
    happen("granted")
    denied = happen("denied")
    edit(place, "UPDATE learned SET person = 2")
    edit(place, "UPDATE snapshots SET record = x'00'")
    assert visits.learned("Ben") == [] and visits.picture(denied) is None
    assert admitted(place, 0.9) == "Ada"


def test_a_backup_holds_pictures_and_lessons(place, visits, snapshots, happen, tmp_path):
    visits.confirm(event := happen("denied", cosine=0.45), "Ada")
    back_up(place, tmp_path / "door.backup", "a long passphrase")
    restore(other := Home(tmp_path / "other"), tmp_path / "door.backup", "a long passphrase")
    with other.store() as store:
        assert Visits(other, store).picture(event) == visits.picture(event)
    assert admitted(other, 0.45) == "Ada"


def test_a_rename_keeps_samples_rules_and_history(place, store, visits, snapshots, happen):
    denied, _ = happen("denied"), happen("granted", cosine=0.8)
    store.people.suspend("Ada")
    result = doorward("people", "rename", "ada", " Adá  L. ", "--json")
    assert (result["name"], result["suspended"]) == ("Adá L.", True)
    assert store.people.find("Ada") is None and admitted(place, 0.45) == "Adá L."
    assert [entry.id for entry in store.log.query("denied", "Adá L.")] == [denied]
    assert visits.picture(denied) and store.verify_people() == [] and store.log.verify()
    assert store.people.rename("Adá L.", "ADÁ L.").name == "ADÁ L."
    store.people.remove("Adá L.")
    assert "ad" not in " ".join(f"{e.person} {e.details}" for e in store.log.query()).lower()


def test_a_bad_rename_changes_nothing(store, visits):
    with pytest.raises(NameTaken):
        store.people.rename("Ada", "BEN")
    assert "name is empty" in doorward("people", "rename", "Ada", " ", status=2)
    assert "nobody named" in doorward("people", "rename", "Cy", "Di", status=2)
    assert [person.name for person in store.people.all()] == ["Ada", "Ben"]

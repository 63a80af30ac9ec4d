"""One resident's damaged data keeps out that resident alone, and lets nobody in."""

from dataclasses import replace

import numpy as np
import pytest

from doorward.access.schedule import refusal
from doorward.errors import CheckFailed, InputError, StoreError
from doorward.identity.reasons import Reason
from doorward.identity.sampling import Embedder
from doorward.settings import DoorSettings
from doorward.store.backup import back_up, restore
from doorward.store.home import Home
from doorward.store.matching import matcher_for
from doorward.store.records import Enrolment
from doorward.tools.staging import cast
from support import visitors
from support.command import doorward
from support.stored import FIRST, bundle_named, edit, enrolment, switch


def flip(home, table, number=1):
    where = f"WHERE {'id' if table == 'people' else 'person'} = {number}"
    record = bytearray(edit(home, f"SELECT record FROM {table} {where}")[0][0])
    record[40] ^= 1
    edit(home, f"UPDATE {table} SET record = ? {where}", bytes(record))


@pytest.fixture
def two(place, store):
    store.bundles.adopt(FIRST)
    store.people.add("Ann", enrolment(1))
    store.people.add("Bob", enrolment(2))
    return place


def test_a_damaged_template_is_named_and_backed_up(two, store, tmp_path):
    flip(two, "templates")
    refusals = [(row["name"], row["refusal"]) for row in doorward("people", "list", "--json")]
    assert refusals == [("Ann", "their stored template is damaged"), ("Bob", None)]
    with pytest.raises(InputError, match="Ann is damaged"):
        store.people.add("Ann", enrolment(3), mode="add")
    assert back_up(two, tmp_path / "backup", "a long passphrase") == 2
    restore(new := Home(tmp_path / "new"), tmp_path / "backup", "a long passphrase")
    with new.store() as restored:
        [fault] = restored.verify_people()
        assert fault.startswith("Ann is kept out")
        assert [template.name for template in restored.people.templates(FIRST.id)] == ["Bob"]
    store.people.add("Ann", enrolment(3), mode="replace")
    assert store.verify_people() == []


def test_new_models_mend_a_template(two, store):
    flip(two, "templates")
    assert switch(store, bundle_named("second")) == 2
    assert store.verify_people() == []


def test_new_models_leave_behind_only_someone_who_is_out_already(two, store):
    flip(two, "samples")
    assert refusal(store.people.get("Ann"), None) is None
    assert "samples of Ann" in store.verify_people()[0]
    with pytest.raises(CheckFailed, match="Ann"):
        switch(store, bundle_named("second"))
    flip(two, "templates")
    assert switch(store, bundle_named("second")) == 1
    assert [person.damaged for person in store.people.all()] == [True, False]


@pytest.mark.parametrize("name", ["Ann", "resident 1"])
def test_a_damaged_record_goes_by_its_number_until_it_is_removed(two, store, name):
    flip(two, "people")
    listed = doorward("people", "list")
    assert "Bob: may enter now" in listed and "resident 1 is kept out" in listed
    assert [event.person for event in store.log.query()] == ["Bob", "(damaged resident 1)"]
    with pytest.raises(StoreError, match="record of Ann is damaged"):
        store.people.add("Ann", enrolment(3), mode="replace")
    doorward("people", "remove", name)
    assert (store.verify_people(), edit(two, "SELECT person FROM samples")) == ([], [(2,)])


def test_damage_lets_nobody_pass_as_a_look_alike_or_loosens_the_threshold(place, store, bundle):
    grace = cast.hopper(bundle)
    cast.enrol(place, "Grace", grace)
    [template] = store.people.templates(bundle.id)
    random = np.random.default_rng(0)
    near = [
        rows + random.normal(0, 0.3 * rows.std(), rows.shape[1]).astype(np.float32)
        for rows in (template.faces, template.voices)
    ]
    store.people.add("Twin", Enrolment(bundle.id, *near, *store.people.samples("Grace")))
    faces, voices = Embedder(bundle).reembed([grace.frame()], [grace.reply("9035")])
    door = DoorSettings(false_accept_rate=0.01)

    def decide(gallery):
        return matcher_for(bundle, gallery, door).decide(faces, voices, float(np.linalg.norm(voices)))

    sound = decide(store.people.gallery(bundle.id))
    assert sound.identity == "Grace"
    flip(place, "templates")
    gallery = store.people.gallery(bundle.id)
    assert decide(replace(gallery, damaged=[])).identity == "Twin"  # what dropping her would do
    assert decide(gallery).identity == "Grace"
    assert refusal(store.people.get("Grace"), None) is Reason.DAMAGED
    assert "Grace is kept out" in doorward("models", "test")
    assert doorward("models", "mend", "--json")["embedded"] == 1
    assert refusal(store.people.get("Grace"), None) is None

    flip(place, "people")
    assert decide(store.people.gallery(bundle.id)).fused_threshold == pytest.approx(sound.fused_threshold)


def test_check_refuses_a_damaged_resident_and_admits_a_sound_one(place, store, bundle, tmp_path):
    cast.enrol(place, "Eileen", visitors.astronaut())
    cast.enrol(place, "Grace", visitors.hopper())
    visitors.write_reply(tmp_path / "grace.mov", visitors.hopper(), "4719")
    reply = "--video", tmp_path / "grace.mov", "--digits", "4719"
    flip(place, "templates", 1)
    assert visitors.check(*reply)["granted"]
    flip(place, "templates", 2)
    decision = visitors.check(*reply)
    assert not decision["granted"] and "template is damaged" in decision["reason"]

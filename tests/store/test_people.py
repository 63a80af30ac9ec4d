from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from doorward.access.prompt_budget import Tally
from doorward.errors import InputError
from support.stored import FIRST, contents, edit, enrolment


@pytest.mark.parametrize("name", ["Zoë O'Brien", "李雷", "=1+1", "<b>", "a/b#", "'); DROP TABLE people; --"])
def test_what_was_enrolled_comes_back_in_another_connection(place, store, name):
    given = enrolment()
    store.people.add(name, given, consent="asked at the door")
    with place.store() as other:
        [template] = other.people.templates(FIRST.id)
        portraits, clips = other.people.samples(name)
        assert other.people.get(name.upper()).consent == "asked at the door"
    assert template.name == name
    np.testing.assert_array_equal(template.faces, given.faces)
    np.testing.assert_array_equal(template.voices, given.voices)
    np.testing.assert_array_equal(portraits, given.portraits)
    np.testing.assert_allclose(clips, given.clips, atol=5e-4)


def test_an_existing_name_is_never_silently_replaced(store):
    store.people.add("Zoë", enrolment(1))
    with pytest.raises(InputError, match="already enrolled"):
        store.people.add("ZOE\u0308", enrolment(2))
    np.testing.assert_array_equal(store.people.templates(FIRST.id)[0].faces, enrolment(1).faces)


@pytest.mark.parametrize(("mode", "faces"), [("replace", 2), ("add", 4)])
def test_new_samples_lift_no_restriction(store, mode, faces):
    store.people.add("Ann", enrolment(1), schedule="mon", expires=datetime(2030, 1, 1, tzinfo=UTC))
    before = store.people.suspend("Ann")
    after = store.people.add("Ann", enrolment(2), mode=mode)
    assert (after.suspended, after.schedule, after.expires) == (True, before.schedule, before.expires)
    assert len(store.people.samples("Ann")[0]) == len(store.people.templates(FIRST.id)[0].faces) == faces


def test_a_refusal_inside_the_transaction_stores_nothing(place, store):
    def refuse(others):
        raise InputError(f"that is {others[0].name}")

    store.people.add("Ann", enrolment(1))
    before = contents(place.path)
    with pytest.raises(InputError, match="that is Ann"):
        store.people.add("Bob", enrolment(1), check=refuse)
    with pytest.raises(InputError, match="not a day"):
        store.people.add("Bob", enrolment(2), schedule="someday")
    assert contents(place.path) == before


def test_racing_first_starts_and_enrolments_give_one_store_and_one_winner(place):
    def enrol(seed):
        with place.store() as store:
            try:
                return store.people.add("Ann", enrolment(seed))
            except InputError:
                return None

    with ThreadPoolExecutor(4) as pool:
        assert sum(person is not None for person in pool.map(enrol, range(4))) == 1


def test_the_revision_follows_access_and_nothing_else(store):
    store.people.add("Ann", enrolment())
    revision = store.revision()
    store.log.append("denied", "Ann")
    store.people.recount_prompts("Ann", Tally(1, 1).onto)
    assert store.revision() == revision
    for change in (store.people.suspend, store.people.resume, store.people.remove):
        change("Ann")
        assert store.revision() > revision
        revision = store.revision()


def test_reading_writes_nothing(place, store):
    store.people.add("Ann", enrolment())
    stamps = [path.stat().st_mtime_ns for path in (place.path, place.store_path)]
    with place.store() as idle:
        assert idle.revision() and idle.people.find("Ann") and idle.people.templates(FIRST.id)
        assert idle.log.query()
    assert [path.stat().st_mtime_ns for path in (place.path, place.store_path)] == stamps


def test_files_are_private_and_show_no_name_face_voice_or_secret(place, store):
    given = enrolment()
    store.people.add("Wilhelmina", given, consent="signed the form")
    store.log.append("denied", "Wilhelmina", "a telling reason")
    store.secrets.set("password", b"correct horse")
    stolen = b"".join(contents(place.path).values())
    arrays = [given.faces[0], given.voices[0], given.portraits[0][0], given.clips[0][:16].astype(np.float16)]
    for plain in [b"ilhelmina", b"signed the", b"telling", b"correct horse", *(a.tobytes() for a in arrays)]:
        assert plain not in stolen
    assert [path for path in [place.path, *place.path.iterdir()] if path.stat().st_mode & 0o077] == []


def test_removal_leaves_nothing_that_even_the_key_could_open(place, store):
    names = [f"Resident {number}" for number in range(60)]
    with store.database.writing():
        for number, name in enumerate(names):
            store.people.add(name, enrolment(number, side=80))
    for name in names[::7]:
        number = store.people.get(name).id
        [(row,)] = edit(place, "SELECT record FROM people WHERE id = ?", number)
        [(samples,)] = edit(place, "SELECT record FROM samples WHERE person = ?", number)
        store.people.remove(name)
        left = b"".join(contents(place.path).values())
        # The row holds the person's own key, without which their samples and templates are noise.
        assert not any(row[at : at + 16] in left for at in range(0, len(row) - 16, 16))
        assert samples[-32:] not in left
        assert name not in {event.person for event in store.log.query(limit=None)}
    assert len(store.people.templates(FIRST.id)) == 51
    assert store.verify_people() == []


def test_a_new_resident_does_not_inherit_a_removed_ones_events(store):
    store.people.add("Ann", enrolment())
    store.people.remove("Ann")
    store.people.add("Bob", enrolment())
    assert [event.person for event in store.log.query()] == ["Bob"] + ["(removed resident 1)"] * 2


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE templates SET record = (SELECT record FROM templates WHERE person = 2) WHERE person = 1",
        "UPDATE people SET record = (SELECT record FROM people WHERE id = 2) WHERE id = 1",
        "UPDATE templates SET record = substr(record, 2) WHERE person = 1",
        "DELETE FROM templates WHERE person = 1",
    ],
)
def test_a_swapped_or_altered_record_is_refused(place, store, sql):
    store.bundles.adopt(FIRST)
    store.people.add("Ann", enrolment(1))
    store.people.add("Bob", enrolment(2))
    edit(place, sql)
    gallery = store.people.gallery(FIRST.id)
    assert [template.name for template in gallery.templates] == ["Bob"]
    assert [resident.name for resident in gallery.damaged] in (["Ann"], ["resident 1"])

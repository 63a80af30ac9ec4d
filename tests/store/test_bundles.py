import json

import numpy as np
import pytest

from doorward.errors import InputError, StoreError
from doorward.models import bundle as bundles
from doorward.store.home import Home
from support.stored import FIRST, bundle_named, embed, enrolment, switch

SECOND, THIRD = bundle_named("second"), bundle_named("third")


@pytest.fixture
def store(store):
    store.bundles.adopt(FIRST)
    store.people.add("Ann", enrolment(1))
    store.people.add("Bob", enrolment(2))
    return store


def test_switching_embeds_everyone_again_and_going_back_is_exact(place, store):
    revision = store.revision()
    assert switch(store, SECOND) == 2
    assert place.bundle().id == SECOND.id and store.revision() > revision
    np.testing.assert_array_equal(
        store.people.templates(SECOND.id)[0].faces[0], enrolment(1).portraits[0][0, :8]
    )
    store.people.add("Cy", enrolment(3, SECOND))
    assert switch(store, FIRST) == 1
    np.testing.assert_array_equal(store.people.templates(FIRST.id)[0].faces, enrolment(1).faces)


def test_samples_replaced_since_are_not_brought_back_by_a_rollback(store):
    switch(store, SECOND)
    store.people.add("Ann", enrolment(9, SECOND), mode="replace")
    switch(store, FIRST)
    np.testing.assert_array_equal(
        store.people.templates(FIRST.id)[0].faces[0], enrolment(9).portraits[0][0, :8]
    )


def test_only_two_bundles_are_kept(store):
    switch(store, SECOND)
    switch(store, THIRD)
    assert [slot.id for slot in store.bundles.slots()] == [THIRD.id, SECOND.id]
    with pytest.raises(StoreError, match="no template"):
        store.people.templates(FIRST.id)


def test_one_resident_who_cannot_be_embedded_stops_the_switch(place, store):
    def fail_for_bob(name, *samples):
        if name == "Bob":
            raise InputError("no face")
        return embed(name, *samples)

    with pytest.raises(InputError):
        switch(store, SECOND, fail_for_bob)
    assert place.bundle().id == FIRST.id and len(store.people.templates(FIRST.id)) == 2


def test_changes_made_during_a_switch_are_kept(place, store):
    def meanwhile(name, *samples):
        with place.store() as other:
            if not other.people.find("Cy"):
                other.people.add("Cy", enrolment(3))
                other.people.add("Ann", enrolment(9), mode="replace")
                other.people.remove("Bob")
        return embed(name, *samples)

    switch(store, SECOND, meanwhile)
    ann, cy = store.people.templates(SECOND.id)
    assert (ann.name, cy.name) == ("Ann", "Cy")
    np.testing.assert_array_equal(ann.faces[0], enrolment(9).portraits[0][0, :8])


def test_an_enrolment_by_the_replaced_bundle_is_refused(store):
    switch(store, SECOND)
    with pytest.raises(InputError, match="models changed"):
        store.people.add("Cy", enrolment(3, FIRST))


def test_a_package_upgrade_does_not_change_the_active_bundle(tmp_path, monkeypatch):
    def ship(bundle):
        (tmp_path / "manifest.json").write_text(json.dumps(bundle.manifest))
        (tmp_path / "weights.bin").write_bytes(bundle.files["weights.bin"])

    monkeypatch.setattr(bundles, "DEFAULT", tmp_path)
    home = Home()
    ship(FIRST)
    with home.store() as store:
        store.people.add("Ann", enrolment(1, home.bundle()))
        ship(SECOND)
        assert home.bundle().files == FIRST.files
        assert [template.name for template in store.people.templates(home.bundle().id)] == ["Ann"]

import threading
from datetime import UTC, datetime, timedelta

import pytest

from doorward.access.codes import MOST_UNUSED
from doorward.access.credentials import Credential, CredentialKind
from doorward.access.guess_budget import FREE_TRIES
from doorward.errors import InputError
from doorward.identity.reasons import Reason
from doorward.store.codes import KEPT_SPENT
from support.stored import edit, enrolment

NOW, HOUR = datetime(2027, 3, 1, 12, tzinfo=UTC), timedelta(hours=1)
PIN, CARD = Credential.pin("471902"), Credential.card("123,45678")


def issue(store, guest="Cleaner", starts=None, ends=NOW + HOUR, now=NOW):
    return store.codes.issue(guest, starts, ends, now)[1]


def why(store, digits, now=NOW):
    return store.codes.redeem(digits, now)[1]


def test_a_code_holds_from_its_start_to_just_before_its_end_and_once(store):
    digits = issue(store, starts=NOW + HOUR, ends=NOW + 2 * HOUR)
    times = (NOW, None, NOW + 2 * HOUR, NOW + HOUR, NOW + HOUR, NOW)
    assert [why(store, digits, now) for now in times] == [
        *(Reason.CODE_EARLY, Reason.CLOCK_UNSET, Reason.CODE_EXPIRED),
        *(None, Reason.CODE_USED, Reason.CODE_USED),
    ]


def test_of_several_processes_only_one_redeems_it(place, store):
    digits, results = issue(store), []

    def redeem():
        with place.store() as own:
            results.append(why(own, digits))

    threads = [threading.Thread(target=redeem) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (results.count(None), results.count(Reason.CODE_USED)) == (1, 3)


def test_revoking_is_audited_and_final(store):
    digits = issue(store)
    store.codes.revoke(1, by="console")
    assert why(store, digits) is Reason.CODE_REVOKED
    assert store.log.query("code")[0].details == {"by": "console", "guest": "Cleaner"}
    for number, message in ((1, "already revoked"), (2**70, "no code number")):
        with pytest.raises(InputError, match=message):
            store.codes.revoke(number)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"ends": NOW}, "never be valid"),
        ({"starts": NOW + 2 * HOUR}, "never be valid"),
        ({"ends": NOW + timedelta(days=31, seconds=1)}, "31 days"),
        ({"now": None}, "clock"),
        ({"guest": " "}, "empty"),
        ({"guest": "a\x1b[2J"}, "unprintable"),
    ],
)
def test_bad_terms_store_nothing(store, terms, message):
    with pytest.raises(InputError, match=message):
        issue(store, **terms)
    assert store.codes.all() == []


def test_unused_codes_are_limited_and_old_ones_make_way(store):
    with store.database.writing():
        for _ in range(MOST_UNUSED):
            issue(store)
        with pytest.raises(InputError, match="limit"):
            issue(store)
        for hours in range(1, KEPT_SPENT + 1):
            issue(store, now=NOW + hours * HOUR, ends=NOW + (hours + 1) * HOUR)
    assert [code.id for code in store.codes.all()] == list(
        range(MOST_UNUSED + KEPT_SPENT, MOST_UNUSED - 1, -1)
    )


def test_a_residents_code_follows_their_rules_and_is_erased_with_them(store):
    before = issue(store, "ANN")
    store.people.add("Ann", enrolment(), schedule="mon 13:00-14:00")
    after = issue(store, "ann")
    assert why(store, before) is why(store, after) is Reason.OUTSIDE_HOURS
    store.people.suspend("Ann")
    assert why(store, after) is Reason.SUSPENDED
    store.people.remove("Ann")
    assert why(store, after) is why(store, before) is Reason.UNKNOWN_CODE
    assert "ann" not in str(store.log.query("code")[0]).lower()


def test_a_code_from_before_an_enrolment_stays_the_residents_through_renames(store):
    codes = issue(store, "Ann"), issue(store, "Annie")
    store.people.add("Ann", enrolment())
    store.people.suspend("Ann")
    store.people.rename("Ann", "Annie")
    store.people.rename("Annie", "Anne")
    assert [why(store, digits) for digits in codes] == [Reason.SUSPENDED] * 2
    store.people.remove("Anne")
    assert store.codes.all() == []


def test_a_record_that_is_altered_or_moved_opens_nothing(place, store):
    ann, bob = (store.people.add(name, enrolment(seed)) for seed, name in enumerate(("Ann", "Bob")))
    store.credentials.set("Ann", PIN)
    store.tries.save(bob.id, 1)
    digits = issue(store)
    edit(place, "UPDATE credentials SET person = ?", bob.id)
    edit(place, "UPDATE guest_codes SET id = 7")
    edit(place, "UPDATE failed_tries SET record = 'x'")
    assert not store.credentials.holds(ann, PIN) and not store.credentials.holds(bob, PIN)
    assert why(store, digits) is Reason.UNKNOWN_CODE
    assert store.tries.all() == {bob.id: FREE_TRIES}


def test_a_card_has_one_holder_and_outlasts_a_new_enrolment_and_name_but_not_a_removal(place, store):
    for seed, name in enumerate(("Ann", "Bob")):
        store.people.add(name, enrolment(seed))
        store.credentials.set(name, PIN)
    store.credentials.set("Ann", CARD)
    with pytest.raises(InputError, match="belongs to Ann"):
        store.credentials.set("Bob", CARD)
    store.people.add("Ann", enrolment(5), mode="replace")
    store.people.rename("Ann", "Anne")
    assert store.credentials.card_holder(CARD).name == "Anne"
    assert store.credentials.kinds("Anne") == [CredentialKind.PIN, CredentialKind.CARD]
    store.people.remove("Anne")
    assert edit(place, "SELECT count(*) FROM credentials") == [(1,)]

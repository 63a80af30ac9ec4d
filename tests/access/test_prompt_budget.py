import pytest

from doorward.access.prompt_budget import PromptBudget, delay_seconds
from doorward.store.home import Home
from support.stored import enrolment


@pytest.fixture
def store():
    with Home().store() as store:
        store.people.add("Ann", enrolment(1))
        store.people.add("Bob", enrolment(2))
        yield store


def exhaust(budget, prompts):
    """Take every prompt as early as the budget allows. Returns the waits, and the time at the end."""
    now, waits = 0.0, []
    for _ in range(prompts):
        waits.append(budget.wait_seconds("Ann", now))
        now += waits[-1]
        budget.spend("Ann", now)
    return waits, now


def test_five_are_free_then_the_delay_doubles_to_fifteen_minutes(store):
    budget = PromptBudget(store.people, 0)
    waits, now = exhaust(budget, 12)
    assert waits == [0, 0, 0, 0, 0, 30, 60, 120, 240, 480, 900, 900]
    assert delay_seconds(10**6) == 900
    assert budget.wait_seconds("Bob", now) == 0


def test_the_delay_survives_a_restart(store):
    exhaust(PromptBudget(store.people, 0), 6)
    with Home().store() as reopened:
        assert PromptBudget(reopened.people, 7).wait_seconds("Ann", 17) == 50


def test_a_grant_clears_it_for_good(store):
    budget = PromptBudget(store.people, 0)
    _, now = exhaust(budget, 6)
    budget.clear("Ann")
    assert budget.wait_seconds("Ann", now) == PromptBudget(store.people, 0).wait_seconds("Ann", 0) == 0


def test_the_owner_clears_it_from_another_process(store):
    budget = PromptBudget(store.people, 0)
    _, now = exhaust(budget, 6)
    with Home().store() as owner:
        owner.people.clear_prompts("Ann")
    assert budget.wait_seconds("Ann", now) == 0


def test_it_holds_while_the_store_cannot_be_written_and_is_saved_later(store):
    budget = PromptBudget(store.people, 0)
    store.database.run("PRAGMA query_only = ON")
    waits, now = exhaust(budget, 7)
    assert waits[-2:] == [30, 60]
    store.database.run("PRAGMA query_only = OFF")
    budget.spend("Ann", now)
    assert store.people.get("Ann").prompts == 8

import random

import pytest

from doorward.access.person import Person
from doorward.access.prompt_budget import (
    FADE_SECONDS,
    PromptBudget,
    Tally,
    delay_seconds,
    longest_wait_seconds,
)
from doorward.store.home import Home
from support.stored import enrolment

DAY = 24 * 3600


@pytest.fixture
def store():
    with Home().store() as store:
        store.people.add("Ann", enrolment(1))
        store.people.add("Bob", enrolment(2))
        yield store


class Counts:
    """One resident's counts, in memory."""

    def __init__(self):
        self.person, self.writes = Person(1, "Ann", 0), 0

    def all(self):
        return [self.person]

    def find(self, name):
        return self.person

    def recount_prompts(self, name, change):
        self.person, self.writes = change(self.person), self.writes + 1


def fail(budget, replies):
    """Fail each prompt as early as the budget allows. Returns the waits, and the time at the end."""
    now, waits = 0.0, []
    for _ in range(replies):
        waits.append(budget.wait_seconds("Ann", now))
        now += waits[-1]
        budget.spend("Ann")
        budget.fail("Ann", now)
    return waits, now


def chance(prompts):
    """That one of so many prompts is among ten recordings."""
    return 1 - (1 - 10 / 5450) ** prompts


def test_five_failures_are_free_and_then_the_delay_doubles(store):
    budget = PromptBudget(store.people, 0)
    waits, now = fail(budget, 11)
    assert waits == [0, 0, 0, 0, 0, 30, 60, 120, 240, 480, 900]
    assert delay_seconds(10**6) == 900
    assert budget.wait_seconds("Bob", now) == 0


@pytest.mark.parametrize("seed", range(20))
def test_no_strategy_gets_more_prompts_in_a_day_than_when_every_prompt_was_delayed(seed):
    """Release 1 delayed each prompt as failures now are. Seed 0 is the best impostor, who waits."""
    released, now = 0, 0.0
    while (now := now + delay_seconds(released)) < DAY:
        released += 1
    rng, counts, now, given = random.Random(seed), Counts(), 0.0, []
    answers, restarts, pauses = (rng.random() ** 4 if seed else 0 for _ in range(3))
    budget = PromptBudget(counts, now)
    while now < 3 * DAY:
        if rng.random() < restarts / 4:
            budget = PromptBudget(counts, now)
        now += rng.uniform(0, DAY / 2) if rng.random() < pauses / 20 else 0
        while wait := budget.wait_seconds("Ann", now):
            now += wait + 1e-6
        budget.spend("Ann")
        given.append(now)
        if rng.random() < answers:
            budget.fail("Ann", now)
    most = max(sum(start <= time < start + DAY for time in given) for start in given)
    assert most <= 102 < released == 104
    assert seed or most >= 101
    assert chance(most) < 0.171 < chance(released)


def test_a_grant_clears_the_failures_but_gives_back_only_five_prompts():
    counts = Counts()
    budget = PromptBudget(counts, 0)
    fail(budget, 4)
    for _ in range(26):
        budget.spend("Ann")
    assert budget.wait_seconds("Ann", 0) == longest_wait_seconds(counts.person) == FADE_SECONDS
    budget.grant("Ann")
    assert Tally.of(counts.person) == (25, 0)
    assert budget.wait_seconds("Ann", 0) == longest_wait_seconds(counts.person) == 0


def test_counts_fade_in_the_store_and_then_nothing_is_written():
    counts = Counts()
    budget = PromptBudget(counts, 0)
    fail(budget, 6)
    budget.fade(2 * FADE_SECONDS)
    assert Tally.of(counts.person) == (4, 4)
    budget.fade(DAY)
    writes = counts.writes
    budget.fade(2 * DAY)
    assert (Tally.of(counts.person), counts.writes) == ((0, 0), writes)


def test_counts_that_two_processes_share_fade_once():
    counts = Counts()
    door, program = PromptBudget(counts, 0), PromptBudget(counts, 0, fades=lambda: False)
    fail(door, 6)
    for budget in (door, program):
        budget.fade(2 * FADE_SECONDS)
    assert Tally.of(counts.person) == (4, 4)


@pytest.mark.parametrize("booted", [7, -1e9, 1e9])
def test_the_delay_survives_a_restart_whatever_the_clock_says(store, booted):
    fail(PromptBudget(store.people, 0), 6)
    with Home().store() as reopened:
        assert PromptBudget(reopened.people, booted).wait_seconds("Ann", booted + 10) == 50


def test_a_count_from_the_first_release_keeps_its_delay_and_fades():
    counts = Counts()
    counts.person = Person(1, "Ann", 0, prompts=200)
    budget = PromptBudget(counts, 0)
    assert budget.wait_seconds("Ann", 0) == 900
    budget.fade(10 * FADE_SECONDS)
    assert (counts.person.prompts, counts.person.recent_prompts) == (0, 0)


def test_the_owner_clears_it_from_another_process(store):
    budget = PromptBudget(store.people, 0)
    _, now = fail(budget, 6)
    for _ in range(24):
        budget.spend("Ann")
    with Home().store() as owner:
        owner.people.clear_prompts("Ann")
    assert budget.wait_seconds("Ann", now) == budget.standing_seconds("Ann") == 0


def test_it_holds_while_the_store_cannot_be_written_and_is_saved_later(store):
    budget = PromptBudget(store.people, 0)
    store.database.run("PRAGMA query_only = ON")
    assert fail(budget, 7)[0][-2:] == [30, 60]
    store.database.run("PRAGMA query_only = OFF")
    budget.spend("Ann")
    assert Tally.of(store.people.get("Ann")) == (8, 7)

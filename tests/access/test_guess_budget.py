from hypothesis import given
from hypothesis import strategies as st

from doorward.access.codes import guessing_bound
from doorward.access.guess_budget import FREE_TRIES, GUESTS, REFILL_SECONDS, GuessBudget, most_tries
from doorward.errors import StoreError

DAY = 86_400


class Card:
    def __init__(self):
        self.counts, self.full, self.writes = {}, False, 0

    def all(self):
        return {account: count for account, count in self.counts.items() if count}

    def save(self, account, count):
        if self.full:
            raise StoreError("the disk is full")
        self.counts[account], self.writes = count, self.writes + 1


def guess(budget, now):
    """Tries until told to wait, and gives how many tries there were."""
    tries = 0
    while not budget.take(GUESTS, now):
        tries += 1
    return tries


def test_the_fastest_guesser_meets_the_bounds_that_the_docs_state():
    budget, now, tries = GuessBudget(Card(), 0), 0.0, 0
    while now <= 365 * DAY:
        wait = budget.take(GUESTS, now)
        now, tries = now + wait, tries + (not wait)
    assert tries == most_tries(365 * DAY) - 1
    assert most_tries(DAY) == 107
    assert guessing_bound(DAY, codes=1) < 1 / 90_000_000
    assert guessing_bound(365 * DAY) < 1 / 14_000


@given(st.lists(st.tuples(st.floats(0, 4000), st.sampled_from(["guess", "restart", "guest", "settle"]))))
def test_no_restart_and_no_guests_entry_earns_a_guesser_more_in_any_span(steps):
    card, now, guessed = Card(), 0.0, []
    budget = GuessBudget(card, now)
    for seconds, step in steps:
        now += seconds
        if step == "restart":
            budget = GuessBudget(card, now)
        elif step == "settle":
            budget.settle(now)
        elif step == "guess":
            guessed += [now] * guess(budget, now)
        elif not budget.take(GUESTS, now):
            budget.refund(GUESTS, now)
    for first, start in enumerate(guessed):
        assert all(count <= most_tries(end - start) for count, end in enumerate(guessed[first:], 1))


def test_old_failures_do_not_come_back_with_a_restart_and_an_idle_budget_writes_nothing():
    card = Card()
    budget = GuessBudget(card, 0)
    guess(budget, 0)
    for minute in range(24 * 60):
        budget.settle(60 * minute)
    assert card.writes == FREE_TRIES + 1
    assert guess(GuessBudget(card, 0), 0) == FREE_TRIES


def test_a_full_disk_is_counted_in_memory_and_stored_later():
    card = Card()
    budget, card.full = GuessBudget(card, 0), True
    assert guess(budget, 0) == FREE_TRIES
    assert budget.take(GUESTS, 100) == REFILL_SECONDS - 100
    card.full = False
    budget.settle(100)
    assert guess(GuessBudget(card, 0), 0) == 0

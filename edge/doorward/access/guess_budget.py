"""The keypad's attempt budget: ten failed tries, and one more for each quarter of an hour."""

import logging
from collections.abc import Mapping
from typing import Protocol

from doorward.errors import StoreError

FREE_TRIES = 10
REFILL_SECONDS = 15 * 60
GUESTS = 0
"""The account that all one-time codes share. A resident's account is their number."""

logger = logging.getLogger(__name__)


def most_tries(seconds: float) -> int:
    """How many tries can fail on one account in any span of this length."""
    return FREE_TRIES + 1 + int(seconds // REFILL_SECONDS)


class FailedTries(Protocol):
    def all(self) -> Mapping[int, int]:
        """The count for each account that has one."""

    def save(self, account: int, count: int) -> None: ...


class GuessBudget:
    """A leaky bucket for each account. Times are monotonic, and passed in. Not thread-safe.

    The count is stored and the time is not, since the date after a boot can be anything: time for which the
    door is off earns no tries. What a full disk won't take is counted in memory.
    """

    def __init__(self, stored: FailedTries, now: float) -> None:
        self._stored, self._started = stored, now
        self._since: dict[int, float] = {}
        self._unsaved: dict[int, int] = {}

    def take(self, account: int, now: float) -> float:
        """Count a try and give 0, or else give the seconds until there is one.

        Call it before comparing, so that no power cut gives a free guess.
        """
        count, since = self._drained(account, now)
        if count >= FREE_TRIES:
            return max(1.0, since + REFILL_SECONDS - now)
        self._save(account, count + 1, since)
        return 0.0

    def refund(self, account: int, now: float) -> None:
        """Give back the try that succeeded, and no other: a guest's entry earns a guesser nothing."""
        count, since = self._drained(account, now)
        self._save(account, max(0, count - 1), since)

    def settle(self, now: float) -> None:
        """Store the accounts that have drained, so that a restart does not bring old failures back."""
        for account in self._counts():
            count, since = self._drained(account, now)
            if not count or account in self._unsaved:
                self._save(account, count, since)

    def _counts(self) -> dict[int, int]:
        return {**self._stored.all(), **self._unsaved}

    def _drained(self, account: int, now: float) -> tuple[int, float]:
        """The failures that still count, and the time from which the next one drains."""
        since = self._since.get(account, self._started)
        drained = max(0, int((now - since) // REFILL_SECONDS))
        count = self._counts().get(account, 0) - drained
        return (count, since + drained * REFILL_SECONDS) if count > 0 else (0, now)

    def _save(self, account: int, count: int, since: float) -> None:
        self._since[account] = since
        try:
            self._stored.save(account, count)
        except StoreError as error:
            if account not in self._unsaved:
                logger.warning("tries at the keypad are counted in memory only: %s", error)
            self._unsaved[account] = count
        else:
            self._unsaved.pop(account, None)

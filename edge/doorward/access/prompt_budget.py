"""The prompt budget: nobody can stand at the door and wait for the digits that they have recorded."""

import logging
from typing import Protocol

from doorward.access.person import Person
from doorward.errors import StoreError

FREE_PROMPTS = 5
FIRST_DELAY_SECONDS = 30
LONGEST_DELAY_SECONDS = 15 * 60

logger = logging.getLogger(__name__)


def delay_seconds(prompts: int) -> float:
    """The wait before the next prompt, after this many without a grant."""
    if prompts < FREE_PROMPTS:
        return 0.0
    return min(FIRST_DELAY_SECONDS * 2.0 ** min(prompts - FREE_PROMPTS, 32), LONGEST_DELAY_SECONDS)


class PromptCounts(Protocol):
    """Where the counts are kept. Either method may raise StoreError."""

    def find(self, name: str) -> Person | None: ...

    def count_prompts(self, name: str, more: int | None, /) -> None:
        """Add to a resident's count, or with None set it to zero."""


class PromptBudget:
    """Counts prompts for each claimed resident. Times are monotonic, and passed in.

    The count is stored and the time is not, since the date after a boot can be anything: a restart begins the
    current delay again. Prompts that a full disk won't take are counted in memory.
    """

    def __init__(self, people: PromptCounts, now: float) -> None:
        self._people, self._started = people, now
        self._last: dict[str, float] = {}
        self._unsaved: dict[str, int] = {}
        self._uncleared: set[str] = set()

    def wait_seconds(self, name: str, now: float) -> float:
        prompts = self._unsaved.get(name, 0) + (0 if name in self._uncleared else self._stored(name))
        return max(0.0, self._last.get(name, self._started) + delay_seconds(prompts) - now)

    def spend(self, name: str, now: float) -> None:
        """Call before the digits are given, so that an unanswered prompt counts."""
        self._last[name] = now
        self._unsaved[name] = self._unsaved.get(name, 0) + 1
        self._save(name)

    def clear(self, name: str) -> None:
        """Call after a grant."""
        self._unsaved.pop(name, None)
        self._uncleared.add(name)
        self._save(name)

    def _stored(self, name: str) -> int:
        person = self._people.find(name)
        return person.prompts if person else 0

    def _save(self, name: str) -> None:
        try:
            if name in self._uncleared:
                self._people.count_prompts(name, None)
                self._uncleared.remove(name)
            if name in self._unsaved:
                self._people.count_prompts(name, self._unsaved[name])
                del self._unsaved[name]
        except StoreError as error:
            logger.warning("prompts are counted in memory only: %s", error)

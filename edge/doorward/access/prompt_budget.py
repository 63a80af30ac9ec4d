"""The prompt budget: nobody can stand at the door and wait for the digits that they have recorded.

Two things give an impostor a chance, and each has its count. A prompt, answered or not, may happen to be one
that they have recorded. A failed reply is a try at the face and the voice. Both counts fade.
"""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from doorward.access.person import Person
from doorward.errors import StoreError

FREE_FAILURES = 5
MOST_FAILURES = 10
FIRST_DELAY_SECONDS = 30
LONGEST_DELAY_SECONDS = 15 * 60
MOST_PROMPTS = 30
FADE_SECONDS = 20 * 60
"""Each count drops by one this often, so a day has at most `MOST_PROMPTS` + 72 prompts without a grant."""
GRANT_REFUND = 5
"""A grant gives back so many prompts. Giving back all would hand an impostor a fresh budget at each visit."""
STANDING_SECONDS = {3: 2.5, 24: 8.0}
"""From so many prompts that were never answered, a resident must face the door this long to get another."""

logger = logging.getLogger(__name__)


class Tally(NamedTuple):
    prompts: int = 0
    failures: int = 0

    @classmethod
    def of(cls, person: Person) -> "Tally":
        """A record from a store of format 1 has only one count, which then stands for both."""
        failures = min(person.prompts, MOST_FAILURES)
        return cls(max(person.recent_prompts, failures), failures)

    def onto(self, person: Person) -> Person:
        return replace(person, prompts=self.failures, recent_prompts=self.prompts)


def delay_seconds(failures: int) -> float:
    """The wait before the next prompt, after this many failed replies."""
    if failures < FREE_FAILURES:
        return 0.0
    return min(FIRST_DELAY_SECONDS * 2.0 ** min(failures - FREE_FAILURES, 32), LONGEST_DELAY_SECONDS)


def longest_wait_seconds(person: Person) -> float:
    """How long this resident may have to wait for a prompt, going by the stored counts."""
    tally = Tally.of(person)
    return FADE_SECONDS if tally.prompts >= MOST_PROMPTS else delay_seconds(tally.failures)


class PromptCounts(Protocol):
    """Where the counts are stored."""

    def all(self) -> Sequence[Person]: ...

    def find(self, name: str, /) -> Person | None: ...

    def recount_prompts(self, name: str, change: Callable[[Person], Person], /) -> None: ...


class PromptBudget:
    """Keeps a tally for each claimed resident. Times are monotonic, and passed in.

    The counts are stored and the times are not, since the date after a boot can be anything: a restart begins
    the current delay again, and nothing fades while the door is off. What a full disk won't take is counted
    in memory.
    """

    def __init__(self, people: PromptCounts, now: float, fades: Callable[[], bool] = lambda: True) -> None:
        """`fades` is false while another process fades the same counts, or they would drop twice as fast."""
        self._people, self._fades = people, fades
        self._started = self._faded = now
        self._failed: dict[str, float] = {}
        self._unsaved: dict[str, Tally] = {}

    def wait_seconds(self, name: str, now: float) -> float:
        self.fade(now)
        tally = self._tally(name)
        until = self._failed.get(name, self._started) + delay_seconds(tally.failures)
        if tally.prompts >= MOST_PROMPTS:
            until = max(until, self._faded + FADE_SECONDS)
        return max(0.0, until - now)

    def standing_seconds(self, name: str) -> float:
        """How long this resident must face the door to be prompted. It spares a gardener's budget."""
        tally = self._tally(name)
        unanswered = tally.prompts - tally.failures
        return max((seconds for least, seconds in STANDING_SECONDS.items() if unanswered >= least), default=0)

    def spend(self, name: str) -> None:
        """Call before the digits are given, so that no crash gives a free look at them."""
        self._change(name, lambda tally: Tally(tally.prompts + 1, tally.failures))

    def fail(self, name: str, now: float) -> None:
        """Call when a reply with digits in it was refused."""
        self._failed[name] = now
        self._change(name, lambda tally: Tally(tally.prompts, min(tally.failures + 1, MOST_FAILURES)))

    def grant(self, name: str) -> None:
        self._change(name, lambda tally: Tally(max(0, tally.prompts - GRANT_REFUND), 0))

    def fade(self, now: float) -> None:
        """Store what has faded, so that a restart does not bring it back. Counts of zero write nothing."""
        if (steps := int((now - self._faded) // FADE_SECONDS)) < 1:
            return
        self._faded += steps * FADE_SECONDS
        counted = {person.name for person in self._people.all() if any(Tally.of(person))}
        for name in (counted if self._fades() else set()) | set(self._unsaved):
            self._change(name, lambda tally: Tally(*(max(0, count - steps) for count in tally)))

    def _tally(self, name: str) -> Tally:
        if name in self._unsaved:
            return self._unsaved[name]
        person = self._people.find(name)
        return Tally.of(person) if person else Tally()

    def _change(self, name: str, change: Callable[[Tally], Tally]) -> None:
        def recount(person: Person) -> Person:
            return change(self._unsaved.get(name, Tally.of(person))).onto(person)

        try:
            self._people.recount_prompts(name, recount)
            self._unsaved.pop(name, None)
        except StoreError as error:
            if name not in self._unsaved:
                logger.warning("prompts are counted in memory only: %s", error)
            self._unsaved[name] = change(self._tally(name))

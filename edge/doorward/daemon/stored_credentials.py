"""PINs, cards, one-time codes and their attempt budget, as the store has them now."""

import threading

from doorward.access.codes import GuestCode
from doorward.access.credentials import Credential, CredentialKind
from doorward.access.guess_budget import GUESTS, GuessBudget
from doorward.devices.sensor_buffer import Clock
from doorward.identity.reasons import Reason
from doorward.settings import ClockSettings
from doorward.store.clock import WallClock
from doorward.store.core import Store


class StoredCredentials:
    """Safe to share between threads."""

    def __init__(self, store: Store, settings: ClockSettings, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self._calendar = WallClock(store, settings)
        self._budget = GuessBudget(store.tries, clock())
        self._turn = threading.Lock()

    def card_holder(self, credential: Credential) -> str | None:
        holder = self._store.credentials.card_holder(credential)
        return holder.name if holder else None

    def has(self, name: str, kind: CredentialKind) -> bool:
        return kind in self._store.credentials.kinds(name)

    def holds(self, name: str, credential: Credential) -> bool:
        person = self._store.people.find(name)
        return person is not None and self._store.credentials.holds(person, credential)

    def take_try(self, name: str) -> float:
        person = self._store.people.find(name)
        return self._take(person.id) if person else 0.0  # someone who was removed holds nothing

    def refund_try(self, name: str) -> None:
        if person := self._store.people.find(name):
            self._refund(person.id)

    def take_guest_try(self) -> float:
        return self._take(GUESTS)

    def refund_guest_try(self) -> None:
        self._refund(GUESTS)

    def redeem(self, digits: str) -> tuple[GuestCode | None, Reason | None]:
        return self._store.codes.redeem(digits, self._calendar.now())

    def give_back(self, code: GuestCode) -> None:
        self._store.codes.give_back(code.id)

    def settle(self) -> None:
        with self._turn:
            self._budget.settle(self._clock())

    def _take(self, account: int) -> float:
        with self._turn:
            return self._budget.take(account, self._clock())

    def _refund(self, account: int) -> None:
        with self._turn:
            self._budget.refund(account, self._clock())

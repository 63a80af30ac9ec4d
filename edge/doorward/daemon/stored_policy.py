"""The access policy, as the store has it now."""

from collections.abc import Callable

from doorward.access.prompt_budget import PromptBudget
from doorward.access.schedule import refusal
from doorward.devices.sensor_buffer import Clock
from doorward.identity.matcher import Matcher
from doorward.identity.reasons import Reason
from doorward.models.bundle import Bundle
from doorward.settings import Settings
from doorward.store.clock import WallClock
from doorward.store.core import Store
from doorward.store.gallery import Gallery
from doorward.store.home import Home
from doorward.store.matching import matcher_for


class StoredPolicy:
    """Reads only, until someone is prompted."""

    bundle: Bundle
    matcher: Matcher
    gallery: Gallery

    def __init__(
        self,
        home: Home,
        store: Store,
        settings: Settings,
        clock: Clock,
        fades: Callable[[], bool] = lambda: True,
    ) -> None:
        """`fades` is as for `PromptBudget`."""
        self._store, self._door, self._clock = store, settings.door, clock
        self._calendar = WallClock(store, settings.clock)
        self._budget = PromptBudget(store.people, clock(), fades)
        self._revision: int | None = None
        self._bundle_key: str | None = None
        if store.bundles.active() is None:
            home.bundle()
        self.refresh()

    def refresh(self) -> None:
        """Take in what other commands have changed. `bundle` is another object only after a switch."""
        store, door = self._store, self._door
        if store.revision() == self._revision:
            return
        with store.database.reading():  # one snapshot, so that the templates are this bundle's
            revision, slot = store.revision(), store.bundles.slots()[0]
            bundle = self.bundle if slot.key == self._bundle_key else store.bundles.open(slot, door.threads)
            gallery = store.people.gallery(bundle.id)
        self.matcher, self.gallery = matcher_for(bundle, gallery, door), gallery
        self.bundle, self._bundle_key, self._revision = bundle, slot.key, revision

    def barred(self, name: str) -> Reason | None:
        return refusal(self._store.people.find(name), self._calendar.now())

    def wait_seconds(self, name: str) -> float:
        return self._budget.wait_seconds(name, self._clock())

    def prompted(self, name: str) -> None:
        self._budget.spend(name)

    def failed(self, name: str) -> None:
        self._budget.fail(name, self._clock())

    def admitted(self, name: str) -> None:
        self._budget.grant(name)

    def standing_seconds(self, name: str) -> float:
        return self._budget.standing_seconds(name)

    def fade(self) -> None:
        self._budget.fade(self._clock())

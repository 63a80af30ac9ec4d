"""What the console's pages share."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from flask import abort, current_app

from doorward.access.person import Person
from doorward.daemon.control.client import ControlClient
from doorward.daemon.control.protocol import View
from doorward.errors import DeviceError, InputError
from doorward.store.clock import WallClock
from doorward.store.home import Home
from doorward.store.visits import Visits
from doorward.web.guided import GuidedEnrolment

VIEW_SECONDS = 0.1
BY = "console"


class Busy(InputError):
    """The console is doing another heavy job."""


class ConsoleState:
    def __init__(self, home: Home) -> None:
        self.home, self.settings, self.store = home, home.settings(), home.store()
        self.clock = WallClock(self.store, self.settings.clock)
        self.daemon = ControlClient(home)
        self.guided = GuidedEnrolment(self.daemon)
        self.visits = Visits(home, self.store)
        self._working = threading.Lock()
        self._looking = threading.Lock()
        self._view, self._viewed = View({}), -math.inf

    def view(self) -> View:
        """However many clients watch, the daemon is asked at most ten times a second."""
        with self._looking:
            if time.monotonic() - self._viewed > VIEW_SECONDS:
                self._view = self.daemon.look(picture=True)
                self._viewed = time.monotonic()
            return self._view

    def keypad(self) -> str | None:
        """Either "connected" or "simulated". None without a keypad, or while the daemon does not answer."""
        try:
            return self.view().status["keypad"]
        except DeviceError:
            return None

    @contextmanager
    def heavy_work(self) -> Iterator[None]:
        """Admits one job that needs much memory at a time, so that their peaks never add up."""
        if not self._working.acquire(blocking=False):
            raise Busy("another upload, backup or check is under way. Try again when it is done")
        try:
            yield
        finally:
            self._working.release()

    def person(self, number: int) -> Person:
        """Addresses hold a resident's number, never the name."""
        for person in self.store.people.all():
            if person.id == number:
                return person
        abort(404, "This person is not enrolled.")


def state() -> ConsoleState:
    return current_app.extensions["doorward"]

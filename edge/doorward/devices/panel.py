"""What a visitor can press or show a card to: each device's own thread, and their simulated twin."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from doorward.access.credentials import Credential
from doorward.devices.feed import RETRY_SECONDS, STOP_SECONDS
from doorward.door.events import Part
from doorward.door.keypad import KEYS, BellPressed, CardShown, KeyPressed, PanelEvent
from doorward.errors import DoorwardError, InputError

Deliver = Callable[[PanelEvent], None]
MOST_KEYS = 32


class PanelDevice(ABC):
    """A device that fails is a fault in the door's health, and is opened again every second."""

    part: Part

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.problem: str | None = None
        self.opened = threading.Event()
        self.stopping = threading.Event()

    @abstractmethod
    def listen(self, deliver: Deliver) -> None:
        """Open the device, call `ready`, and deliver until `stopping` is set."""

    def ready(self) -> None:
        self.problem = None
        self.opened.set()

    @contextmanager
    def running(self, deliver: Deliver) -> Iterator[None]:
        self.stopping.clear()
        thread = threading.Thread(target=self._run, args=(deliver,), name=self.part.value, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            thread.join(STOP_SECONDS)

    def _run(self, deliver: Deliver) -> None:
        while not self.stopping.is_set():
            try:
                self.listen(deliver)
            except Exception as error:  # each back end has exceptions of its own
                known = isinstance(error, DoorwardError)
                self.problem = str(error) if known else f"the {self.part.value} failed: {error}"
                self.opened.clear()
                self.stopping.wait(RETRY_SECONDS)


class SimulatedPanel(PanelDevice):
    """A keypad, card reader and bell button for the demo and for tests. `hint` is shown beside it."""

    part = Part.KEYPAD

    def __init__(self, clock: Callable[[], float] = time.monotonic, hint: str | None = None) -> None:
        super().__init__(clock)
        self.hint = hint
        self._deliver: Deliver = lambda _: None

    def listen(self, deliver: Deliver) -> None:
        self._deliver = deliver
        self.ready()

    @contextmanager
    def running(self, deliver: Deliver) -> Iterator[None]:
        self.listen(deliver)
        yield

    def press(self, keys: str) -> None:
        if len(keys) > MOST_KEYS or set(keys) - set(KEYS):
            raise InputError(f"the keypad has the keys 0 to 9, * and #, and takes {MOST_KEYS} at a time")
        for key in keys:
            self._deliver(KeyPressed(key, self.clock()))

    def show_card(self, number: str) -> None:
        self._deliver(CardShown(Credential.card(number), self.clock()))

    def ring(self) -> None:
        self._deliver(BellPressed(self.clock()))

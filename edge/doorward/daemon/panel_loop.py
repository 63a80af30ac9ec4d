"""The loop behind the keypad, the card reader and the bell. It never waits on a sensor or a model."""

import logging
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from doorward.access.credentials import PIN_DIGITS, Credential, CredentialKind
from doorward.daemon.stored_credentials import StoredCredentials
from doorward.devices.feed import STOP_SECONDS
from doorward.devices.panel import PanelDevice
from doorward.door.bell import Bell
from doorward.door.events import Part
from doorward.door.guest_entry import GuestEntry
from doorward.door.keypad import BellPressed, CardShown, KeyBuffer, KeyPressed, PanelEvent
from doorward.errors import CheckFailed, InputError

CAPACITY = 256
SETTLE_SECONDS = 60.0

logger = logging.getLogger(__name__)


class PanelLoop:
    """Codes and the bell are dealt with here. A PIN or card waits for the recognition thread to take it."""

    def __init__(
        self, devices: Sequence[PanelDevice], guests: GuestEntry, credentials: StoredCredentials, bell: Bell
    ) -> None:
        self._devices, self._guests, self._credentials, self._bell = devices, guests, credentials, bell
        self._keys = KeyBuffer()
        self._events: queue.SimpleQueue[PanelEvent | threading.Event | None] = queue.SimpleQueue()
        self._turn = threading.Lock()
        self._entry: tuple[Credential, float] | None = None
        self._card_wanted: queue.SimpleQueue[Credential] | None = None
        self._problem: str | None = None
        self._running = False

    @contextmanager
    def running(self) -> Iterator[None]:
        if not self._devices:
            yield
            return
        thread = threading.Thread(target=self._run, name="panel", daemon=True)
        thread.start()
        self._running = True
        try:
            with ExitStack() as stack:
                for device in self._devices:
                    stack.enter_context(device.running(self._deliver))
                yield
        finally:
            self._running = False
            self._events.put(None)
            thread.join(STOP_SECONDS)

    def health(self) -> dict[Part, str | None]:
        return {device.part: device.problem or self._problem for device in self._devices}

    def flush(self, timeout: float) -> None:
        """Wait until what was pressed so far has been dealt with."""
        if self._running:
            self._events.put(done := threading.Event())
            done.wait(timeout)

    def take_entry(self) -> tuple[Credential, float] | None:
        """The newest PIN or card that has not been taken, and when it was entered."""
        with self._turn:
            entry, self._entry = self._entry, None
        return entry

    def drop_entry(self, credential: Credential) -> None:
        """A reader repeats a card for as long as it is held there. That is not another try."""
        with self._turn:
            if self._entry and self._entry[0] == credential:
                self._entry = None

    def watch(self, now: float, stranger_in_view: bool, released: bool) -> None:
        with self._turn:
            if released:
                self._bell.attend(now)
            self._bell.watch(now, stranger_in_view)

    def read_card(self, seconds: float) -> Credential:
        """Wait for a card, which then opens nothing. A later call takes the reader over."""
        if not any(device.part is Part.KEYPAD for device in self._devices):
            raise InputError("this door has no card reader: its Wiegand pins are not in the settings")
        wanted = self._card_wanted = queue.SimpleQueue()
        try:
            return wanted.get(timeout=seconds)
        except queue.Empty:
            raise CheckFailed(f"no card was held to the reader in {seconds:g} s") from None
        finally:
            with self._turn:
                if self._card_wanted is wanted:
                    self._card_wanted = None

    def _deliver(self, event: PanelEvent) -> None:
        if self._events.qsize() < CAPACITY:
            self._events.put(event)

    def _run(self) -> None:
        while True:
            try:
                try:
                    event = self._events.get(timeout=SETTLE_SECONDS)
                except queue.Empty:
                    self._credentials.settle()
                else:
                    if event is None:
                        return
                    self._handle(event)
                self._problem = None
            except Exception as error:  # whatever it is, the next guest must still find a keypad
                if self._problem is None:
                    logger.exception("the keypad's loop failed")
                self._problem = f"the keypad's loop failed: {error}"

    def _handle(self, event: PanelEvent | threading.Event) -> None:
        match event:
            case threading.Event():
                event.set()
            case BellPressed():
                with self._turn:
                    self._bell.press(event.time)
            case CardShown() if wanted := self._card_wanted:
                wanted.put(event.card)
            case CardShown():
                self._offer(event.card, event.time)
            case KeyPressed() if digits := self._keys.press(event):
                if len(digits) in PIN_DIGITS:
                    self._offer(Credential(CredentialKind.PIN, digits), event.time)
                else:
                    self._guests.enter(digits, event.time)

    def _offer(self, credential: Credential, entered: float) -> None:
        with self._turn:
            self._entry = credential, entered

"""The daemon: its threads, and what the console and the commands may ask of it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from doorward.bundle import Bundle
from doorward.daemon import systemd
from doorward.daemon.faults import RESIDENTS, FaultReporter
from doorward.daemon.keeper import Keeper
from doorward.daemon.mailbox import CLOSE_SECONDS, Mailbox
from doorward.daemon.recogniser import Recogniser
from doorward.daemon.residents import Residents
from doorward.daemon.status import Status
from doorward.devices.feed import STOP_SECONDS
from doorward.devices.rig import Devices, Loan
from doorward.devices.senses import SENSORS, Senses
from doorward.door.events import Event, Report
from doorward.door.latch import Latch
from doorward.door.orders import COMMAND_SECONDS, LateOrder
from doorward.door.parts import Models
from doorward.errors import DeviceError, StoreError
from doorward.home import Home
from doorward.store import Store

SPOKEN = ("prompt", "advice")
"""Shown, and not written to the audit log."""
WAKE_SECONDS = 0.25
HEALTH_SECONDS = 0.25
STARTING_SECONDS = 6.0
"""Sensors have this long to deliver for the first time."""
STALLED_SECONDS = 60.0
MESSAGE_SECONDS = 4.0
LOAN_SECONDS = 300.0
AFTER_LOAN_SECONDS = 8.0


class Daemon:
    """A context manager. Its methods may be called from any thread, and none waits on a sensor."""

    def __init__(
        self,
        home: Home,
        devices: Devices,
        observe: bool = False,
        load: Callable[[Bundle], Models] = Models.of,
    ) -> None:
        self.home, self.devices, self.settings = home, devices, home.settings()
        self.observing = observe or self.settings.door.observe
        self._load, self._clock = load, devices.clock
        self._senses = Senses(devices.clock)
        lock = self.settings.lock
        latch = Latch(lock.hold_seconds, lock.held_open_seconds, self.observing, self._report)
        self._keeper = Keeper(latch, devices.pins, devices.clock, self._heartbeat)
        self._guard = threading.Lock()
        self._mailboxes: tuple[Mailbox, ...] = ()
        self._stopping = threading.Event()
        self._loan: Loan | None = None
        self._message, self._message_at, self._loan_ends = "", -math.inf, math.inf
        self._log_problem: str | None = None
        self._lost_wiring = home.wiring.loss()
        self._faults = FaultReporter(self._report)
        self._watched: dict[str, Callable[[], str | None]] = {}
        self._stepped = time.monotonic()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._close_mailboxes)
            stack.enter_context(self.home.daemon_lock())  # first: a second daemon must not touch the pins
            stack.enter_context(self._keeper.running())
            # Two connections, so that a decision never queues behind the log's writes.
            log, people = (stack.enter_context(self.home.store()) for _ in range(2))
            stack.callback(self.subscribe(lambda event: self._write(log, event)))
            self._residents = residents = Residents(self.home, people, self.settings, self._clock)
            speaker, reply_seconds = self.devices.speaker, self.settings.door.reply_seconds
            self._recogniser = Recogniser(
                residents, self._load, speaker, self._keeper, self._report, reply_seconds
            )
            self._started, self._stepped = self._clock(), time.monotonic()
            self._announce(len(residents.matcher.names))
            stack.callback(lambda: self._report(Event("stopped", "the daemon stopped")))
            stack.enter_context(self.devices.sensing(self._senses))
            thread = threading.Thread(target=self._run, name="recognition", daemon=True)
            thread.start()
            stack.callback(thread.join, STOP_SECONDS)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._stack.close()

    def stop(self) -> None:
        """Lock now, before anything slow is shut down. Nothing opens the door afterwards."""
        self._keeper.stop()
        self._stopping.set()

    def unlock(self, by: str, given: float) -> bool:
        """Obey a command that the caller has authorised, and that was `given` at that `time.monotonic()`.

        False while observing or stopping, and LateOrder after the time limit. Both are logged.
        """
        now, age = self._clock(), time.monotonic() - given
        try:
            if age < 0:  # a time from before a reboot
                raise LateOrder
            released = self._keeper.release("command", now - age + COMMAND_SECONDS, by=by)
        except LateOrder:
            self._report(Event("denied", "an unlock command came too late", details={"by": by}))
            raise LateOrder(
                f"the order took over {COMMAND_SECONDS:g} s to reach the lock, which stayed locked. Try again"
            ) from None
        if not released:
            self._report(Event("denied", "an unlock command was refused", details={"by": by}))
        return released

    def subscribe(self, callback: Report) -> Callable[[], None]:
        """Have `callback` called with each event, in order, on its own thread. Gives a way to cancel."""
        mailbox = Mailbox(callback)
        with self._guard:
            self._mailboxes += (mailbox,)

        def cancel() -> None:
            with self._guard:
                self._mailboxes = tuple(other for other in self._mailboxes if other is not mailbox)
            mailbox.close()

        return cancel

    def watch(self, part: str, problem: Callable[[], str | None]) -> None:
        """Count a side service in the door's health. `problem` says what is wrong, and must not wait."""
        with self._guard:
            self._watched = self._watched | {part: problem}

    def flush(self) -> None:
        """Wait until the events so far have been logged and delivered."""
        for mailbox in self._mailboxes:
            mailbox.flush(CLOSE_SECONDS)

    @contextmanager
    def lend(self) -> Iterator[Loan]:
        """Pause recognition and hand over the sensors. The exit button and the relock go on working."""
        loan = Loan(Senses(self._clock), self.devices.speaker, self._senses)
        with self._guard:
            if self._loan is not None:
                raise DeviceError("another enrolment is using the door's camera. Wait for it to end")
            self._loan_ends = self._clock() + LOAN_SECONDS
            self._loan = loan
        try:
            yield loan
        finally:
            self._take_back(loan)

    @property
    def enrolling(self) -> bool:
        return self._loan is not None

    def health(self) -> dict[str, str | None]:
        sensors = self._senses.faults()
        return {sensor: sensors.get(sensor) for sensor in SENSORS} | {
            "speaker": self.devices.speaker.problem,
            "lock": self._keeper.problem,
            "store": self._log_problem,
            "settings": self._lost_wiring,
            RESIDENTS: self._residents.gallery.fault,
            "recognition": "recognition has stalled" if self._stalled() else self._recogniser.problem,
            **{part: problem() for part, problem in self._watched.items()},
        }

    def status(self) -> Status:
        health, porter, now = self.health(), self._recogniser.porter, self._clock()
        return Status(
            frame=None if health["camera"] else self._senses.newest,
            box=None if health["camera"] or self._loan else porter.box,
            level=self._senses.level,
            prompt=porter.prompt,
            message=self._message if now - self._message_at < MESSAGE_SECONDS else None,
            locked=not self.devices.pins.released,
            door_open=self._keeper.latch.door_open,
            observing=self.observing,
            simulated=self.devices.pins.simulated,
            enrolling=self.enrolling,
            health=health,
            latency_ms=self._recogniser.latency_ms(),
            uptime_seconds=now - self._started,
        )

    def _run(self) -> None:
        checked = -math.inf
        while not self._stopping.is_set():
            frame, sounds = self._senses.take(WAKE_SECONDS)
            now, self._stepped = self._clock(), time.monotonic()
            lost = next(iter(self._senses.problems().values()), None)
            if loan := self._loan:
                lost = "an enrolment took over the camera"
                loan.senses.put(frame)
                for sound in sounds:
                    loan.senses.put(sound=sound)
                if now > self._loan_ends:
                    self._take_back(loan)
            self._recogniser.step(now, frame, sounds, lost)
            if now - checked >= HEALTH_SECONDS:
                checked = now
                self._report_health(starting=now - self._started < STARTING_SECONDS)
        self._recogniser.porter.abandon("the daemon stopped before a reply")

    def _take_back(self, loan: Loan) -> None:
        with self._guard:
            if self._loan is loan:
                self._recogniser.porter.hush(self._clock() + AFTER_LOAN_SECONDS)
                self._loan, loan.expired = None, True

    def _report_health(self, starting: bool) -> None:
        awaited = [sensor for sensor in SENSORS if starting and not self._senses.tried(sensor)]
        health = {part: problem for part, problem in self.health().items() if part not in awaited}
        self._faults.update(health, [resident.name for resident in self._residents.gallery.damaged])

    def _announce(self, residents: int) -> None:
        simulated = self.devices.pins.simulated
        mode = "observing only" if self.observing else "simulated lock" if simulated else "lock connected"
        details = {"residents": residents, "simulated": simulated, "observing": self.observing}
        self._report(Event("started", f"{residents} enrolled, {mode}", details=details))

    def _report(self, event: Event) -> None:
        if event.kind in SPOKEN:
            self._message, self._message_at = event.reason, self._clock()
        elif event.kind in ("granted", "denied"):
            self._message_at = -math.inf
        for mailbox in self._mailboxes:
            mailbox.put(event)

    def _write(self, store: Store, event: Event) -> None:
        if event.kind not in SPOKEN:
            try:
                store.log.append(event.kind, event.person, event.reason, event.details)
                self._log_problem = None
            except StoreError as error:
                self._log_problem = f"events are not being logged: {error}"

    def _stalled(self) -> bool:
        return time.monotonic() - self._stepped > STALLED_SECONDS

    def _heartbeat(self) -> None:
        if not self._stalled():
            systemd.notify("WATCHDOG=1")

    def _close_mailboxes(self) -> None:
        with self._guard:
            mailboxes, self._mailboxes = self._mailboxes, ()
        for mailbox in mailboxes:
            mailbox.close()

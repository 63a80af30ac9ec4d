"""The daemon: its threads, and what the console and the commands may ask of it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Self

from doorward.access.credentials import Credential
from doorward.daemon import systemd
from doorward.daemon.credential_handover import CredentialHandover
from doorward.daemon.faults import FaultReporter
from doorward.daemon.lock_loop import LockLoop
from doorward.daemon.panel_loop import PanelLoop
from doorward.daemon.recognition_loop import RecognitionLoop
from doorward.daemon.status import Status
from doorward.daemon.stored_credentials import StoredCredentials
from doorward.daemon.stored_policy import StoredPolicy
from doorward.daemon.subscriber_queue import CLOSE_SECONDS, SubscriberQueue
from doorward.devices.assembly import Devices, SensorLease
from doorward.devices.feed import STOP_SECONDS
from doorward.devices.sensor_buffer import SENSORS, SensorBuffer
from doorward.door.bell import Bell
from doorward.door.events import Event, EventKind, Part, Report, StartDetails, UnlockDetails
from doorward.door.guest_entry import GuestEntry
from doorward.door.latch import Latch
from doorward.door.orders import COMMAND_SECONDS, LateOrder, LockUnreachable
from doorward.door.sighting import Sighting
from doorward.errors import DeviceError, InputError, StoreError
from doorward.identity.loaded_models import LoadedModels
from doorward.models.bundle import Bundle
from doorward.store.core import Store
from doorward.store.home import Home
from doorward.store.visits import Visits

SPOKEN = (EventKind.PROMPT, EventKind.ADVICE)
"""Shown, and not written to the audit log."""
WAKE_SECONDS = 0.25
HEALTH_SECONDS = 0.25
STARTING_SECONDS = 6.0
"""Sensors have this long to deliver for the first time."""
STALLED_SECONDS = 60.0
MESSAGE_SECONDS = 4.0
LEASE_SECONDS = 300.0
AFTER_LEASE_SECONDS = 8.0
CARD_SECONDS = 30.0
PICTURE_SECONDS = 2.0
"""A frame that is older does not show who is at the door."""
BELL_SHOWN_SECONDS = 60.0


class Daemon:
    """A context manager. Its methods may be called from any thread, and none waits on a sensor."""

    def __init__(
        self,
        home: Home,
        devices: Devices,
        observe: bool = False,
        load: Callable[[Bundle], LoadedModels] = LoadedModels.of,
    ) -> None:
        self.home, self.devices, self.settings = home, devices, home.settings()
        self.observing = observe or self.settings.door.observe
        self.smart_lock = False
        """Whether Home Assistant holds the lock. Set it before the daemon starts."""
        self.lock_reachable: Callable[[], bool] = lambda: not self.smart_lock
        """Whether a grant can be sent to a smart lock. The bridge to Home Assistant sets it."""
        self._load, self._clock = load, devices.clock
        self._bell = Bell(self.settings.bell.wait_seconds, self._report)
        self._sensors = SensorBuffer(devices.clock)
        lock = self.settings.lock
        latch = Latch(lock.hold_seconds, lock.held_open_seconds, self.observing, self._report)
        self._lock_loop = LockLoop(latch, devices.pins, devices.clock, self._heartbeat)
        self._guard = threading.Lock()
        self._subscriber_queues: tuple[SubscriberQueue, ...] = ()
        self._stopping = threading.Event()
        self._lease: SensorLease | None = None
        self._message, self._message_at, self._lease_ends = "", -math.inf, math.inf
        self._log_problem: str | None = None
        self._lost_wiring = home.wiring.loss()
        self._faults = FaultReporter(self._report)
        self._watched: dict[Part, Callable[[], str | None]] = {}
        self._stepped = time.monotonic()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._close_subscriber_queues)
            stack.enter_context(self.home.daemon_lock())  # first: a second daemon must not touch the pins
            stack.enter_context(self._lock_loop.running())
            # Two connections, so that a decision never queues behind the log's writes.
            log, people = (stack.enter_context(self.home.store()) for _ in range(2))
            stack.callback(self.subscribe(lambda event: self._write(log, event)))
            self._policy = residents = StoredPolicy(self.home, people, self.settings, self._clock)
            speaker, reply_seconds = self.devices.speaker, self.settings.door.reply_seconds
            self._recognition_loop = RecognitionLoop(
                residents, self._load, speaker, self._lock_loop, self._report, reply_seconds
            )
            self._connect_panel(people)
            self._started, self._stepped = self._clock(), time.monotonic()
            self._announce(len(residents.matcher.names))
            stack.callback(lambda: self._report(Event(EventKind.STOPPED, "the daemon stopped")))
            stack.enter_context(self.devices.sensing(self._sensors))
            stack.enter_context(self._panel.running())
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
        self._lock_loop.stop()
        self._stopping.set()

    def unlock(self, by: str, given: float) -> bool:
        """Obey a command that the caller has authorised, and that was `given` at that `time.monotonic()`.

        False while observing or stopping, and LateOrder after the time limit. Both are logged.
        """
        now, age = self._clock(), time.monotonic() - given
        try:
            if age < 0:  # a time from before a reboot
                raise LateOrder
            released = self._lock_loop.release("command", now - age + COMMAND_SECONDS, by=by)
        except LateOrder:
            self._report(
                Event(EventKind.DENIED, "an unlock command came too late", details=UnlockDetails(by=by))
            )
            raise LateOrder(
                f"the order took over {COMMAND_SECONDS:g} s to reach the lock, which stayed locked. Try again"
            ) from None
        if not released:
            self._report(
                Event(EventKind.DENIED, "an unlock command was refused", details=UnlockDetails(by=by))
            )
        return released

    def subscribe(self, callback: Report) -> Callable[[], None]:
        """Have `callback` called with each event, in order, on its own thread. Gives a way to cancel."""
        subscriber_queue = SubscriberQueue(callback)
        with self._guard:
            self._subscriber_queues += (subscriber_queue,)

        def cancel() -> None:
            with self._guard:
                self._subscriber_queues = tuple(
                    other for other in self._subscriber_queues if other is not subscriber_queue
                )
            subscriber_queue.close()

        return cancel

    def watch(self, part: Part, problem: Callable[[], str | None]) -> None:
        """Count a side service in the door's health. `problem` says what is wrong, and must not wait."""
        with self._guard:
            self._watched = self._watched | {part: problem}

    def flush(self) -> None:
        """Wait until the events so far have been logged and delivered."""
        self._panel.flush(CLOSE_SECONDS)
        for subscriber_queue in self._subscriber_queues:
            subscriber_queue.flush(CLOSE_SECONDS)

    @contextmanager
    def lend(self) -> Iterator[SensorLease]:
        """Pause recognition and hand over the sensors. The exit button and the relock go on working."""
        lease = SensorLease(SensorBuffer(self._clock), self.devices.speaker, self._sensors)
        with self._guard:
            if self._lease is not None:
                raise DeviceError("another enrolment is using the door's camera. Wait for it to end")
            self._lease_ends = self._clock() + LEASE_SECONDS
            self._lease = lease
        try:
            yield lease
        finally:
            self._take_back(lease)

    @property
    def enrolling(self) -> bool:
        return self._lease is not None

    @property
    def checking(self) -> bool:
        """Whether a PIN or card is waiting for its face."""
        return self._recognition_loop.controller.checking

    @property
    def simulated(self) -> bool:
        return self.devices.pins.simulated and not self.smart_lock

    def read_card(self) -> Credential:
        """Wait for a card at the reader, to give it to a resident."""
        return self._panel.read_card(CARD_SECONDS)

    def test_sound(self) -> None:
        if self.enrolling or self.checking or self._recognition_loop.controller.prompt:
            raise InputError("someone is at the door, and the test would talk over their prompt. Try later")
        self.devices.speaker.say(["1", "2", "3"])

    def health(self) -> dict[Part, str | None]:
        sensors = self._sensors.faults()
        return {Part(sensor): sensors.get(sensor) for sensor in SENSORS} | {
            Part.SPEAKER: self.devices.speaker.problem,
            Part.LOCK: self._lock_loop.problem,
            Part.STORE: self._log_problem,
            Part.SETTINGS: self._lost_wiring,
            Part.RESIDENTS: self._policy.gallery.fault,
            Part.RECOGNITION: "recognition has stalled"
            if self._stalled()
            else self._recognition_loop.problem,
            **self._panel.health(),
            **{part: problem() for part, problem in self._watched.items()},
        }

    def status(self) -> Status:
        health, controller, now = self.health(), self._recognition_loop.controller, self._clock()
        panel, rang = self.devices.simulated_panel, now - self._bell.rang_at
        return Status(
            frame=None if health[Part.CAMERA] else self._sensors.newest,
            box=None if health[Part.CAMERA] or self._lease else controller.box,
            level=self._sensors.level,
            prompt=controller.prompt,
            message=self._message if now - self._message_at < MESSAGE_SECONDS else None,
            locked=not self.devices.pins.released,
            door_open=self._lock_loop.latch.door_open,
            observing=self.observing,
            simulated=self.simulated,
            enrolling=self.enrolling,
            health=health,
            latency_ms=self._recognition_loop.latency_ms(),
            uptime_seconds=now - self._started,
            keypad="simulated" if panel else "connected" if self.settings.has_keypad else None,
            keypad_hint=panel.hint if panel else None,
            bell_seconds_ago=rang if rang < BELL_SHOWN_SECONDS else None,
        )

    def _run(self) -> None:
        checked = -math.inf
        while not self._stopping.is_set():
            frame, sounds = self._sensors.take(WAKE_SECONDS)
            now, self._stepped = self._clock(), time.monotonic()
            problems = self._sensors.problems()
            lost, deaf = problems.get(Part.CAMERA), problems.get(Part.MICROPHONE)
            if lease := self._lease:
                lost = "an enrolment took over the camera"
                lease.sensors.put(frame)
                for sound in sounds:
                    lease.sensors.put(sound=sound)
                if now > self._lease_ends:
                    self._take_back(lease)
            self._handover.step()
            self._recognition_loop.step(now, frame, sounds, lost, deaf)
            stranger = not (lost or deaf) and self._recognition_loop.controller.stranger_in_view
            self._panel.watch(now, stranger, self.devices.pins.released)
            if now - checked >= HEALTH_SECONDS:
                checked = now
                self._report_health(starting=now - self._started < STARTING_SECONDS)
        self._recognition_loop.controller.abandon("the daemon stopped before a reply")

    def _connect_panel(self, store: Store) -> None:
        speaker = self.devices.speaker
        credentials = StoredCredentials(store, self.settings.clock, self._clock)
        guests = GuestEntry(credentials, speaker, self._admit_guest, self._report)
        self._panel = PanelLoop(self.devices.panel, guests, credentials, self._bell)
        self._handover = CredentialHandover(
            self._panel,
            self._recognition_loop,
            self._lock_loop,
            self._policy,
            credentials,
            speaker,
            self._report,
        )

    def _admit_guest(self, resident: str | None, deadline: float) -> bool:
        if self.devices.pins.simulated and not self.lock_reachable():
            raise LockUnreachable
        return self._lock_loop.release("code", deadline, resident)

    def _take_back(self, lease: SensorLease) -> None:
        with self._guard:
            if self._lease is lease:
                self._recognition_loop.controller.hush(self._clock() + AFTER_LEASE_SECONDS)
                self._lease, lease.expired = None, True

    def _report_health(self, starting: bool) -> None:
        awaited = [sensor for sensor in SENSORS if starting and not self._sensors.tried(sensor)]
        health = {part: problem for part, problem in self.health().items() if part not in awaited}
        self._faults.update(health, [resident.name for resident in self._policy.gallery.damaged])

    def _announce(self, residents: int) -> None:
        if self.observing:
            mode = "observing only"
        elif self.devices.pins.simulated:
            mode = "lock held by Home Assistant" if self.smart_lock else "simulated lock"
        else:
            mode = "lock connected"
        details = StartDetails(residents, self.simulated, self.observing)
        self._report(Event(EventKind.STARTED, f"{residents} enrolled, {mode}", details=details))

    def _report(self, event: Event) -> None:
        if event.kind in SPOKEN:
            self._message, self._message_at = event.reason, self._clock()
        elif event.kind in (EventKind.GRANTED, EventKind.DENIED):
            self._message_at = -math.inf
        if event.kind in (EventKind.BELL, EventKind.DENIED) and event.sighting is None:
            frame = self._sensors.newest
            if frame and not self.enrolling and self._clock() - frame.time <= PICTURE_SECONDS:
                event = replace(event, sighting=Sighting(frame.grey))
        for subscriber_queue in self._subscriber_queues:
            subscriber_queue.put(event)

    def _write(self, store: Store, event: Event) -> None:
        if event.kind not in SPOKEN:
            try:
                entry = store.log.append(event.kind.value, event.person, event.reason, event.details.plain())
                Visits(self.home, store).record(entry, event.sighting)
                self._log_problem = None
            except StoreError as error:
                self._log_problem = f"events are not being logged: {error}"

    def _stalled(self) -> bool:
        return time.monotonic() - self._stepped > STALLED_SECONDS

    def _heartbeat(self) -> None:
        if not self._stalled():
            systemd.notify("WATCHDOG=1")

    def _close_subscriber_queues(self) -> None:
        with self._guard:
            subscriber_queues, self._subscriber_queues = self._subscriber_queues, ()
        for subscriber_queue in subscriber_queues:
            subscriber_queue.close()

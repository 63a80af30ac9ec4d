"""The loop that relocks. It never waits on a sensor, a model or the store."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from doorward.devices.pins import Pins
from doorward.devices.sensor_buffer import Clock
from doorward.door.latch import Cause, Latch
from doorward.door.orders import LateOrder

POLL_SECONDS = 0.025
HEARTBEAT_SECONDS = 0.5


class LockLoop:
    """`heartbeat` is called only while the pins obey, so the watchdog vouches for the relock itself."""

    def __init__(self, latch: Latch, pins: Pins, clock: Clock, heartbeat: Callable[[], None]) -> None:
        self.latch = latch
        self.problem: str | None = None
        self._pins, self._clock, self._heartbeat = pins, clock, heartbeat
        self._turn = threading.Lock()
        self._stopping = threading.Event()
        self._written: tuple[bool, bool] | None = None
        self._claimed = False

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._pins.claimed():
            self._sampled = self._inputs = self._pins.read()
            self._claimed = True
            thread = threading.Thread(target=self._run, name="lock", daemon=True)
            thread.start()
            try:
                yield
            finally:
                self.stop()
                thread.join()

    def release(
        self, cause: Cause, deadline: float, person: str | None = None, by: str | None = None
    ) -> bool:
        """Moves the pin before it returns. The clock is read last, so any wait on the way here counts."""
        with self._turn:
            now = self._clock()
            if not now <= deadline:
                raise LateOrder
            if not self._claimed or not self.latch.release(cause, now, person, by):
                return False
            self._drive()
            return self.latch.released

    def stop(self) -> None:
        """Lock at once, and for good."""
        with self._turn:
            self.latch.stop(self._clock())
            if self._claimed:
                self._drive()
            self._claimed = False
        self._stopping.set()

    def _run(self) -> None:
        beat = -math.inf
        try:
            while not self._stopping.wait(POLL_SECONDS):
                with self._turn:
                    if self._claimed:
                        self._step()
                if self.problem is None and time.monotonic() - beat >= HEARTBEAT_SECONDS:
                    beat = time.monotonic()
                    self._heartbeat()
        finally:
            self.stop()

    def _step(self) -> None:
        try:
            sample = self._pins.read()
        except Exception as error:  # each back end has exceptions of its own
            self._fail(error)
            with suppress(Exception):  # already reported
                self._pins.write(False, False)
            return
        if sample == self._sampled:  # two polls agree: not a bounce, and not a spike from the strike's coil
            self._inputs = sample
        self._sampled = sample
        self.latch.step(self._clock(), *self._inputs)
        self._drive()

    def _drive(self) -> None:
        wanted = self.latch.released, self.latch.buzzing(self._clock())
        if wanted != self._written:
            try:
                self._pins.write(*wanted)
                self._written, self.problem = wanted, None
            except Exception as error:
                self._fail(error)

    def _fail(self, error: Exception) -> None:
        """Each poll tries again to lock."""
        self._written, self.problem = None, f"the pins failed: {error}"
        self.latch.lock(self._clock(), "the pins failed")

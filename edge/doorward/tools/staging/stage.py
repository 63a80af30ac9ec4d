"""A camera, microphone and speaker twin, with an actor who hears the prompt and answers it."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from doorward.devices.assembly import Devices
from doorward.devices.feed import SensorFeed
from doorward.devices.pins import Pins
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.devices.speaker import Speaker, render
from doorward.door.events import Event
from doorward.door.visit import PROMPTS_PER_PRESENCE
from doorward.door.visitors import AWAY_SECONDS
from doorward.errors import DeviceError
from doorward.media.arrays import Floats, Grey
from doorward.media.captured import Frame, Sound
from doorward.media.sound import RATE
from doorward.speech.echo import ECHO_SECONDS
from doorward.tools.staging.actor import Actor
from doorward.tools.staging.porch import Porch

if TYPE_CHECKING:
    from doorward.daemon.core import Daemon

WIDTH, HEIGHT = 640, 480
BLOCK = RATE // 50
PATIENCE_SECONDS = 3.5
"""An actor who isn't prompted for this long walks away."""
ROOM_NOISE = 3e-4
HUNG_SECONDS = 60.0


@dataclass(frozen=True)
class Wait:
    """The seconds from a visitor's arrival to the pin's moving, in parts that add up to `whole`."""

    claim: float
    retries: float
    """From the first prompt to the one that opened the door."""
    prompt: float
    gap: float
    reply: float
    end_of_speech: float
    """With the decision."""

    @property
    def whole(self) -> float:
        return sum(astuple(self))


@dataclass(frozen=True)
class Outcome:
    granted: bool
    opened: bool
    """Whether the pin moved."""
    prompts: int
    reason: str
    last_digit_to_pin: float | None
    events: Sequence[Event]
    wait: Wait | None = None
    """None unless the pin moved."""


class _Loudspeaker(Speaker):
    def __init__(self, clock: Callable[[], float], play: Callable[[Sequence[str], Floats], float]) -> None:
        super().__init__(clock)
        self._play = play

    def say(self, words: Sequence[str]) -> None:
        self.spoken = render(words)
        self.quiet_since = self._play(words, self.spoken) + ECHO_SECONDS


class Stage(SensorFeed):
    """Runs on its own at the real pace; or, in `lockstep`, on a clock that moves only in `wait` and `visit`,
    as fast as the daemon keeps up. Then no frame is skipped, however slow or busy the machine is.

    The microphone picks up the door's own voice, as a real one does.
    """

    sensor = "camera"

    def __init__(self, lockstep: bool = False, fps: float = 15, pins: Pins | None = None) -> None:
        super().__init__()
        self.lockstep, self._period = lockstep, 1 / fps
        self._now = self._frame_due = time.monotonic()
        self.clock: Callable[[], float] = (lambda: self._now) if lockstep else time.monotonic
        self.devices = Devices(
            [self], _Loudspeaker(self.clock, self._play), pins or Pins(self.clock), self.clock
        )
        self.unplugged: set[str] = set()
        """Sensors that deliver nothing."""
        self.stand_in: Callable[[], Actor | None] = lambda: None
        """Whoever this gives takes the place of the visitor, as for a guided enrolment."""
        self.porch = Porch()
        self.reply_end = self._arrived = -math.inf
        self._prompts: list[tuple[float, float]] = []  # when each of this visitor's began and ended
        self._actor: Actor | None = None
        self._turn = threading.Lock()
        self._empty: Grey = np.tile(np.linspace(70, 130, WIDTH).astype(np.uint8), (HEIGHT, 1))
        self._noise = np.random.default_rng(0).normal(0, ROOM_NOISE, 5 * RATE).astype(np.float32)
        self._noise_at = 0
        self._reply = 0.0, np.zeros(0, np.float32)
        self._heard = [self._reply, self._reply]  # at the microphone: the visitor, and the door

    def enter(self, actor: Actor) -> None:
        with self._turn:
            self._actor, self._arrived, self._prompts = actor, self.clock(), []
            self._empty = actor.setting.backdrop if actor.setting else self._empty

    def pass_by(self, actor: Actor, seconds: float) -> None:
        """An actor with a `setting` crosses the picture in this time, and says nothing."""
        assert actor.setting
        start = self.clock()
        walking = replace(actor.setting, place=lambda time: 1.2 * (time - start) / seconds - 0.1)
        self.enter(replace(actor, voice=None, setting=walking))
        self.wait(seconds + self.porch.camera_delay)
        self.leave()

    def leave(self) -> None:
        with self._turn:
            self._actor = None
            if self.stand_in() is None:
                self._reply = 0.0, np.zeros(0, np.float32)
                self._heard = [self._reply, self._heard[1]]

    def wait(self, seconds: float, until: Callable[[], object] = bool) -> bool:
        """Let time pass. Returns early, and True, once `until` holds."""
        end = self.clock() + seconds
        while not until():
            if self.clock() >= end:
                return False
            if not self.lockstep:
                time.sleep(0.01)
                continue
            self._tick(round(self._period * RATE))
            if not self._sensors.settle(HUNG_SECONDS):
                raise DeviceError("the daemon has stopped taking frames")
        return True

    def skip(self, seconds: float) -> None:
        """Let time pass with nobody at the door. In lockstep, that takes none."""
        if self.lockstep:
            self._now += seconds
        self.wait(self._period if self.lockstep else seconds)

    def visit(self, daemon: "Daemon", actor: Actor, prompts: int = PROMPTS_PER_PRESENCE) -> Outcome:
        """The actor answers until let in, or for `prompts` at most, and leaves. Then the door relocks."""
        events: list[Event] = []
        pins, began = self.devices.pins, self.clock()
        patience = PATIENCE_SECONDS + self.porch.camera_delay

        def count(*kinds: str) -> int:
            if self.lockstep:
                daemon.flush()
            return sum(event.kind in kinds for event in events)

        cancel = daemon.subscribe(events.append)
        try:
            if actor.setting and actor.setting.backdrop is not self._empty:
                self._empty = actor.setting.backdrop  # the porch is there before the visitor is
                self.wait(1)
            self.enter(actor)
            answered = 0
            while answered < prompts and not count("granted"):
                if not self.wait(patience, lambda: count("prompt") > answered):  # noqa: B023
                    break
                answered += 1
                seen = count("prompt", "granted", "denied")
                self.wait(HUNG_SECONDS, lambda: count("prompt", "granted", "denied") > seen)  # noqa: B023
            spoken, wait = self.reply_end, self.last_wait()
            self.leave()
            self.wait(AWAY_SECONDS + 1.5)
            self.wait(HUNG_SECONDS, lambda: not pins.released)
            daemon.flush()
        finally:
            cancel()
        opened = self._opened(began)
        decisions = [event for event in events if event.kind in ("granted", "denied", "stranger", "advice")]
        decisions.sort(key=lambda event: event.kind != "advice")
        reason = decisions[-1].reason if decisions else "no face was noticed"
        latency = None if opened is None else opened - spoken
        return Outcome(bool(count("granted")), opened is not None, answered, reason, latency, events, wait)

    def last_wait(self) -> Wait | None:
        """That of the visitor who entered last, if the pin has moved after a prompt. Ask before `leave`."""
        if (opened := self._opened(self._arrived)) is None or not self._prompts:
            return None
        moments = self._arrived, self._prompts[0][0], *self._prompts[-1], self._reply[0], self.reply_end
        return Wait(*np.diff([*moments, opened]).tolist())

    def _opened(self, since: float) -> float | None:
        history = self.devices.pins.history.copy()
        return next((when for when, released in history if released and when >= since), None)

    @contextmanager
    def running(self, sensors: SensorBuffer) -> Iterator[None]:
        self._sensors = sensors
        self.stopping.clear()
        if self.lockstep:
            yield
        else:
            with super().running(sensors):
                yield

    def capture(self, sensors: SensorBuffer) -> None:
        self._now = self.clock()
        while not self.stopping.wait(max(0, self._now + BLOCK / RATE - self.clock())):
            self._tick(BLOCK)

    def _tick(self, length: int) -> None:
        start, frame, sound = self._now, None, None
        with self._turn:
            actor, reply, heard = self.stand_in() or self._actor, self._reply, self._heard
        now = start + length / RATE
        if now >= self._frame_due - 1e-3 and "camera" not in self.unplugged:
            self._frame_due = max(self._frame_due + self._period, now)
            shown = now - self.porch.camera_delay
            actor = actor if shown >= self._arrived else None
            frame = Frame(actor.picture(shown, reply[1], shown - reply[0]) if actor else self._empty, now)
        if "microphone" not in self.unplugged:
            self._noise_at = (self._noise_at + length) % (len(self._noise) - length)
            samples = self._noise[self._noise_at : self._noise_at + length].copy()
            for begins, source in heard:
                _mix(samples, source, round((begins + self.porch.microphone_delay - start) * RATE))
            sound = Sound(samples.clip(-1, 1), start)
        self._now = now
        self._sensors.put(frame, sound)

    def _play(self, words: Sequence[str], samples: Floats) -> float:
        """Gives the time at which the door will have said this."""
        start = self.clock()
        end = start + len(samples) / RATE
        with self._turn:
            visitor, actor = self._heard[0], self.stand_in() or self._actor
            if actor and (digits := "".join(word for word in words if word.isdigit())):
                self._prompts.append((start, end))
                self._reply = end + actor.manner.reaction_seconds, actor.reply(digits)
                self.reply_end = self._reply[0] + len(self._reply[1]) / RATE
                visitor = self._reply[0], self.porch.visitor(self._reply[1])
            self._heard = [visitor, (start, self.porch.door(samples))]
        return end


def _mix(block: Floats, source: Floats, offset: int) -> None:
    """Add `source`, which begins `offset` samples into the block."""
    first, last = max(0, offset), min(len(block), offset + len(source))
    if first < last:
        block[first:last] += source[first - offset : last - offset]

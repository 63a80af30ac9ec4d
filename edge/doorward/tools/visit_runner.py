"""The door's visits, on a program's own frames and sound. There is no lock here, and nothing is logged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from time import monotonic

import numpy as np

from doorward.daemon.stored_policy import StoredPolicy
from doorward.devices.speaker import render
from doorward.door.events import Event
from doorward.door.orders import LateOrder
from doorward.door.visit import VisitController
from doorward.errors import InputError
from doorward.identity import sampling
from doorward.identity.loaded_models import LoadedModels
from doorward.media.arrays import Floats, Grey
from doorward.media.captured import Frame, Sound
from doorward.media.sound import RATE
from doorward.speech.echo import ECHO_SECONDS
from doorward.store.core import Store
from doorward.store.home import Home

LONGEST_BLOCK_SECONDS = 0.25
GAP_SECONDS = 0.1
"""A block that begins this far from the end of the last one shows that sound was lost. Less is jitter."""

Play = Callable[[Floats], object]


class _CallersSpeaker:
    def __init__(self, play: Play | None, clock: Callable[[], float]) -> None:
        self._play, self._clock = play, clock
        self.quiet_since = -math.inf
        self.spoken: Floats | None = None

    def say(self, words: Sequence[str]) -> None:
        self.quiet_since = self._clock()
        if self._play:
            self.spoken = render(words)
            self.quiet_since += len(self.spoken) / RATE + ECHO_SECONDS
            self._play(self.spoken.copy())


class VisitRunner:
    """Give it frames and sound as they come, with times in seconds on one clock. Not thread-safe.

    The prompt budget runs on the machine's clock and not on those times, so no caller can hurry it.
    """

    def __init__(self, home: Home, store: Store, play: Play | None = None) -> None:
        settings = home.settings()
        self._policy = StoredPolicy(home, store, settings, monotonic, fades=lambda: not home.daemon_running())
        self._reply_seconds = settings.door.reply_seconds
        self._speaker = _CallersSpeaker(play, lambda: self._now)
        self._now = self._frame_time = self._sound_time = self._sound_end = -math.inf
        self._events: list[Event] = []
        self._build()

    @property
    def prompt(self) -> str | None:
        """The digits that the visitor is being asked for."""
        return self._controller.prompt

    def see(self, frame: Grey, time: float) -> list[Event]:
        """Take a grey picture that was captured at `time`, and give the events that follow from it."""
        _check_time("a frame", time, self._frame_time)
        grey = sampling.pixels("a frame", _array("a frame", frame)).copy()  # cameras reuse their buffers
        self._frame_time = time
        return self._step(time, Frame(grey, time), [])

    def hear(self, samples: Floats, time: float) -> list[Event]:
        """Take a block of 16 kHz mono sound that began at `time`, and give the events that follow from it."""
        _check_time("a block of sound", time, self._sound_time)
        samples = sampling.sound("a block of sound", _array("a block of sound", samples))
        if len(samples) > LONGEST_BLOCK_SECONDS * RATE:
            raise InputError(
                f"a block of sound may last {LONGEST_BLOCK_SECONDS} s, not {len(samples) / RATE:g} s. "
                "Cut it up, and give the frames in between"
            )
        if not len(samples):
            return []
        sound = Sound(samples, time, after_gap=abs(time - self._sound_end) > GAP_SECONDS)
        self._sound_time, self._sound_end = time, sound.end
        return self._step(sound.end, None, [sound])

    def _step(self, time: float, frame: Frame | None, sounds: list[Sound]) -> list[Event]:
        self._now = max(self._now, time)
        try:
            self._policy.refresh()
            self._policy.fade()
            if self._policy.bundle is not self._bundle:
                self._controller.abandon("the models were changed")
                self._build()
            self._controller.step(self._now, frame, sounds)
        except Exception as error:
            self._controller.abandon(f"recognition failed: {error}")
            raise
        events, self._events = self._events, []
        return events

    def _build(self) -> None:
        models = LoadedModels.of(self._policy.bundle)
        self._controller = VisitController(
            models, self._policy, self._speaker, self._admit, self._report, self._reply_seconds
        )
        self._bundle = self._policy.bundle

    def _admit(self, name: str, speech_end: float, deadline: float) -> bool:
        if self._now > deadline:
            raise LateOrder
        return True

    def _report(self, event: Event) -> None:
        self._events.append(replace(event, sighting=None))


def _array(label: str, given: object) -> np.ndarray:
    if not isinstance(given, np.ndarray):
        raise InputError(f"{label} must be a NumPy array, not {type(given).__name__}")
    return given


def _check_time(label: str, time: float, last: float) -> None:
    if not last < time < math.inf:
        raise InputError(
            f"the time of {label} must be finite and later than the last one's ({last}), not {time}"
        )

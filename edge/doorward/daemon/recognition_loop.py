"""The loop that feeds the visit controller.

Whatever goes wrong in it, the door stays locked and the loop goes on.
"""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from doorward.daemon.lock_loop import LockLoop
from doorward.daemon.status import Latency
from doorward.daemon.stored_policy import StoredPolicy
from doorward.devices.speaker import Speaker
from doorward.door.events import Event, Report
from doorward.door.visit import VisitController
from doorward.identity.loaded_models import LoadedModels
from doorward.media.captured import Frame, Sound
from doorward.models.bundle import Bundle

REFRESH_SECONDS = 0.2
RETRY_SECONDS = 1.0
RECOVERY_SECONDS = 10.0
"""A failure is over after this long without another."""
TIMINGS_KEPT = 200

logger = logging.getLogger(__name__)


class RecognitionLoop:
    def __init__(
        self,
        residents: StoredPolicy,
        load: Callable[[Bundle], LoadedModels],
        speaker: Speaker,
        lock_loop: LockLoop,
        report: Report,
        reply_seconds: float,
    ) -> None:
        self._policy, self._load, self._speaker, self._lock_loop = residents, load, speaker, lock_loop
        self._report, self._reply_seconds = report, reply_seconds
        self.problem: str | None = None
        self._bundle: Bundle | None = None
        self._failed_at = self._refreshed = self._step_began = -math.inf
        self._timings: dict[str, deque[float]] = {
            stage: deque(maxlen=TIMINGS_KEPT) for stage in ("frame", "decision", "last_digit_to_pin")
        }
        self._build()

    def step(
        self, now: float, frame: Frame | None, sounds: list[Sound], lost: str | None, deaf: str | None = None
    ) -> None:
        if now - self._failed_at < RETRY_SECONDS:
            return
        try:
            if now - self._refreshed >= REFRESH_SECONDS:
                self._refreshed = now
                self._policy.refresh()
                self._policy.fade()
                if self._policy.bundle is not self._bundle:
                    self.controller.abandon("the models were changed")
                    self._build()
            self._step_began = time.perf_counter()
            self.controller.step(now, frame, sounds, lost, deaf)
            if frame is not None:
                self._timings["frame"].append(time.perf_counter() - self._step_began)
        except Exception as error:
            if self.problem is None:
                logger.exception("recognition failed")
            self.problem, self._failed_at = f"recognition failed: {error}", now
            self.controller.abandon(self.problem)
            self._bundle = None  # the models may be in any state
        if now - self._failed_at > RECOVERY_SECONDS:
            self.problem = None

    def latency_ms(self) -> dict[str, Latency]:
        result = {}
        for stage, kept in self._timings.items():
            if seconds := kept.copy():
                p50, p90 = (round(1000 * float(value), 2) for value in np.percentile(seconds, (50, 90)))
                result[stage] = Latency(p50, p90, len(seconds))
        return result

    def _build(self) -> None:
        bundle = self._policy.bundle
        self.models = self._load(bundle)

        def report(event: Event) -> None:
            sighting = event.sighting and replace(event.sighting, bundle_id=bundle.id)
            self._report(replace(event, sighting=sighting))

        self.controller = VisitController(
            self.models, self._policy, self._speaker, self._admit, report, self._reply_seconds
        )
        self._bundle = bundle

    def _admit(self, name: str, speech_end: float, deadline: float) -> bool:
        released = self._lock_loop.release("grant", deadline, name)
        self._timings["decision"].append(time.perf_counter() - self._step_began)
        if released:
            self._timings["last_digit_to_pin"].append(self._speaker.clock() - speech_end)
        return released

"""The decision, stage by stage, and the comparisons that need no other program."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from doorward.door.wording import words
from doorward.errors import CheckFailed
from doorward.identity.decision import decide
from doorward.identity.evidence import Evidence, LivenessEvidence, View, VoiceSample
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.matcher import Matcher
from doorward.media.arrays import Floats
from doorward.media.sound import RATE
from doorward.speech.utterance import Utterance
from doorward.tools.bench import timing
from doorward.tools.bench.scene import PROMPT, SPEECH_SECONDS, Scene
from doorward.tools.bench.timing import StageTimer, Summary
from doorward.tools.staging.actor import mouth_opening
from doorward.tools.staging.stage import BLOCK, ROOM_NOISE
from doorward.vision.liveness import Liveness
from doorward.vision.track import SEARCH_STILL_SECONDS, FaceTracker

FPS = 15
HOUSEHOLD = 10
SENSOR_NOISE = 3


def _no_laps(stage: str) -> None:
    pass


class Pipeline:
    """All that is done once to one frame and 3 s of speech, with the door's own parts."""

    def __init__(self, scene: Scene, threads: int = 1, residents: int = HOUSEHOLD) -> None:
        bundle = replace(scene.bundle, threads=threads)
        self.scene, self.models = scene, LoadedModels.of(bundle)
        self._matcher = Matcher(bundle, scene.gallery(residents))
        # Liveness compares a frame with earlier ones, so it gets a face that sways and talks, as at the door.
        # Its verdict is timed over a whole reply's frames.
        self._watched, self._ticks = Liveness.of(bundle), count()
        self._talking = []
        for time in np.arange(0, SPEECH_SECONDS, 1 / FPS).tolist():
            frame = scene.actor.frame(time, mouth_opening(scene.speech, time))
            self._talking.append((frame, self.models.finder.find(frame)[0]))
            self._watched.add(*self._talking[-1], time)
        self._vector = self.models.encoder.embed(*self._talking[0])

    def __call__(self, lap: Callable[[str], None] = _no_laps) -> None:
        models, frame = self.models, self.scene.frame
        face = models.finder.find(frame)[0]
        lap("detect, landmarks")
        models.advice(frame, face)
        lap("face quality")
        self._vector = models.encoder.embed(frame, face)
        lap("face embedding")
        tick = next(self._ticks)
        # A second apart, so that every frame gets the work that the door does only on some.
        models.liveness.add(*self._talking[tick % len(self._talking)], float(tick))
        lap("liveness, frame")
        utterance = models.listener.hear(self.scene.speech)
        lap("speech")
        self._conclude(utterance, lap)

    def streamed(self, reply: Floats) -> tuple[float, float]:
        """Seconds of work on a reply that arrives in 20 ms blocks: while it is spoken, and after it."""
        listener = self.models.listener
        listener.reset()
        listener.expect(PROMPT)
        quiet = np.random.default_rng(0).normal(0, ROOM_NOISE, 2 * RATE).astype(np.float32)

        def during() -> None:
            for start in range(0, len(reply), BLOCK):
                listener.feed(reply[start : start + BLOCK])

        def after() -> None:
            for start in range(0, len(quiet), BLOCK):
                listener.feed(quiet[start : start + BLOCK])
                if listener.ended:
                    break
            self._conclude(listener.finish(), _no_laps)

        return timing.timed(during), timing.timed(after)

    def _conclude(self, utterance: Utterance, lap: Callable[[str], None]) -> None:
        if utterance.embedding is None or utterance.advice:
            raise CheckFailed(f"these models can't hear the staged speech: {words(utterance.advice)}")
        said = utterance.says(PROMPT)
        lap("digit check")
        liveness = LivenessEvidence.of(
            self._watched.verdict(utterance.start, utterance.end, utterance.samples)
        )
        lap("liveness, verdict")
        decide(Evidence([View(self._vector)], VoiceSample.of(utterance), said, liveness), self._matcher)
        lap("match, judge")


def stages(pipeline: Pipeline, runs: int) -> dict[str, Summary]:
    """Stages are timed in their order, so each finds the caches as the one before left them."""
    laps = StageTimer()
    for _ in range(timing.WARM_UP):
        pipeline()
    for _ in range(runs):
        laps.start()
        pipeline(laps)
    laps.seconds["whole decision"] = np.sum(list(laps.seconds.values()), axis=0).tolist()
    return {stage: timing.summary(seconds) for stage, seconds in laps.seconds.items()}


def streaming(pipeline: Pipeline, runs: int) -> dict[str, Summary]:
    reply = pipeline.scene.actor.reply(PROMPT)
    during, after = zip(*[pipeline.streamed(reply) for _ in range(runs + 1)][1:], strict=True)
    return {"while it is spoken": timing.summary(during), "after the last digit": timing.summary(after)}


def by_threads(scene: Scene, counts: range, runs: int) -> dict[str, Summary]:
    found: dict[str, Summary] = {}
    for threads in counts:
        with timing.threads(threads):
            found |= timing.in_turns({str(threads): Pipeline(scene, threads)}, runs)
    return found


def by_gallery(scene: Scene, runs: int) -> dict[str, Summary]:
    return timing.in_turns({str(size): Pipeline(scene, residents=size) for size in (HOUSEHOLD, 1000)}, runs)


def empty_scene(pipeline: Pipeline, runs: int) -> dict[str, Summary]:
    """The work for each second of a still, faceless scene with a sensor's noise, at 15 frames a second."""
    finder, random = pipeline.models.finder, np.random.default_rng(0)
    wall = np.broadcast_to(np.linspace(70, 130, pipeline.scene.frame.shape[1]), pipeline.scene.frame.shape)
    frames = [random.normal(wall, SENSOR_NOISE).astype(np.uint8) for _ in range(FPS)]
    tracker, ticks = FaceTracker(finder), count()
    seconds = round(SEARCH_STILL_SECONDS) + 1  # so that each run holds one of the tracker's rare searches

    def watch(step: Callable[[Any], object]) -> None:
        for frame in frames * seconds:
            step(frame)

    calls = {
        "motion gate": partial(watch, lambda frame: tracker.see(frame, next(ticks) / FPS)),
        "detecting on every frame": partial(watch, finder.find),
    }
    return {
        name: {key: value if key == "count" else round(value / seconds, 4) for key, value in found.items()}
        for name, found in timing.in_turns(calls, max(1, runs // 30), turn=1).items()
    }

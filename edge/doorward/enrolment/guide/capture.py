"""Leads one person through a few poses and digit strings, and keeps what is good enough to enrol."""

import math
import random
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING

from msgspec.structs import replace

from doorward.door.wording import words
from doorward.enrolment import sharpness
from doorward.enrolment.guide.messages import Progress
from doorward.errors import CheckFailed, DeviceError
from doorward.identity.sampling import subjects
from doorward.media.arrays import Floats, Grey
from doorward.media.captured import Frame, Sound
from doorward.media.sound import RATE
from doorward.speech.listener import Listener
from doorward.speech.utterance import Utterance
from doorward.vision.detect import FaceFinder
from doorward.vision.face import Face

if TYPE_CHECKING:
    from doorward.devices.assembly import SensorLease

POSES = ("Look straight at the camera", "Turn your head a little to the left", "And a little to the right")
POSE_SECONDS = 1.2
"""Time to take up a pose, before its first picture."""
PICTURES_PER_POSE = 2
PICTURE_GAP_SECONDS = 0.4
LOOK_GAP_SECONDS = 0.15
STRINGS = 5
"""Of four digits: each digit is said twice."""
MISSES = 5
REPLY_SECONDS = 8.0
FACE_PATIENCE_SECONDS = 30.0
SENSOR_PATIENCE_SECONDS = 8.0
LIMIT_SECONDS = 150.0
FACE_SHARE = 0.25

Report = Callable[[Progress], None]
"""Called several times a second. It may raise, to cancel."""


def digit_strings() -> Iterator[str]:
    """Endless. Any five in a row hold each digit twice, and no digit follows itself."""
    first, second = random.sample("0123456789", 10), random.sample("0123456789", 10)
    digits = "".join(first + (second[::-1] if second[0] == first[-1] else second))
    return cycle(digits[start : start + 4] for start in range(0, len(digits), 4))


class GuidedCapture:
    def __init__(
        self,
        lease: "SensorLease",
        finder: FaceFinder,
        listener: Listener,
        report: Report,
        judge: Callable[[Grey, Face], str | None] = sharpness.advice,
    ) -> None:
        self.pictures: list[Grey] = []
        self.clips: list[Floats] = []
        self._lease, self._finder, self._listener, self._report = lease, finder, listener, report
        self._judge = judge
        self._progress = Progress(POSES[0])
        self._looked = -math.inf
        self._listening = True
        self._started = self._sensors_well = time.monotonic()

    def run(self, least_speech_seconds: float) -> None:
        """With no speech wanted, nothing is asked aloud, and the microphone need not work."""
        self._listening = least_speech_seconds > 0
        for pose in POSES:
            self._pose(pose)
        if self._listening:
            self._voice(least_speech_seconds)

    def _pose(self, instruction: str) -> None:
        self._show(instruction=instruction)
        due: float | None = None
        good_at: float | None = None
        wanted = len(self.pictures) + PICTURES_PER_POSE
        while len(self.pictures) < wanted:
            frame, _ = self._take()
            if frame is None:
                continue
            if due is None or good_at is None:
                due, good_at = frame.time + POSE_SECONDS, frame.time
            advice = self._look(frame)[1]
            if advice is None and frame.time >= due:
                self.pictures.append(frame.grey)
                due, good_at = frame.time + PICTURE_GAP_SECONDS, frame.time
            elif frame.time - good_at > FACE_PATIENCE_SECONDS:
                raise CheckFailed(f"the camera got no good picture ({advice}). Nothing was stored")
            self._show(
                advice=advice, fraction=FACE_SHARE * len(self.pictures) / (len(POSES) * PICTURES_PER_POSE)
            )

    def _voice(self, least_seconds: float) -> None:
        strings = digit_strings()
        digits, seconds, misses = next(strings), 0.0, 0
        self._show(instruction="Look at the camera and say", advice=None)
        while len(self.clips) < STRINGS or seconds < least_seconds:
            utterance, picture, advice = self._ask(digits)
            if advice is None:
                self.clips.append(utterance.samples)
                self.pictures += [] if picture is None else [picture]
                digits, seconds = next(strings), seconds + utterance.speech_seconds
            elif (misses := misses + 1) == MISSES:
                raise CheckFailed(f"{MISSES} answers could not be used ({advice}). Nothing was stored")
            elif misses % 2 == 0:  # one awkward string must not use up every try
                digits = next(strings)
            done = min(len(self.clips) / STRINGS, seconds / least_seconds)
            self._show(advice=advice, fraction=FACE_SHARE + (0.95 - FACE_SHARE) * done)

    def _ask(self, digits: str) -> tuple[Utterance, Grey | None, str | None]:
        """The answer, a picture taken while it was spoken, and why the answer can't be used, if so."""
        self._show(digits=digits)
        self._lease.prompt(digits)
        self._listener.reset()
        self._listener.expect(digits)
        heard, broken, picture, alone = 0, False, None, []
        while not self._listener.ended and heard < REPLY_SECONDS * RATE:
            frame, sounds = self._take()
            for sound in sounds:
                broken |= sound.after_gap and heard > 0
                self._listener.feed(sound.samples)
                heard += len(sound.samples)
            if frame is not None:
                count, advice = self._look(frame)
                if self._listener.speaking:
                    alone.append(count == 1)
                    picture = frame.grey if advice is None else picture
        utterance = self._listener.finish()
        # Each is a condition for use, and what to say when it fails.
        needs = (
            (utterance.advice is None, words(utterance.advice)),
            (not broken, "the microphone dropped some sound: say it again"),
            (utterance.says(digits), "that wasn't heard as those digits: say them one by one"),
            (2 * sum(alone) > len(alone), "stay in view, alone, while you speak"),
        )
        return utterance, picture, next((advice for holds, advice in needs if not holds), None)

    def _look(self, frame: Frame) -> tuple[int, str | None]:
        """How many faces there are, and what keeps the frame from being a good picture."""
        faces = subjects(self._finder.find(frame.grey))
        if len(faces) != 1:
            self._show(box=None)
            return len(faces), "one person at a time, please" if faces else "no face in view"
        x, y, width, height = map(float, faces[0].box)
        self._show(box=(x, y, width, height))
        return 1, self._judge(frame.grey, faces[0])

    def _take(self) -> tuple[Frame | None, list[Sound]]:
        """All new sound, and a frame if it is time for another look."""
        frame, sounds = self._lease.take(0.2)
        now, problems = time.monotonic(), self._lease.problems()
        problems = {part: why for part, why in problems.items() if self._listening or part == "camera"}
        if not problems:
            self._sensors_well = now
        elif now - self._sensors_well > SENSOR_PATIENCE_SECONDS:
            raise DeviceError(f"{'; '.join(problems.values())}. Nothing was stored")
        if now - self._started > LIMIT_SECONDS:
            raise CheckFailed(f"the enrolment took over {LIMIT_SECONDS:.0f} s. Nothing was stored")
        if frame is None or frame.time - self._looked < LOOK_GAP_SECONDS:
            if frame is None and not sounds:
                self._show()
            return None, sounds
        self._looked = frame.time
        return frame, sounds

    def _show(self, **changes: object) -> None:
        self._progress = replace(self._progress, **changes)
        self._report(self._progress)

"""Checks of the camera, the light and the microphone: through the daemon if it holds them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from doorward.daemon.control.client import ControlClient
from doorward.devices.assembly import Devices, open_sensors
from doorward.devices.speaker import Loudspeaker
from doorward.door.wording import words
from doorward.errors import DoorwardError
from doorward.media.arrays import Grey
from doorward.settings import Settings
from doorward.store.home import Home
from doorward.tools.doctor import levels, parts
from doorward.tools.doctor.finding import Finding
from doorward.vision.detect import FaceFinder
from doorward.vision.quality import advice

LISTEN_SECONDS = 2.0
PATIENCE_SECONDS = 8.0
"""An RTSP camera takes seconds to send its first frame."""
DARK, BRIGHT = 40, 235


@dataclass
class Sample:
    frame: Grey | None = None
    levels: list[float] = field(default_factory=list)
    problems: dict[str, str | None] = field(default_factory=dict)


def examine(home: Home, settings: Settings) -> Iterator[Finding]:
    sample = _through_daemon(home) if home.daemon_running() else _directly(settings)
    if sample.frame is None or sample.problems.get("camera"):
        yield parts.finding("camera", sample.problems.get("camera") or "no picture")
    else:
        yield Finding("camera", "ok", "pictures arrive")
        yield light(sample.frame, _finder(home))
    yield levels.microphone(sample.levels, sample.problems.get("microphone"))
    if problem := sample.problems.get("speaker"):
        yield parts.finding("speaker", problem)


def light(frame: Grey, finder: FaceFinder | None) -> Finding:
    """Judges a face if there is one: an infrared picture is dark everywhere else."""
    if finder and (faces := finder.find(frame)):
        if problem := words(advice(frame, faces[0])):
            mend = "Light the face from the front, and mount the camera at face height, an arm's length away"
            return Finding("light", "warning", f"a face is in view, but: {problem}", mend)
        return Finding("light", "ok", "a face is in view, and good enough to recognise")
    darkest, brightest = np.percentile(frame, (5, 95))
    again = "Then stand at the door and run this again"
    if brightest < DARK:
        return Finding("light", "warning", "the picture is dark", f"Uncover the lens or add a lamp. {again}")
    if darkest > BRIGHT:
        return Finding("light", "warning", "the picture is washed out", f"Shade the camera. {again}")
    return Finding("light", "ok", "the scene is lit. To have a face judged, stand at the door")


def _finder(home: Home) -> FaceFinder | None:
    try:
        return FaceFinder.of(home.bundle())
    except DoorwardError:
        return None  # the bundle's own check reports it


def _directly(settings: Settings) -> Sample:
    sample, start = Sample(), time.monotonic()
    with open_sensors(settings) as sensors:
        while time.monotonic() - start < (PATIENCE_SECONDS if sample.problems else LISTEN_SECONDS):
            frame, sounds = sensors.take(0.1)
            sample.frame = frame.grey if frame else sample.frame
            sample.levels += [10 * float(np.log10(np.var(sound.samples) + 1e-10)) for sound in sounds]
            sample.problems = dict(sensors.problems())
    if isinstance(Devices.of(settings).speaker, Loudspeaker):
        sample.problems["speaker"] = _speaker_problem(settings.speaker.device)
    return sample


def _speaker_problem(device: str) -> str | None:
    """Plays a word without volume. Only playing shows a speaker that opens and then hangs."""
    speaker = Loudspeaker(device, 0.0, lambda: None)
    with speaker.running():
        speaker.say(["welcome"])
        while speaker.clock() < speaker.quiet_since:
            time.sleep(0.05)
        return speaker.problem


def _through_daemon(home: Home) -> Sample:
    client = ControlClient(home)
    sample = Sample(levels=levels.listen(client, LISTEN_SECONDS))
    view = client.look(picture=True)
    sample.problems = view.status["health"]
    if view.jpeg:
        sample.frame = np.asarray(
            cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8
        )
    return sample

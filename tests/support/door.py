"""A toy world for the real daemon: faces are bright squares, digits are tones, and toy models read them.

The matcher, the store, the tracker and all of the door's logic are the real ones.
"""

import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from types import SimpleNamespace

import cv2
import numpy as np

from doorward.daemon.core import Daemon
from doorward.identity.loaded_models import LoadedModels
from doorward.store.home import Home
from doorward.store.records import Enrolment
from doorward.tools.staging.actor import Actor, DigitVoice
from doorward.tools.staging.stage import Stage
from doorward.vision.advice import Advice, NotLive
from doorward.vision.liveness import LivenessVerdict
from support.calibrated import toy_bundle

RATE, HOP = 16_000, 320
VECTORS = np.eye(64, dtype=np.float32)
ANNA, BEN, STRANGER = 1, 2, 3
SKIN = 200


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def voice(who):
    t = np.arange(RATE * 3 // 10) / RATE
    clips = [
        np.sin(2 * np.pi * (500 + 100 * d) * t) + np.sin(2 * np.pi * (2000 + 200 * who) * t)
        for d in range(10)
    ]
    return DigitVoice([[0.2 * clip.astype(np.float32)] * 2 for clip in clips])


def scene(*faces):
    """Each face is (who, x, side, mouth)."""
    grey = np.full((120, 160), 50, np.uint8)
    for who, x, side, mouth in faces:
        grey[30 : 30 + side, x : x + side] = SKIN + who
        grey[30 + side // 2, x + side // 2] = 230 + mouth
    return grey


def actor(who, speaks_as=None, side=40, beside=None):
    others = [(beside, 100, 50, 0)] if beside else []
    return Actor([scene((who, 20, side, mouth), *others) for mouth in range(3)], [], voice(speaks_as or who))


@dataclass(frozen=True)
class Square:
    box: tuple

    @property
    def centre(self):
        return self.box[0] + self.box[2] // 2, self.box[1] + self.box[3] // 2

    @property
    def eye_distance(self):
        return self.box[2] / 2


class FakeFaceModels:
    def __init__(self):
        self.searches = 0
        self.error = None

    def find(self, grey):
        self.searches += 1
        return self.squares(grey)

    def find_in(self, grey, windows):
        return [] if windows[0].shadows else self.find(grey)

    def follow(self, grey, face):
        return min(self.squares(grey), key=lambda other: abs(other.centre[0] - face.centre[0]), default=None)

    def squares(self, grey):
        if self.error:
            raise self.error
        outlines, _ = cv2.findContours(np.uint8(grey >= SKIN), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return sorted(
            (Square(cv2.boundingRect(line)) for line in outlines), key=lambda face: -face.eye_distance
        )

    def embed(self, grey, face):
        return VECTORS[grey[face.box[1], face.box[0]] - SKIN]


class FakeLiveness:
    def reset(self):
        self.seen = []

    def add(self, grey, face, time):
        self.seen.append((time, grey[face.centre[1], face.centre[0]]))

    def verdict(self, start, end, speech, usual_delay):
        live = len({mouth for time, mouth in self.seen if start <= time <= end}) > 1
        return SimpleNamespace(
            live=live,
            pending=False,
            delay=0.0,
            sync=1.0,
            texture=1.0,
            motion=float(live),
            reason=None if live else NotLive.STILL_MOUTH,
        )

    def silent_verdict(self, start, end):
        live = len({mouth for time, mouth in self.seen if start <= time <= end}) > 1
        return LivenessVerdict(live, 1.0, float(live), None if live else NotLive.STILL_FACE, pending=not live)


class FakeListener:
    """Any sound but the tones is a wrong digit, the door's own voice included."""

    def reset(self):
        self.rest, self.steps, self.who, self.ended = np.zeros(0), [], 0, False
        self.digit_count = 0

    def expect(self, digits):
        self.expected = digits

    def feed(self, samples):
        *blocks, self.rest = np.split(x := np.concatenate([self.rest, samples]), range(HOP, len(x) + 1, HOP))
        for block in blocks:
            power = np.abs(np.fft.rfft(block)) ** 2
            digit, who = power[10:30:2].argmax(), power[40:72:4].argmax()
            if power.sum() < 1:
                self.steps.append(" ")
            elif min(power[10 + 2 * digit], power[40 + 4 * who]) > 0.45 * power.sum():
                self.steps.append(str(digit))
                self.who = who
            else:
                self.steps.append("?")
        heard, self.digit_count = "".join(self.steps), len(self.words())
        quiet = (len(heard) - len(heard.rstrip())) / 50
        self.ended = bool(heard.strip()) and quiet >= (0.16 if self.words() == self.expected else 1.5)

    def words(self):
        return "".join(step for step, run in groupby(self.steps) if step != " " and len(list(run)) > 1)

    def finish(self):
        heard, words = "".join(self.steps), self.words()
        return SimpleNamespace(
            embedding=VECTORS[self.who] if words else None,
            speech_seconds=len(heard.replace(" ", "")) / 50,
            start=(len(heard) - len(heard.lstrip())) / 50,
            end=len(heard.rstrip()) / 50,
            advice=None,
            samples=np.zeros(0, np.float32),
            has_digits=bool(words),
            digit_count=len(words),
            says=lambda digits: digits == words,
        )


def models(eyes=None):
    eyes = eyes or FakeFaceModels()
    return LoadedModels(
        eyes,
        eyes,
        FakeListener(),
        FakeLiveness(),
        lambda _, face: Advice.TOO_FAR if face.box[2] < 30 else None,
    )


def enrol(home, name, who, voice_vector=None):
    voices = VECTORS[[who]] if voice_vector is None else voice_vector[None]
    samples = [np.zeros((160, 160), np.uint8)], [np.zeros(RATE, np.float32)]
    with home.store() as store:
        store.people.add(name, Enrolment(store.bundles.active_id(), VECTORS[[who]], voices, *samples))


def household(path=None):
    home = Home(path)
    with home.store() as store:
        store.bundles.adopt(toy_bundle())
    enrol(home, "Anna", ANNA)
    enrol(home, "Ben", BEN)
    return home


@contextmanager
def running(home, stage=None, **options):
    """The daemon on a stage in lockstep, with the events so far in `.of(*kinds)`."""
    stage, events, eyes = stage or Stage(lockstep=True, fps=10), [], FakeFaceModels()
    daemon = Daemon(home, stage.devices, load=lambda _: models(eyes), **options)
    daemon.subscribe(events.append)

    def of(*kinds):
        daemon.flush()
        return [event for event in events if event.kind in kinds]

    def moves():
        return [released for _, released in stage.devices.pins.history]

    with daemon:
        yield SimpleNamespace(
            stage=stage,
            daemon=daemon,
            pins=stage.devices.pins,
            eyes=eyes,
            of=of,
            moves=moves,
            visit=lambda who, prompts=3: stage.visit(daemon, who, prompts),
            until=lambda kind, count=1: stage.wait(60, lambda: len(of(kind)) >= count),
        )

"""Actors made from photos, and the demo's own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from doorward.enrolment import enrolling
from doorward.errors import InputError
from doorward.media.arrays import Floats, Grey
from doorward.media.photo import read_image
from doorward.media.sound import read_sound
from doorward.models.bundle import Bundle
from doorward.store.home import Home
from doorward.tools.staging import backdrops
from doorward.tools.staging.actor import Actor, DigitVoice, Setting, trim
from doorward.tools.staging.mouth import close_eyes, open_mouth
from doorward.tools.staging.stage import HEIGHT, WIDTH
from doorward.vision.detect import FaceFinder
from doorward.vision.face import Face

VOICES = Path(__file__).parent / "voices"
EYE_DISTANCE = 64
POSES = 5
WIDE_SIZE, WIDE_EYE_DISTANCE = (1920, 1080), 34
"""A doorbell's picture, and a face 1.5 m from its 100-degree lens."""


def actor(bundle: Bundle, photo: Grey, voice: DigitVoice | None, photos: Sequence[Grey] = ()) -> Actor:
    """`photo` stands at the door. `photos` are to enrol from; without them, its mirror image is."""
    finder = FaceFinder.of(bundle)

    def face_in(grey: Grey) -> Face:
        if not (faces := finder.find(grey)):
            raise InputError("no face was found in the photo of a staged visitor")
        return faces[0]

    face = face_in(photo)
    scale = EYE_DISTANCE / face.eye_distance
    scaled = cv2.resize(
        photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    x, y = np.round(np.array([WIDTH, HEIGHT]) / 2 - scale * np.asarray(face.centre))
    shift = np.array([[1, 0, x], [0, 1, y]], np.float32)
    scene = np.asarray(
        cv2.warpAffine(scaled, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE), np.uint8
    )
    face = face_in(scene)
    poses = [open_mouth(scene, face, step / (POSES - 1)) for step in range(POSES)]
    return Actor(
        poses, photos or [np.ascontiguousarray(photo[:, ::-1])], voice, blinking=close_eyes(scene, face)
    )


def before(backdrop: str, person: Actor, wide: bool = False, seed: int = 0) -> Actor:
    """One of `actor`'s people, cut out and stood before one of `backdrops.BACKDROPS`."""
    size, eye_distance = (WIDE_SIZE, WIDE_EYE_DISTANCE) if wide else ((WIDTH, HEIGHT), EYE_DISTANCE)

    def scaled(pose: Grey) -> Grey:
        scale = eye_distance / EYE_DISTANCE
        return np.asarray(cv2.resize(pose, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)

    poses = [scaled(pose) for pose in person.poses]
    down, across = np.indices(poses[0].shape, np.float32) / np.float32(eye_distance)
    down, across = down - down.mean(), across - across.mean()
    head = np.hypot(across / 1.3, (down + 0.3) / 1.9) < 1
    body = (np.hypot(across / 3.2, (down - 4) / 2.1) < 1) | ((np.abs(across) < 0.8) & (down > 0))
    outline = np.asarray(cv2.GaussianBlur((head | body).astype(np.float32), (0, 0), 1.5), np.float32)
    setting = Setting(backdrops.draw(backdrop, *size, eye_distance, seed), outline)
    blinking = None if person.blinking is None else scaled(person.blinking)
    return replace(person, poses=poses, blinking=blinking, setting=setting)


def okay() -> Floats:
    """A synthetic "okay", for a chatty visitor's `Manner.filler`."""
    return trim(read_sound(VOICES / "ljspeech" / "filler.ogg"))


def hopper(bundle: Bundle) -> Actor:
    """The US Navy's portrait that matplotlib installs, with a synthetic voice."""
    from matplotlib import get_data_path

    photo = read_image(Path(get_data_path()) / "sample_data" / "grace_hopper.jpg")
    return actor(bundle, photo, DigitVoice.read(VOICES / "ljspeech"))


def astronaut(bundle: Bundle) -> Actor:
    """NASA's portrait that scikit-image installs, with another synthetic voice."""
    try:
        from skimage.data import astronaut as load
    except ImportError as error:
        raise InputError("the demo needs scikit-image. In a clone, run: pip install '.[demo]'") from error

    photo = np.asarray(cv2.cvtColor(load(), cv2.COLOR_RGB2GRAY), np.uint8)
    return actor(bundle, photo, DigitVoice.read(VOICES / "john"))


def enrol(home: Home, name: str, person: Actor) -> None:
    voices = person.voice.enrolment() if person.voice else []
    enrolling.enrol(
        home, name, faces=list(person.photos), voices=voices, consent="staged: not a real person's enrolment"
    )

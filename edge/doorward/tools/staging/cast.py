"""Actors made from photos, and the demo's own."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from doorward.enrolment import enrolling
from doorward.errors import InputError
from doorward.media.arrays import Grey
from doorward.media.photo import read_image
from doorward.models.bundle import Bundle
from doorward.store.home import Home
from doorward.tools.staging.actor import Actor, DigitVoice
from doorward.tools.staging.mouth import close_eyes, open_mouth
from doorward.tools.staging.stage import HEIGHT, WIDTH
from doorward.vision.detect import FaceFinder
from doorward.vision.face import Face

VOICES = Path(__file__).parent / "voices"
EYE_DISTANCE = 64
POSES = 5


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

"""Simulated clips to try the motion check on: one photo that is moved about, and one that is made to talk."""

import cmath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey
from doorward.tools.staging.mouth import open_mouth
from doorward.vision import align
from doorward.vision.face import Face
from doorward_training.liveness import camera

Frame = tuple[Grey, Face, float]
Mouth = Callable[[Grey, Face, float], Grey]
SECONDS = 1.6
JITTER = 0.025
"""The landmarks' error in each frame, in eye distances."""


@dataclass(frozen=True)
class PhotoSway:
    """How far a picture swings each way. Lengths are in eye distances and angles in radians."""

    shift: float = 0.0
    roll: float = 0.0
    zoom: float = 0.0
    tilt: float = 0.0
    bend: float = 0.0
    screen: bool = False


HANDLINGS = {
    "frozen": PhotoSway(),
    "shifted": PhotoSway(shift=0.4),
    "rotated": PhotoSway(shift=0.1, roll=0.35),
    "zoomed": PhotoSway(shift=0.1, zoom=0.25),
    "tilted": PhotoSway(shift=0.1, tilt=0.6),
    "bent": PhotoSway(shift=0.1, tilt=0.2, bend=0.25),
    "on a screen": PhotoSway(shift=0.2, roll=0.1, zoom=0.1, tilt=0.3, screen=True),
}
HEAD = PhotoSway(shift=0.15, roll=0.08, zoom=0.03, tilt=0.15)


def _around_mouth(grey: Grey, face: Face) -> tuple[Floats, Floats]:
    """Each pixel's place across and below the middle of the mouth, in eye distances."""
    rows, columns = np.indices(grey.shape)
    local = (columns + 1j * rows - align.to_complex(face.landmarks[3:]).mean()) / face.pose.axis
    return local.real, local.imag


def warp_jaw(grey: Grey, face: Face, amount: float) -> Grey:
    """The lower lip and the chin drop by up to 8 mm, and the lips never part."""
    across, down = _around_mouth(grey, face)
    drop = (
        0.13 * amount * face.pose.axis * np.clip(down / 0.25 + 0.2, 0, 1) * np.exp(-np.square(across / 0.8))
    )
    rows, columns = np.indices(grey.shape)
    x, y = (columns + drop.imag).astype(np.float32), (rows - drop.real).astype(np.float32)
    return np.asarray(cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def draw_opening(grey: Grey, face: Face, amount: float) -> Grey:
    across, down = _around_mouth(grey, face)
    inside = np.hypot(across / 0.3, down / (0.09 * amount + 1e-6)) < 1
    return np.where(inside, grey // 4, grey)


def alternate(other: Grey, its_face: Face) -> Mouth:
    """A second photo of the person takes the first one's place half of the time."""

    def mouth(grey: Grey, face: Face, amount: float) -> Grey:
        if amount <= 0.5:
            return grey
        step = its_face.pose.axis / face.pose.axis
        return align.sample(other, step, its_face.pose.centre - step * face.pose.centre, max(grey.shape))

    return mouth


MOUTHS: dict[str, Mouth] = {
    "opened mouth": open_mouth,
    "half-opened mouth": lambda grey, face, amount: open_mouth(grey, face, amount / 2),
    "warped jaw": warp_jaw,
    "drawn opening": draw_opening,
}


def syllables(rng: np.random.Generator) -> Callable[[float], float]:
    """The mouth's opening over time, from 0 to 1, at two to four syllables a second."""
    pace, phase = rng.uniform(2, 4), rng.uniform(0, 2 * np.pi)
    return lambda time: float(1 + np.sin(2 * np.pi * pace * time + phase)) / 2


def film(
    grey: Grey,
    face: Face,
    handling: PhotoSway,
    fps: float,
    rng: np.random.Generator,
    mouth: Mouth | None = None,
    opening: Callable[[float], float] | None = None,
) -> Iterator[Frame]:
    """Frames with blur, changing exposure, noise and JPEG, and the face as a tracker would place it."""
    eyes = rng.uniform(28, 64)
    view = align.CropGeometry(round(3.6 * eyes), eyes, 1.2 * eyes)
    poses = [mouth(grey, face, step / 4) for step in range(5)] if mouth else [grey]
    poses = [align.crop(pose, face.landmarks, view).astype(np.float32) for pose in poses]
    step, origin = view.placement(face.pose)
    marks = (align.to_complex(face.landmarks) - origin) / step
    rows, columns = np.indices((view.size, view.size))
    places: Any = ((columns + 1j * rows - view.pose.centre) / eyes).astype(np.complex64)

    rhythm = syllables(rng)
    opening = opening or rhythm
    paces, phases = rng.uniform(0.3, 1.2, 11), rng.uniform(0, 2 * np.pi, 11)
    light, noise, quality = rng.uniform(0.5, 1.1), rng.uniform(1, 5), int(rng.integers(50, 95))
    period, angle, moire = rng.uniform(3, 16), rng.uniform(0, np.pi), rng.uniform(0.02, 0.1)
    for time in np.arange(0, SECONDS + 1e-6, 1 / fps).tolist():
        *swings, exposure, focus = np.sin(2 * np.pi * paces * time + phases).tolist()
        shown = align.to_points(view.pose.centre + eyes * _seen_at(places, handling, swings)).astype(
            np.float32
        )
        pose = poses[round(opening(time) * (len(poses) - 1))]
        picture: Any = cv2.remap(pose, shown, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if handling.screen:
            stripes = camera.wave(picture.shape, period * (1 + 0.1 * focus), angle + 0.2 * exposure, 9 * time)
            flicker = camera.wave(picture.shape, 2 * eyes, np.pi / 2, rng.uniform(0, 2 * np.pi))
            picture = picture * (1 + moire * stripes + 0.08 * flicker)
        picture = camera.blur(picture, 0.7 + 0.4 * focus) * (light * (1 + 0.2 * exposure))
        wanted = found = (marks - view.pose.centre) / eyes
        for _ in range(12):
            found = found - 0.7 * (_seen_at(found, handling, swings) - wanted)
        landmarks = align.to_points(view.pose.centre + eyes * found) + rng.normal(0, JITTER * eyes, (5, 2))
        yield camera.capture(picture, noise, quality, rng), Face(landmarks), time


def _seen_at(places: Floats, handling: PhotoSway, swings: list[float]) -> Floats:
    """Which point of the photo is seen at each place, from a camera six eye distances away."""
    x, y, roll, zoom, yaw, pitch, curl, fold, _ = swings
    places = (places - handling.shift * complex(x, y)) * cmath.exp(
        complex(handling.zoom * zoom, handling.roll * roll)
    )
    across, down = places.real, places.imag
    yaw, pitch = handling.tilt * yaw, handling.tilt * pitch
    depth = across * np.tan(yaw) + down * np.tan(pitch) + handling.bend * (curl * across**2 + fold * down**2)
    return (across / np.cos(yaw) + 1j * down / np.cos(pitch)) / np.maximum(1 - depth / 6, 0.3)

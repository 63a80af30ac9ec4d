import cv2
import numpy as np
import pytest
from skimage import color, data

from doorward.arrays import unit
from doorward.media import read_image
from doorward.vision import align, quality
from doorward.vision.detect import FaceFinder, central
from doorward.vision.encoder import FaceEncoder
from doorward_training.imaging import rotate

EYES = np.array([[203.5, 101], [246.5, 103.5]])


@pytest.fixture(scope="module")
def finder(bundle):
    return FaceFinder.of(bundle)


@pytest.fixture(scope="module")
def portrait():
    return (255 * color.rgb2gray(data.astronaut())).astype(np.uint8)


@pytest.mark.parametrize("zoom", [0.5, 1, 4])
def test_the_eyes_are_found_at_any_resolution(finder, portrait, zoom):
    (face,) = finder.find(cv2.resize(portrait, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    assert face.landmarks[:2] / zoom == pytest.approx(EYES, abs=3)


@pytest.mark.parametrize("name", ["brick", "coins", "text", "moon", "page"])
def test_scenery_has_no_face(finder, name):
    assert finder.find(getattr(data, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (480, 640)])
def test_a_blank_picture_has_no_face(finder, shape):
    assert finder.find(np.zeros(shape, np.uint8)) == []


def test_two_faces_come_largest_first(finder, portrait):
    head = portrait[:256, 100:356]
    both = np.hstack([head, cv2.resize(head[40:200, 45:205], (256, 256)), np.zeros((256, 128), np.uint8)])
    large, small = finder.find(both)
    assert large.centre[0] > 256 > small.centre[0]
    assert central([small, large], both.shape) is large


def test_a_face_is_followed_until_it_leaves(finder, portrait):
    (face,) = finder.find(portrait)
    moved = finder.follow(np.roll(portrait, 12, axis=1), face)
    assert moved.centre[0] - face.centre[0] == pytest.approx(12, abs=2)
    assert finder.follow(data.brick(), face) is None


def test_a_stored_portrait_embeds_like_its_photo(bundle, finder, portrait):
    encoder = FaceEncoder.of(bundle)
    (face,) = finder.find(portrait)
    stored = align.crop(portrait, face.landmarks, align.PORTRAIT)
    (again,) = finder.find(stored)
    assert unit(encoder.embed(portrait, face)) @ unit(encoder.embed(stored, again)) > 0.85


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda grey: grey // 30, "too dark"),
        (lambda grey: cv2.add(grey, 225), "too bright"),
        (lambda grey: cv2.GaussianBlur(grey, (0, 0), 8), "blurred"),
        (lambda grey: grey[:, :235], "cut off"),
    ],
)
def test_a_poor_face_gets_advice(finder, portrait, change, expected):
    (face,) = finder.find(portrait)
    assert quality.advice(portrait, face) is None
    assert expected in quality.advice(change(portrait), face)


def test_a_small_face_is_asked_closer(finder, portrait):
    small = cv2.resize(portrait, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    assert "come closer" in quality.advice(small, finder.find(small)[0])


def test_an_infrared_frame_is_judged_by_its_face(finder, portrait):
    frame = np.zeros((480, 640), np.uint8)
    frame[150:330, 240:400] = portrait[20:200, 145:305] // 2
    assert frame.mean() < 10
    assert quality.advice(frame, finder.find(frame)[0]) is None


@pytest.mark.parametrize("degrees", [0, -45, 45])
def test_real_faces_are_found_when_rolled(finder, samples, degrees):
    found = [len(finder.find(rotate(read_image(path), degrees))) for path in samples.glob("faces/*/*")]
    assert np.mean(np.array(found) == 1) >= 0.99

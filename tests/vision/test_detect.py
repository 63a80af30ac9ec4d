import cv2
import numpy as np
import pytest
from skimage import color, data

from doorward.door.wording import words
from doorward.media.arrays import unit
from doorward.media.photo import read_image
from doorward.vision import align, quality
from doorward.vision.advice import Advice
from doorward.vision.detect import FaceFinder, central
from doorward.vision.encoder import FaceEncoder
from doorward.vision.track import FaceTracker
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
    assert expected in words(quality.advice(change(portrait), face))


def test_a_small_face_is_asked_closer(finder, portrait):
    small = cv2.resize(portrait, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    assert quality.advice(small, finder.find(small)[0]) is Advice.TOO_FAR


def test_an_infrared_frame_is_judged_by_its_face(finder, portrait):
    frame = np.zeros((480, 640), np.uint8)
    frame[150:330, 240:400] = portrait[20:200, 145:305] // 2
    assert frame.mean() < 10
    assert quality.advice(frame, finder.find(frame)[0]) is None


@pytest.mark.parametrize("degrees", [0, -45, 45])
def test_real_faces_are_found_when_rolled(finder, samples, degrees):
    found = [len(finder.find(rotate(read_image(path), degrees))) for path in samples.glob("faces/*/*")]
    assert np.mean(np.array(found) == 1) >= 0.99


def wide(picture, left, top):
    frame = np.full((1080, 1920), 110, np.uint8)
    frame[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return frame


@pytest.mark.parametrize("seed", range(12))
def test_a_face_of_any_size_is_found_anywhere_in_a_wide_frame(finder, portrait, seed):
    rng = np.random.default_rng(seed)
    zoom = 0.55 * 1.15**seed
    head = cv2.resize(portrait[10:210, 135:315], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    top, left = rng.integers([1080 - head.shape[0], 1920 - head.shape[1]])
    (face,) = finder.find(wide(head, left, top))
    assert (face.landmarks[:2] - (left, top)) / zoom + (135, 10) == pytest.approx(EYES, abs=4)


def test_the_sample_from_a_doorbell_can_be_judged(finder, samples):
    grey = read_image(samples / "hard" / "001-in-1080p.jpg")
    (face,) = finder.find(grey)
    assert quality.advice(grey, face) is None


def test_only_a_large_picture_without_a_near_face_is_searched_in_tiles(bundle, portrait):
    detector, runs = bundle.network("detector"), []
    finder = FaceFinder(lambda scene: runs.append(1) or detector(scene), bundle.network("landmarks"))
    assert finder.find(np.zeros((480, 640), np.uint8)) == []
    assert len(finder.find(cv2.resize(portrait, None, fx=4, fy=4))) == 1
    assert len(runs) == 3  # the blank one is also searched in its shadows


def test_someone_who_steps_into_a_wide_view_is_tracked_at_once(finder, portrait):
    tracker, head = FaceTracker(finder), portrait[10:210, 135:315]
    for frame in range(30):
        assert tracker.see(wide(head[:0], 0, 0), frame / 15) == []
    (track,) = tracker.see(wide(head, 1500, 700), 2)
    assert track.face.landmarks[:2] == pytest.approx(EYES + np.array([1365, 690]), abs=4)


def test_a_wide_view_idles_on_as_few_searches_as_a_narrow_one(bundle):
    def searches(shape):
        detector, runs, frame = bundle.network("detector"), [], np.full(shape, 90, np.uint8)
        tracker = FaceTracker(FaceFinder(lambda scene: runs.append(1) or detector(scene), None))
        for tick in range(15 * 32):
            tracker.see(frame, tick / 15)
            if tick == 15:
                runs.clear()
        return len(runs)

    assert searches((1080, 1920)) == searches((480, 640)) == 10


@pytest.mark.parametrize("seed", range(4))
def test_a_face_at_dusk_or_against_the_light_is_found_and_judged(finder, portrait, seed):
    dusk = portrait * 0.12 + np.random.default_rng(seed).normal(4, 2.5, portrait.shape)
    backlit = np.full((480, 640), 240.0)
    backlit[150:, 260:370] = dusk[40:370, 170:280] + 12
    for picture in (dusk, backlit):
        grey = picture.clip(0).astype(np.uint8)
        (face,) = finder.find(grey)
        assert quality.advice(grey, face) is None

import cmath

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.vision import align
from doorward.vision.align import PORTRAIT, Pose

sizes, rolls = st.floats(30, 260), st.floats(-3, 3)


@given(sizes, rolls)
def test_a_pose_is_recovered_from_its_landmarks(size, roll):
    pose = Pose(300 + 200j, cmath.rect(size, roll))
    assert Pose.of(pose.landmarks) == pytest.approx(pose)
    assert align.placed(pose.landmarks, PORTRAIT) == pytest.approx(PORTRAIT.template)


@given(sizes, rolls)
def test_an_eye_lands_on_the_template_at_any_size_and_roll(size, roll):
    landmarks = Pose(400 + 380j, cmath.rect(size, roll)).landmarks
    across, down = (np.exp(-(((np.arange(800) - at) / (0.1 * size)) ** 2)) for at in landmarks[0])
    spot = cv2.moments(align.crop((255 * np.outer(down, across)).astype(np.uint8), landmarks, PORTRAIT))
    assert (spot["m10"] / spot["m00"], spot["m01"] / spot["m00"]) == pytest.approx(
        PORTRAIT.template[0], abs=0.15
    )


def test_fine_detail_is_averaged_and_not_aliased():
    stripes = np.tile(np.array([0, 255], np.uint8), (900, 450))
    assert np.ptp(align.crop(stripes, Pose(450 + 450j, 190).landmarks, PORTRAIT)) <= 2


@given(st.integers(1, 40), st.integers(1, 40), st.floats(-900, 900), st.floats(1, 900))
def test_a_crop_beyond_the_picture_repeats_its_edge(height, width, at, size):
    grey = np.full((height, width), 77, np.uint8)
    assert (align.crop(grey, Pose(complex(at, -at), size).landmarks, PORTRAIT) == 77).all()

import numpy as np
import pytest

from doorward.tools.staging.mouth import open_mouth
from doorward.vision.align import Pose
from doorward.vision.face import Face

PICTURE = np.random.default_rng(0).integers(100, 200, (240, 320), np.uint8)
FACE = Face(Pose(160 + 100j, 50).landmarks)


def test_a_shut_mouth_is_a_copy():
    result = open_mouth(PICTURE, FACE, 0)
    assert result is not PICTURE
    assert np.array_equal(result, PICTURE)


def test_the_opening_grows_and_the_upper_face_stays():
    pictures = [open_mouth(PICTURE, FACE, amount) for amount in (0.3, 0.6, 1)]
    dark = [np.count_nonzero(picture < 60) for picture in pictures]
    assert 0 < dark[0] < dark[1] < dark[2]
    nose = int(FACE.landmarks[2, 1])
    assert np.array_equal(pictures[-1][:nose], PICTURE[:nose])


@pytest.mark.parametrize("centre", [0j, 319 + 200j, 160 + 239j, -500 - 500j])
def test_a_face_may_reach_beyond_the_picture(centre):
    result = open_mouth(PICTURE, Face(Pose(centre, 40 + 20j).landmarks), 1)
    assert np.array_equal(result[:150, 150:], PICTURE[:150, 150:])

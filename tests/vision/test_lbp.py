import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage import data
from skimage.feature import local_binary_pattern

from doorward.vision import inputs
from doorward.vision.lbp import NEIGHBOURS, lbp

pictures = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12))
STRAIGHT = 0b01010101


def reference(grey):
    return local_binary_pattern(grey, 8, 1).astype(np.uint8)


def test_a_case_worked_by_hand():
    grey = np.array([[9, 1, 5], [4, 5, 6], [5, 0, 2]], np.uint8)
    assert lbp(grey)[1, 1] == 0b00101011


@given(pictures)
def test_straight_neighbours_are_scikit_images_inside_the_picture(grey):
    assert lbp(grey).shape == grey.shape
    assert not ((lbp(grey) ^ reference(grey))[1:-1, 1:-1] & STRAIGHT).any()


def test_diagonals_differ_exactly_where_interpolation_changes_the_sign():
    grey = data.camera()[100:228, 180:308]
    differing = (lbp(grey) ^ reference(grey))[1:-1, 1:-1]

    def rise(down, right):
        return np.roll(grey, (-down, -right), (0, 1))[1:-1, 1:-1].astype(float) - grey[1:-1, 1:-1]

    for bit in (1, 3, 5, 7):
        down, right = NEIGHBOURS[bit]
        interpolated = 0.5 * rise(down, right) + 0.20711 * (rise(down, 0) + rise(0, right))
        no_tie = np.abs(interpolated) > 0.01
        expected = (interpolated >= 0) != (rise(down, right) >= 0)
        assert np.array_equal((differing >> bit & 1)[no_tie], expected[no_tie])
        assert 0 < expected.mean() < 0.15


def test_the_edge_is_repeated_where_scikit_image_sees_black():
    flat = np.full((4, 4), 80, np.uint8)
    assert (lbp(flat) == 255).all()
    assert reference(flat)[0, 0] != 255


@given(pictures, st.integers(0, 1))
def test_a_rising_tone_curve_changes_nothing(grey, offset):
    assert np.array_equal(lbp(grey // 2), lbp(grey // 2 * 2 + offset))


@given(pictures)
def test_a_view_into_a_larger_picture_gives_the_same_codes(grey):
    assert np.array_equal(lbp(grey[::-1, ::2]), lbp(grey[::-1, ::2].copy()))


@given(pictures)
def test_the_planes_spell_the_code(grey):
    planes = inputs.lbp_planes(grey)
    assert np.array_equal((planes[..., :8] > 0) @ (1 << np.arange(8)), lbp(grey))
    assert np.abs(planes).max() <= inputs.MOST_DEVIATIONS

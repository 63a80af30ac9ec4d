"""The input of public face encoders: ArcFace's crop, in three channels."""

import numpy as np
from skimage.transform import estimate_transform

from doorward.vision import align
from doorward.vision.encoder import ARCFACE, FaceEncoder, view_of


def test_landmarks_land_where_arcfaces_own_fit_puts_them():
    """Within a pixel, and the half by which ArcFace's template lies off the crop's centre."""
    random, view = np.random.default_rng(0), view_of({"kind": "rgb", "size": 112})
    for _ in range(50):
        shape = align.to_complex(ARCFACE + random.normal(0, 2, (5, 2)))
        landmarks = align.to_points(shape * random.uniform(0.5, 4) * np.exp(1j * random.normal(0, 0.3)) + 99)
        wanted = estimate_transform("similarity", landmarks, ARCFACE)(landmarks)
        assert np.abs(align.placed(landmarks, view) - wanted).max() < 1.5


def test_grey_gives_three_channels_with_the_mean_and_scale_of_each():
    crop = np.array([[0, 255], [51, 102]], np.uint8)
    plain = FaceEncoder(np.asarray, {"kind": "rgb", "size": 2}).prepare(crop)
    np.testing.assert_allclose(plain, np.dstack([[[-1, 1], [-0.6, -0.2]]] * 3), atol=1e-6)
    spec = {"kind": "rgb", "size": 2, "mean": [0, 1, 2], "scale": [2], "channels_first": True}
    assert FaceEncoder(np.asarray, spec).prepare(crop)[:, 0, 1].tolist() == [510, 508, 506]

"""Small cases of the papers' equations, worked by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward_training.papers import cepstra, pca, surgery
from doorward_training.papers.posterior import Posterior, sum_rule

# Their mean is [[1, 1, 1], [1, 1, 1]], and they differ from it by ±[[1, 2, 0], [0, 1, 3]].
PAIR = np.array([[[2.0, 3, 1], [1, 2, 4]], [[0, -1, 1], [1, 0, -2]]])


def test_a_wide_image_shifts_its_rows_left():
    image = np.array([[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]])
    assert pca.diagonal(image).tolist() == [[1, 2, 3, 4], [6, 7, 8, 5], [11, 12, 9, 10]]


def test_a_tall_image_shifts_its_columns_up():
    assert pca.diagonal(np.array([[1, 2], [3, 4], [5, 6]])).tolist() == [[1, 4], [3, 6], [5, 2]]


def test_the_covariances():
    assert pca.covariance(PAIR).tolist() == [[1, 2, 0], [2, 5, 3], [0, 3, 9]]
    assert pca.alternative_covariance(PAIR).tolist() == [[5, 2], [2, 10]]
    # The diagonal images differ from their mean by ±[[1, 2, 0], [1, 3, 0]].
    assert pca.covariance(pca.diagonal(PAIR)).tolist() == [[2, 5, 0], [5, 13, 0], [0, 0, 0]]


def test_axes_come_from_the_diagonal_images_and_project_the_original():
    # The pair varies in its bottom left pixel, which the diagonal image moves to the right.
    images = np.array([[[0.0, 0], [1, 0]], [[0, 0], [-1, 0]]])
    face = np.array([[[1.0, 2], [3, 4]]])
    assert np.abs(pca.two_dimensional(images, 1)(face)).tolist() == [[1, 3]]
    assert np.abs(pca.diagonal_pca(images, 1)(face)).tolist() == [[2, 4]]
    assert np.abs(pca.combined(images, 1)(face)).tolist() == [[2]]


def test_the_combination_takes_equation_5_for_an_image_that_is_not_square():
    assert pca.combined(PAIR, 2)(PAIR).shape == (2, 4)


def test_eigenfaces_keep_the_distances_between_their_training_images():
    images = np.random.default_rng(0).normal(size=(5, 4, 4))
    features = pca.eigenfaces(images, 80)(images)
    assert np.linalg.norm(features[0] - features[3]) == pytest.approx(np.linalg.norm(images[0] - images[3]))


def test_the_nearest_neighbour_of_each_owner():
    stored = np.array([[3.0, 4], [6, 8], [0, 2]])
    assert pca.nearest(np.zeros((1, 2)), stored, np.array([0, 0, 1])).tolist() == [[5, 2]]


def test_equation_17():
    posterior = Posterior.fit(np.array([1.0, 3]), np.array([-1.0, 1]))  # N(2, 1) against N(0, 1)
    expected = [1 / (1 + math.e**2), 0.5, 1 / (1 + math.e**-2)]
    assert posterior(np.array([0.0, 1, 2])) == pytest.approx(expected)
    # At 2, N(2, 1) has the density c, and N(0, 2) has c/2 · exp(−1/2).
    assert Posterior((2, 1), (0, 2))(np.array(2.0)) == pytest.approx(1 / (1 + math.exp(-0.5) / 2))
    assert sum_rule(np.array(0.2), np.array(0.9)) == pytest.approx(0.55)


@given(st.floats(0.1, 5), st.floats(0.1, 5), st.floats(0.1, 5))
def test_a_better_score_is_never_less_likely_genuine(gap, genuine_width, impostor_width):
    chances = Posterior((gap, genuine_width), (0, impostor_width))(np.linspace(-50, 50, 200))
    assert np.all(np.diff(chances) >= -1e-9)


def test_mfcc_has_frames_of_256_every_100_and_ignores_loudness():
    samples = np.random.default_rng(0).normal(size=1256).astype(np.float32)
    assert cepstra.mfcc(samples).shape == (11, 19)
    assert cepstra.mfcc(samples) == pytest.approx(cepstra.mfcc(samples / 8), abs=1e-3)


def test_a_tone_falls_in_its_mel_filter():
    # 1 kHz is 1,000 mel, and 8 kHz is 2,840: the peaks are 135 mel apart, and the seventh is nearest.
    assert cepstra.mel(np.array(1000.0)) == pytest.approx(1000, abs=0.1)
    tone = np.sin(2 * np.pi * 1000 / 16000 * np.arange(1000))
    assert set(cepstra.log_mel(tone, 20, 256, 100).argmax(axis=1)) == {6}


def test_a_codebook_finds_the_centroids_and_measures_the_distortion():
    vectors = np.repeat([[0.0, 0], [0, 2], [10, 0], [10, 2]], 10, axis=0)
    book = cepstra.codebook(vectors, 2)
    assert sorted(book.tolist()) == [[0, 1], [10, 1]]
    assert cepstra.distortions(np.array([[3.0, 5], [10, 2]]), [book]).tolist() == [3]
    assert len(cepstra.codebook(vectors[::4], 16)) == 1


MARKS = np.array([[38.0, 50], [90, 50], [64, 78], [44, 102], [84, 102]])


@pytest.mark.parametrize(
    ("kind", "changes", "spares"),
    [("nose", (52, 80), (38, 46)), ("eyelids", (38, 44), (64, 102)), ("jaw", (22, 116), (64, 30))],
)
def test_a_local_change_is_local(kind, changes, spares):
    grey = np.random.default_rng(0).integers(256, size=(128, 128), dtype=np.uint8)
    moved = np.abs(surgery.change(grey, MARKS, kind).astype(int) - grey)
    there, elsewhere = (moved[y - 3 : y + 3, x - 3 : x + 3].mean() for x, y in (changes, spares))
    assert there > 30
    assert elsewhere < 1


@pytest.mark.parametrize("kind", surgery.GLOBAL)
def test_a_global_change_smooths_the_skin(kind):
    grey = np.random.default_rng(0).normal(128, 8, (128, 128)).astype(np.uint8)
    assert surgery.change(grey, MARKS, kind).std() < grey.std() / 2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.errors import InputError
from doorward.identity import metrics

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=30)


@given(scores, scores)
def test_eer_is_the_best_of_all_thresholds(genuine, impostor):
    worse = [
        max(np.mean([g <= t for g in genuine]), np.mean([i > t for i in impostor]))
        for t in genuine + impostor
    ]
    assert metrics.eer(genuine, impostor) == pytest.approx(min(worse))


@given(scores, st.floats(0, 0.99))
def test_threshold_is_the_lowest_that_keeps_the_rate(impostor, rate):
    threshold, impostor = metrics.threshold_at(impostor, rate), np.array(impostor)
    assert np.mean(impostor > threshold) <= rate + 1e-9
    assert np.mean(impostor >= threshold) > rate


def test_a_weight_counts_like_a_repeated_trial():
    weighted = metrics.Curve([1, 4], [0, 2, 5]).eer(np.array([1, 3]), np.array([4, 1, 1]))
    assert weighted == metrics.eer([1, 4, 4, 4], [0, 0, 0, 0, 2, 5]) == 0.25


def test_pair_scores_split_by_person():
    genuine, impostor = metrics.pair_scores(np.array([[1.0, 0], [0.6, 0.8], [0, 1]]), ["a", "a", "b"])
    assert genuine.tolist() == [0.6]
    assert impostor.tolist() == [0, 0.8]


def test_bootstrap_draws_people_not_samples():
    people = np.repeat(np.arange(10), 100)
    errors = (people == 0).astype(float)
    low, high = metrics.interval(metrics.bootstrap(people, lambda w: np.average(errors, weights=w)))
    assert low == 0
    assert high >= 0.3


def test_rates_need_both_kinds_of_trial():
    with pytest.raises(InputError, match="both genuine and impostor"):
        metrics.eer([1.0], [])

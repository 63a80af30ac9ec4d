"""Calibration for conditions, on made-up embeddings, checked at doors that it has not seen."""

import numpy as np
import pytest

from doorward.identity.conditions import split_conditions
from doorward.media.arrays import unit
from doorward_converters import voice_scoring
from doorward_training.heldout import DoorVectors

SIZE, PEOPLE = 64, 12
ECHO = unit(np.ones(SIZE, np.float32))


def door(rng, enrolment_echo, reply_echo):
    """An echo pulls every voice the same way, and the encoder reports how much there is."""
    voices = unit(rng.normal(size=(PEOPLE, SIZE)).astype(np.float32))

    def heard(echo):
        vectors = unit(voices + 0.1 * rng.normal(size=voices.shape) + 0.8 * echo * ECHO)
        return unit(np.column_stack([vectors, np.tile([0.2 * echo, 0.2], (PEOPLE, 1))]).astype(np.float32))

    enrolments = list(np.stack([heard(enrolment_echo) for _ in range(4)], axis=1))
    return DoorVectors(enrolments, {2.0: heard(reply_echo)}, np.arange(PEOPLE), enrolment_echo == reply_echo)


@pytest.fixture(scope="module")
def calibration():
    rng = np.random.default_rng(0)
    doors = [door(rng, echo, rng.choice([echo, rng.random()])) for echo in rng.random(150)]
    return voice_scoring.fit(doors, None, conditions=1)[0]


@pytest.mark.parametrize("enrolment_echo", [0, 0.5, 1])
@pytest.mark.parametrize("reply_echo", [0, 0.5, 1])
def test_no_choice_of_echo_helps_a_stranger_or_shuts_residents_out(calibration, enrolment_echo, reply_echo):
    rng, scale, passed = np.random.default_rng(1), calibration.at(2.0), []
    for each in (door(rng, enrolment_echo, reply_echo) for _ in range(40)):
        templates, enrolments = split_conditions(np.sum(each.enrolments, axis=1), 1)
        probes, replies = split_conditions(each.replies[2.0], 1)
        scores = probes @ templates.T - calibration.shift.between(replies, enrolments)
        passed.append(scores * scale.slope + scale.offset > scale.floor)
    own, shares = np.eye(PEOPLE, dtype=bool), np.mean(passed, axis=0)
    assert shares[~own].mean() < 1.5 * voice_scoring.FLOOR_RATE
    assert shares[own].mean() > 0.95


def test_conditions_of_pooled_vectors_are_their_weighted_mean():
    rows = np.array([[3, 4, 0.2, 0.2], [3, 4, 0, 0.2]], np.float32) * [[3], [1]]
    vectors, conditions = split_conditions(rows.sum(axis=0, keepdims=True), 1)
    np.testing.assert_allclose(vectors, [[0.6, 0.8]], atol=1e-6)
    np.testing.assert_allclose(conditions, [[0.75]], atol=1e-6)

"""Calibration on made-up embeddings, checked on people whom it has not seen."""

from dataclasses import asdict

import numpy as np
import pytest

from doorward.errors import CheckFailed, InputError
from doorward.identity.cohort import Cohort, snorm_vectors
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.media.arrays import unit
from doorward_converters import scoring, trials
from doorward_converters.validate import validate
from doorward_training.heldout import HeldOut
from support.calibrated import crowd, toy_bundle


def labelled(people, samples):
    names = [str(person) for person in range(people) for _ in range(samples)]
    return HeldOut([], names, ["one"] * len(names), [""] * len(names), measure=None)


@pytest.fixture(scope="module")
def calibration():
    vectors = crowd(np.random.default_rng(0), 120, 6, noise=1).reshape(-1, 64)
    return scoring.fit(labelled(120, 6), vectors, None)[0]


def test_the_stated_rates_hold_for_other_people(calibration):
    bundle, random = toy_bundle(), np.random.default_rng(1)
    for kind in ("face", "voice"):
        bundle.spec(kind).calibration.update(asdict(calibration))
    faces, voices = crowd(random, 400, 6, noise=1), crowd(random, 400, 6, noise=1)
    matcher = Matcher(bundle, [Template(str(n), faces[n, :5], voices[n, :5]) for n in range(100)])
    admitted = [matcher.decide(faces[n, 5], voices[n, 5], 3).identity == str(n) for n in range(100)]
    assert np.mean(admitted) > 0.9

    face = np.array([matcher.face.ratios(vector) for vector in faces[100:, 5]]).ravel()
    voice = np.array([matcher.voice.ratios(vector) for vector in voices[100:, 5]]).ravel()
    assert np.mean(face > matcher.face.floor()) == pytest.approx(scoring.FLOOR_RATE, rel=0.4)
    sums = np.add.outer(face[face > matcher.face.floor()], voice[voice > matcher.voice.floor()])
    assert 0 < np.count_nonzero(sums > matcher.threshold) / len(face) ** 2 < matcher.rate / 2


def test_being_unlike_the_whole_cohort_does_not_raise_a_score():
    random = np.random.default_rng(0)

    def pairs(outside):
        """At a cosine of 0.4, with that much of each vector in directions that the cohort lacks."""
        a, b = unit(random.normal(size=(2, 200, 64)) * np.repeat([1, outside], 32))
        return a, 0.4 * a + np.sqrt(1 - 0.4**2) * unit(b - a * (a * b).sum(axis=1, keepdims=True))

    def score(outside, cohort):
        a, b = pairs(outside)
        return snorm_vectors(a, cohort).scores(snorm_vectors(b, cohort)).diagonal().mean()

    members = pairs(0)[0]
    plain, bounded = Cohort(members, 20), scoring.bounded(members, 20)
    assert score(3, plain) > score(0, plain) + 5
    assert score(3, bounded) < score(0, bounded) + 0.3


def test_impostors_share_a_corpus_and_genuine_trials_cross_sessions():
    people = np.repeat(np.arange(24), 6).astype(str)
    corpora, sessions = np.repeat(["a", "b"], 72), np.tile(["x", "x", "x", "y", "y", "z"], 24)
    drawn = trials.draw(people, corpora, sessions, enrolled=2)
    assert (corpora[drawn.probe] == corpora[drawn.claimed]).all()
    assert ((people[drawn.probe] == people[drawn.claimed]) == drawn.genuine).all()
    for template, probe in zip(drawn.template[drawn.genuine], drawn.probe[drawn.genuine], strict=True):
        assert sessions[probe] not in sessions[drawn.enrolments[template]]


def test_too_few_people_are_refused():
    with pytest.raises(InputError, match=r"needs 20 people .* has 5"):
        scoring.fit(labelled(5, 4), np.eye(20), None)


def test_a_model_that_tells_nobody_apart_is_refused():
    backwards = scoring.Scored(np.array([0.1, 0.2, 0.3, 0.4]), np.array([1, 1, 0, 0], bool), np.ones(4))
    with pytest.raises(CheckFailed, match="does not tell"):
        scoring.fit_scores({0.0: [backwards]})


@pytest.mark.parametrize(("more_errors", "refused"), [(0, False), (3, False), (40, True)])
def test_the_gate_refuses_a_rise_of_more_than_a_tenth(more_errors, refused):
    before = np.zeros(1000)
    before[::20] = 1
    after = before.copy()
    after[7 : 20 * more_errors : 20] = 1
    assert bool(validate(labelled(100, 10), before, after).faults()) == refused


def test_the_gate_refuses_errors_that_are_not_numbers():
    assert validate(labelled(10, 1), np.zeros(10), np.full(10, np.nan)).faults()

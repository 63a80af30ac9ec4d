import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.errors import BundleError, InputError
from doorward.identity.calibration import Calibration, ScoreScale
from doorward.identity.cohort import Cohort, snorm_vectors
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.reasons import Reason
from doorward.media.arrays import unit
from support.calibrated import near, toy_bundle

AXES = np.eye(64, dtype=np.float32)
ADA, BEN = Template("Ada", AXES[[0]], AXES[[1]]), Template("Ben", AXES[[2]], AXES[[3]])


def towards(axis, cosine):
    return cosine * AXES[axis] + np.sqrt(1 - cosine**2) * AXES[63]


@pytest.fixture(scope="module")
def matcher():
    return Matcher(toy_bundle(), [ADA, BEN])


def test_a_resident_is_named_with_the_scores_behind_it(matcher):
    match = matcher.decide(towards(0, 0.9), towards(1, 0.7), 2.0)
    assert (match.identity, match.reason, match.wants_more_voice) == ("Ada", Reason.MATCH, False)
    assert (match.face_score, match.voice_score, match.fused_score) == pytest.approx((10, 6, 16), abs=1e-4)
    assert match.fused_threshold >= match.face_threshold + match.voice_threshold


@pytest.mark.parametrize(
    ("face", "voice", "seconds", "reason", "more"),
    [
        (AXES[9], AXES[9], 2, Reason.FACE, False),
        (AXES[0], towards(1, 0.49), 2, Reason.VOICE, True),
        (towards(0, 0.49), AXES[1], 2, Reason.FACE, False),
        (AXES[0], AXES[3], 2, Reason.VOICE, False),
        (AXES[0], 0.6 * AXES[1] + 0.8 * AXES[3], 2, Reason.DISAGREE, True),
        (AXES[0] + AXES[2], AXES[1], 2, Reason.DISAGREE, True),
        (towards(0, 0.51), towards(1, 0.51), 2, Reason.WEAK, True),
        (AXES[0], AXES[1], 0.2, Reason.SHORT, True),
        (AXES[0], AXES[1], float("nan"), Reason.SHORT, True),
        (AXES[0] * np.nan, AXES[1], 2, Reason.FACE, False),
        (AXES[0], AXES[1] * np.nan, 2, Reason.VOICE, False),
        (AXES[0], AXES[1] * 0, 2, Reason.VOICE, False),
    ],
)
def test_each_rule_denies_on_its_own(matcher, face, voice, seconds, reason, more):
    match = matcher.decide(face, voice, seconds)
    assert (match.identity, match.reason, match.wants_more_voice) == (None, reason, more)


@given(st.floats(-1, 1), st.floats(-1, 0.499), st.booleans(), st.integers(0, 99))
def test_no_trait_carries_the_other_past_its_floor(strong, weak, swap, seed):
    random, (face, voice) = np.random.default_rng(seed), (weak, strong) if swap else (strong, weak)
    lax = Matcher(toy_bundle(), [ADA], false_accept_rate=0.9, gallery_false_accept_rate=0.9)
    assert lax.decide(near(AXES[0], face, random), near(AXES[1], voice, random), 3).identity is None


def test_the_threshold_tightens_once_the_gallery_rate_is_the_stricter():
    thresholds = [Matcher(toy_bundle(), [ADA] * people).threshold for people in (1, 10, 100, 1000)]
    assert thresholds[0] == thresholds[1] < thresholds[2] < thresholds[3]


def test_only_a_residents_face_is_claimed(matcher):
    assert matcher.claim(towards(2, 0.6) * 30) == "Ben"
    assert matcher.claim(towards(2, 0.4) * 30) is None


def test_an_empty_gallery_admits_nobody():
    empty = Matcher(toy_bundle(), [])
    assert empty.claim(AXES[0]) is None
    assert empty.decide(AXES[0], AXES[1], 3).reason is Reason.NOBODY
    assert empty.same_faces(AXES[0], [towards(0, 0.5)]) == [True]
    assert not empty.same_voice(AXES[0], towards(0, 0.3))


def test_scores_in_a_batch_are_those_of_each_pair(matcher):
    a, b = np.random.default_rng(0).normal(size=(2, 5, 3, 64))
    singly = [matcher.face.between(*pair) for pair in zip(a, b, strict=True)]
    assert matcher.face.pairs(a, b, [0] * 5) == pytest.approx(singly, abs=1e-4)
    singly = [matcher.face.between(a[0], other) for other in b]
    assert matcher.face.against(a[0], b) == pytest.approx(singly, abs=1e-4)


def test_vectors_of_another_bundle_are_refused(matcher):
    with pytest.raises(BundleError, match="32 values is not from this bundle"):
        matcher.claim(np.ones(32))


@pytest.mark.parametrize("rate", [0, 1, -1, float("nan")])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(InputError, match="between 0 and 1"):
        Matcher(toy_bundle(), [ADA], gallery_false_accept_rate=rate)


@pytest.mark.parametrize("damage", [{"tail": []}, {"tail": [float("nan")]}, {"scales": 3}, {"floor_rate": 0}])
def test_a_damaged_calibration_is_refused(damage):
    bundle = toy_bundle()
    bundle.spec("voice").calibration.update(damage)
    with pytest.raises(BundleError, match="calibration"):
        Matcher(bundle, [ADA])


def test_the_scale_follows_the_length_of_speech():
    short, long = ScoreScale(1, 10, -4, 3), ScoreScale(3, 20, -8, 1)
    calibration = Calibration([short, long], 0.01, [3])
    assert [calibration.at(seconds) for seconds in (0.6, 2, 60)] == [short, ScoreScale(2, 15, -6, 2), long]


def test_a_cohort_cancels_what_a_microphone_adds_to_everyone():
    random = np.random.default_rng(0)

    def voices(count, microphone):
        return unit(random.normal(size=(count, 64)) + microphone * AXES[0])

    cohort = np.concatenate([voices(300, 0), voices(300, 8)])

    def strangers(microphone, top):
        norm = Cohort(cohort, top) if top else None
        return snorm_vectors(voices(50, microphone), norm).scores(snorm_vectors(voices(50, microphone), norm))

    assert np.mean(strangers(8, 0) > np.quantile(strangers(0, 0), 0.99)) > 0.9
    assert np.mean(strangers(8, 150) > np.quantile(strangers(0, 150), 0.99)) < 0.03

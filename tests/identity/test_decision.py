"""The one rule, on the toy bundle, whose scores follow from the angle between vectors."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from doorward.door import reports
from doorward.door.wording import WORDS
from doorward.identity.decision import decide
from doorward.identity.evidence import Evidence, LivenessEvidence, View, VoiceSample
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice, NotLive
from support.calibrated import toy_bundle

ANNA, BEN, STRANGER, OTHER = np.eye(64, dtype=np.float32)[:4]
LIVE, PRINTED = LivenessEvidence(True), LivenessEvidence(False, not_live=NotLive.PRINT)


def spoken(vector, advice=None):
    return VoiceSample(2 * vector, 2.0, advice)


def like_anna(cosine, rest=STRANGER):
    return np.float32(cosine * ANNA + np.sqrt(1 - cosine**2) * rest)


GOOD = Evidence([View(ANNA)] * 4, spoken(ANNA), True, LIVE, claim="Anna")
CARD = Evidence([View(ANNA)] * 4, liveness=LIVE, credential=True, claim="Anna")


@pytest.fixture
def matcher():
    return Matcher(toy_bundle(), [Template("Anna", ANNA, ANNA), Template("Ben", BEN, BEN)])


def test_only_these_combinations_grant(matcher):
    faces = {"Anna": [View(ANNA)], "Ben": [View(BEN)], "stranger": [View(STRANGER)], None: []}
    voices = {"Anna": spoken(ANNA), "Ben": spoken(BEN), None: None}
    answers = True, False, np.False_, None
    for case in itertools.product(faces, voices, answers, answers, answers, (None, Reason.SUSPENDED)):
        face, voice, digits, live, credential, barred = case
        evidence = Evidence(faces[face], voices[voice], digits, LivenessEvidence(live), credential, "Anna")
        second = (voice, digits) == ("Anna", True) if credential is None else credential
        expected = (face, second, live, barred) == ("Anna", True, True, None)
        assert decide(evidence, matcher, {"Anna": barred}.get).granted == expected, case


@pytest.mark.parametrize(
    ("base", "change", "reason"),
    [
        (GOOD, {}, Reason.GRANTED),
        (GOOD, {"voice": None}, Reason.NO_REPLY),
        (GOOD, {"voice": spoken(ANNA, SpeechAdvice.CLIPPED)}, Reason.POOR_SAMPLE),
        (GOOD, {"views": [View(ANNA, Advice.BLURRED)]}, Reason.POOR_SAMPLE),
        (GOOD, {"views": [View(ANNA), View(ANNA), View(STRANGER, Advice.BLURRED)]}, Reason.GRANTED),
        (GOOD, {"views": [View(ANNA)] * 6 + [View(STRANGER)]}, Reason.TWO_PEOPLE),
        (GOOD, {"views": [View(ANNA)] * 9 + [View(STRANGER, Advice.BLURRED)] * 2}, Reason.TWO_PEOPLE),
        (GOOD, {"earlier": STRANGER[None]}, Reason.TWO_PEOPLE),
        (GOOD, {"claim": "Ben"}, Reason.OTHER_RESIDENT),
        (GOOD, {"seen_throughout": False}, Reason.PARTLY_SEEN),
        (CARD, {}, Reason.GRANTED_BY_CREDENTIAL),
        (CARD, {"claim": "Ben"}, Reason.WRONG_CREDENTIAL),
        (CARD, {"claim": None}, Reason.WRONG_CREDENTIAL),
        (CARD, {"views": [View(like_anna(0.51))]}, Reason.WEAK_FACE),
        (CARD, {"views": [View(ANNA + BEN)]}, Reason.WEAK_FACE),
        (CARD, {"liveness": PRINTED}, Reason.NOT_LIVE),
    ],
)
def test_each_refusal_has_its_reason(matcher, base, change, reason):
    assert decide(replace(base, **change), matcher).reason is reason


def test_two_weak_replies_pass_together(matcher):
    first, second = (replace(GOOD, voice=spoken(like_anna(0.45, rest))) for rest in (STRANGER, OTHER))
    assert not decide(first, matcher).granted and not decide(second, matcher).granted
    assert decide(replace(second, previous=[first]), matcher).granted
    assert decide(replace(second, previous=[replace(first, liveness=PRINTED)]), matcher).granted


def test_a_recording_or_a_print_lends_nothing_to_a_later_reply(matcher):
    recording, impostor = replace(GOOD, digits=False), replace(GOOD, voice=spoken(STRANGER))
    assert decide(replace(impostor, previous=[recording] * 2), matcher).reason is Reason.VOICE
    printed, unmasked = replace(GOOD, liveness=PRINTED), replace(GOOD, views=[View(STRANGER)])
    assert decide(replace(unmasked, previous=[printed] * 2), matcher).reason is Reason.FACE
    assert decide(replace(recording, previous=[GOOD]), matcher).reason is Reason.WRONG_DIGITS


def test_details_are_strict_json(matcher):
    evidence = replace(
        GOOD, views=[View(ANNA * np.nan)], liveness=LivenessEvidence(True, np.float32(1.23456))
    )
    details = reports.decided(decide(evidence, matcher), "Anna").as_dict()["details"]
    details = json.loads(json.dumps(details, allow_nan=False))
    assert (details["texture"], details["why"], "face_score" in details) == (1.235, "unknown_face", False)


def test_every_member_has_words_of_its_own():
    members = [*Reason, *Advice, *SpeechAdvice, *NotLive]
    assert len({member.value for member in members}) == len(members)
    assert set(members) == set(WORDS)

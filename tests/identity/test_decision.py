import itertools
import json
import math

from doorward.identity.decision import judge
from doorward.identity.matcher import Match, Reason

KNOWN, UNKNOWN = Match("Anna", "Anna", Reason.MATCH), Match(None, "Anna", Reason.VOICE)


def test_only_one_combination_grants():
    cases = itertools.product(
        (KNOWN, UNKNOWN), (True, False, None), (True, False, None), (None, "suspended", "")
    )
    assert [case for case in cases if judge(*case).granted] == [(KNOWN, True, True, None)]


def test_details_are_strict_json():
    details = judge(
        Match(None, "Anna", Reason.FACE, face_score=math.nan, voice_score=1.23456), True, True
    ).details
    assert json.loads(json.dumps(details, allow_nan=False))["voice_score"] == 1.235

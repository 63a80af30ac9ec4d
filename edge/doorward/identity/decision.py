"""The one rule that grants: the same for the door and for `doorward check`."""

import math
from dataclasses import dataclass
from typing import Any

from doorward.identity.matcher import Match


@dataclass(frozen=True)
class Judgement:
    granted: bool
    reason: str
    details: dict[str, Any]


def figures(**values: float) -> dict[str, float]:
    """Rounded for the log, without those that JSON can't hold."""
    return {key: round(float(value), 3) for key, value in values.items() if math.isfinite(value)}


def judge(match: Match, digits: bool | None, live: bool | None, barred: str | None = None) -> Judgement:
    """None for `digits` or `live` means that the input can't show it. `barred` is the policy's refusal."""
    refusals = (
        (digits is False, "the reply was not the digits asked for"),
        (match.identity is None, str(match.reason)),
        (barred is not None, str(barred)),
        (live is False, "the face does not look live"),
        (digits is None, "face and voice match, but no digits were checked"),
        (live is None, "face and voice match, but only a video can show a live face"),
    )
    refusal = next((reason for applies, reason in refusals if applies), None)
    keys = (f"{trait}_{part}" for trait in ("face", "voice", "fused") for part in ("score", "threshold"))
    scores = figures(**{key: getattr(match, key) for key in keys}) if match.candidate else {}
    reason = refusal or "face, voice, digits and liveness all pass"
    return Judgement(refusal is None, reason, scores | {"digits": digits, "live": live})

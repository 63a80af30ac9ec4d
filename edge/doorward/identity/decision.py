"""The one rule that grants: the same for the door, `check`, `evaluate` and `bench`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from doorward.identity import calibration, same_person
from doorward.identity.evidence import Evidence
from doorward.identity.matcher import Match, Matcher, Scores
from doorward.identity.reasons import Reason
from doorward.media.arrays import Floats

CREDENTIAL_FACE_RATE = 1e-3
"""The share of strangers whose face may pass beside a stolen PIN or card. The face's floor is laxer."""

Barred = Callable[[str], Reason | None]
"""Gives the reason for which a resident's rules keep them out now, if they do."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """`faces` and `voices` are the rows that were matched. `match` is None if there was nothing to match."""

    reason: Reason
    evidence: Evidence
    match: Match | None = None
    scores: Scores | None = None
    faces: Floats | None = None
    voices: Floats | None = None

    @property
    def granted(self) -> bool:
        return self.reason in (Reason.GRANTED, Reason.GRANTED_BY_CREDENTIAL)

    @property
    def recognised(self) -> bool:
        """Whether every check passed that the input could show. It opens nothing."""
        return self.granted or self.reason in (Reason.DIGITS_UNCHECKED, Reason.LIVENESS_UNCHECKED)

    @property
    def nearly(self) -> bool:
        """Whether all was well but the certainty of the match, which more speech may bring."""
        match, evidence = self.match, self.evidence
        return bool(
            match and match.wants_more_voice and self.reason is match.reason and evidence.liveness.live
        )

    @property
    def another_voice(self) -> bool:
        """Whether someone else clearly spoke, so that pooling this reply would only spoil the next."""
        return bool(self.match and self.match.reason is Reason.VOICE and not self.match.wants_more_voice)

    @property
    def identity(self) -> str | None:
        """The name that matching gives, whatever else failed."""
        return self.match.identity if self.match else None


def decide(evidence: Evidence, matcher: Matcher, barred: Barred = lambda _: None) -> Verdict:
    """Pure: it reads no clock, changes nothing, and gives the first reason to refuse, or else grants."""
    if evidence.credential is None and evidence.voice is None:
        return Verdict(Reason.NO_REPLY, evidence)
    if not evidence.views:
        return Verdict(Reason.POOR_SAMPLE, evidence)
    if evidence.credential is None:
        faces, voices, seconds = _pooled(evidence)
        scores = matcher.scores(faces, voices, seconds)
        match, grant = matcher.judge(scores), Reason.GRANTED
    else:
        faces, voices, scores = np.stack([view.vector for view in evidence.views]), None, None
        match, grant = _match_face_alone(matcher, faces), Reason.GRANTED_BY_CREDENTIAL
    reason = next(_refusals(evidence, match, matcher, barred), grant)
    return Verdict(reason, evidence, match, scores, faces, voices)


def _refusals(evidence: Evidence, match: Match, matcher: Matcher, barred: Barred) -> Iterator[Reason]:
    spoken = evidence.credential is None
    if evidence.advice:
        yield Reason.POOR_SAMPLE
    if spoken and evidence.digits is not None and not evidence.digits:
        yield Reason.WRONG_DIGITS
    if not spoken and not (evidence.credential and evidence.claim):
        yield Reason.WRONG_CREDENTIAL
    if match.identity is None:
        yield match.reason
        return
    if evidence.claim not in (None, match.identity):
        yield Reason.OTHER_RESIDENT if spoken else Reason.WRONG_CREDENTIAL
    if (refusal := barred(match.identity)) is not None:
        yield refusal
    if not evidence.seen_throughout:
        yield Reason.PARTLY_SEEN
    if not _one_person(evidence, matcher):
        yield Reason.TWO_PEOPLE
    if evidence.liveness.live is not None and not evidence.liveness.live:
        yield Reason.NOT_LIVE
    if spoken and evidence.digits is None:
        yield Reason.DIGITS_UNCHECKED
    if evidence.liveness.live is None:
        yield Reason.LIVENESS_UNCHECKED


def _pooled(evidence: Evidence) -> tuple[Floats, Floats, float]:
    """The faces, voices and seconds of speech of this reply, and of what is safe to take from earlier ones.

    A reply with wrong digits may be a recording, which must not lend its voice to someone who then says the
    right ones. Likewise, a face that was not live must not lend its views.
    """
    fresh = [each for each in evidence.previous if each.digits and each.claim == evidence.claim]
    live = [each for each in fresh if each.liveness.live and not each.advice]
    voices = [each.voice for each in fresh if each.voice and not each.voice.advice]
    voices += [evidence.voice] if evidence.voice else []
    return (
        np.array([view.vector for each in (*live, evidence) for view in each.views]),
        np.array([voice.vector for voice in voices]),
        sum(voice.seconds for voice in voices),
    )


def _match_face_alone(matcher: Matcher, faces: Floats) -> Match:
    if not matcher.names:
        return Match(None, None, Reason.NOBODY)
    ratios, floor = matcher.face.ratios(faces), matcher.face.floor()
    least = max(floor, calibration.threshold(CREDENTIAL_FACE_RATE, matcher.face.calibration))
    name, best = matcher.names[int(ratios.argmax())], float(ratios.max())
    certain = best > least and np.count_nonzero(ratios >= best) == 1
    reason = Reason.MATCH if certain else Reason.WEAK_FACE if best > floor else Reason.FACE
    return Match(name if certain else None, name, reason, face_score=best, face_threshold=least)


def _one_person(evidence: Evidence, matcher: Matcher) -> bool:
    """The views must go on from the first ones, and the good ones must not split into two people."""
    views = [view.vector for view in evidence.views]
    first, later = (views[0], views[1:]) if evidence.earlier is None else (evidence.earlier, views)
    if later and not same_person.FaceContinuity(matcher, first).still(*later):
        return False
    good = [view.vector for view in evidence.views if not view.advice]
    return len(good) < 2 or not same_person.strangers(matcher.face, np.stack(good))

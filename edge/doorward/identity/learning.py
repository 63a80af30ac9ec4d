"""Template adaptation: which visits the door learns from, and how much they may count.

A visit is always judged against the enrolments alone. What was learned never vouches for the next visit, so a
template can't be walked towards someone in small steps.

The margins are natural log-likelihood ratios over the bundle's own floors and threshold, so they hold for any
calibrated bundle.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from doorward.identity.gallery import Template, pool
from doorward.identity.matcher import LEAST_SPEECH_SECONDS, Matcher
from doorward.media.arrays import Floats

TRAIT_MARGIN = math.log(10)
"""In a clear visit, each trait is this far over its floor and over every other resident."""
FUSED_MARGIN = math.log(100)
"""In a clear visit, both traits together are this far over the threshold."""
CONFIRMED_SHORTFALL = math.log(100)
"""A confirmed visit teaches no trait that is further than this under its floor."""
VISITS_KEPT = 4
"""Each resident keeps so many visits of each kind: clear, confirmed, and by PIN or card."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """One visit's vectors. The face has length 1, and the voice is as long as its seconds of speech."""

    face: Floats | None
    voice: Floats | None


def clear_lesson(enrolled: Matcher, name: str, faces: Floats, voices: Floats) -> Lesson | None:
    """What a granted visit teaches, if it passed by a clear margin. `enrolled` holds nothing learned."""
    match = enrolled.decide(faces, voices, seconds := _seconds(voices))
    if match.identity != name:
        return None
    index = enrolled.names.index(name)
    scores = enrolled.scores(faces, voices, seconds)
    clear = (
        match.face_score > max(match.face_threshold, _rival(scores.face, index)) + TRAIT_MARGIN
        and match.voice_score > max(match.voice_threshold, _rival(scores.voice, index)) + TRAIT_MARGIN
        and match.fused_score > match.fused_threshold + FUSED_MARGIN
    )
    return Lesson(pool(faces), pool(voices) * np.float32(seconds)) if clear else None


def confirmed_lesson(
    enrolled: Matcher, name: str, faces: Floats | None, voices: Floats | None
) -> Lesson | None:
    """What a visit teaches that the owner or a code vouched for.

    People mistake a picture, and share a PIN. So a trait is left out if it is far from this resident's
    enrolment or nearer to another's, and a voice is never learned without the face.
    """
    if faces is None or name not in enrolled.names:
        return None
    index = enrolled.names.index(name)

    def plausible(ratios: Floats, floor: float) -> bool:
        return bool(ratios[index] > max(floor - CONFIRMED_SHORTFALL, _rival(ratios, index)))

    if not plausible(enrolled.face.ratios(faces), enrolled.face.floor()):
        return None
    if voices is not None and (seconds := _seconds(voices)) >= LEAST_SPEECH_SECONDS:
        scores = enrolled.scores(faces, voices, seconds)
        match = enrolled.judge(scores)
        if plausible(scores.voice, match.voice_threshold):
            return Lesson(pool(faces), pool(voices) * np.float32(seconds))
    return Lesson(pool(faces), None)


def adapted(template: Template, lessons: Sequence[Lesson]) -> Template:
    """The enrolment with a row more for each lesson. A visit's face counts as one enrolment photo."""
    if not lessons:
        return template
    photo = np.linalg.norm(template.faces, axis=1).mean()
    return Template(
        template.name,
        _extended(template.faces, [one.face * photo for one in lessons if one.face is not None]),
        _extended(template.voices, [one.voice for one in lessons if one.voice is not None]),
    )


def _extended(enrolment: Floats, learned: list[Floats]) -> Floats:
    """Learned rows are shortened until all of them together weigh no more than the enrolment."""
    if not learned or not len(enrolment):
        return enrolment
    rows = np.stack(learned)
    room = np.linalg.norm(enrolment.sum(axis=0)) / np.linalg.norm(rows, axis=1).sum()
    return np.concatenate([enrolment, rows * min(1.0, float(room))]).astype(np.float32)


def _seconds(voices: Floats) -> float:
    return float(np.linalg.norm(np.atleast_2d(voices), axis=1).sum())


def _rival(ratios: Floats, index: int) -> float:
    """The best score of any other resident."""
    return float(np.delete(ratios, index).max(initial=-np.inf))

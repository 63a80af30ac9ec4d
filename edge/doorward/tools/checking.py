"""The evidence in files, for the door's own rule. Nothing here can move the lock, and nothing is logged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from doorward.door import reports
from doorward.door.challenge import MARGIN_SECONDS
from doorward.door.visitors import LOOK_SECONDS
from doorward.errors import InputError
from doorward.identity import sampling
from doorward.identity.decision import Verdict
from doorward.identity.evidence import Evidence, LivenessEvidence, View, VoiceSample
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.sampling import MediaInput
from doorward.media import files, video
from doorward.media.container import check_duration
from doorward.media.files import Source
from doorward.speech.utterance import Utterance
from doorward.vision.detect import central
from doorward.vision.track import FaceTracker, Track

NOT_DETAILS = ("digits", "live", "why", "advice", "not_live")
"""A `Decision` has these as fields of its own, or in the words of its reason."""
LEAD_SECONDS = 2.0
"""Of video before the speech: the mouth at rest, as the door sees it during the prompt."""


@dataclass(frozen=True)
class Decision:
    """`digits` and `live` are None if the input can't show them. `granted` needs all three to pass."""

    identity: str | None
    digits: bool | None
    live: bool | None
    granted: bool
    reason: str
    details: dict[str, Any]
    """Each trait's log-likelihood ratio and its threshold, and the liveness scores."""

    @classmethod
    def of(cls, verdict: Verdict) -> "Decision":
        evidence, fields = verdict.evidence, reports.details_of(verdict).plain()
        details = {key: value for key, value in fields.items() if key not in NOT_DETAILS}
        reason = reports.sentence(verdict)
        return cls(
            verdict.identity, evidence.digits, evidence.liveness.live, verdict.granted, reason, details
        )


def hear(models: LoadedModels, voice: MediaInput, digits: str | None) -> Utterance:
    label = "the recording" if isinstance(voice, np.ndarray) else str(voice)
    utterance = models.listener.hear(sampling.sound(label, voice), digits)
    models.listener.reset()  # its buffers for a long recording would stay while the pictures are decoded
    if utterance.embedding is None:
        raise sampling.no_speech(label)
    return replace(utterance, samples=utterance.samples.copy())


def see_photos(models: LoadedModels, photos: MediaInput | Sequence[MediaInput]) -> Evidence:
    """A still can give a print away, but never shows a live face."""
    views, textures = [], []
    for label, given in sampling.labelled(photos, "photo", files.IMAGE_ENDINGS):
        grey = sampling.pixels(label, given)
        if not (faces := models.finder.find(grey)):
            raise sampling.no_face(label)
        face = central(faces, grey.shape)
        views.append(View(models.encoder.embed(grey, face), models.advice(grey, face)))
        textures.append(models.liveness.texture(grey, face))
    if not textures:
        raise InputError("a check needs a photo or a video of the face")
    texture = float(np.median(textures))
    live = None if texture >= models.liveness.texture_threshold else False
    return Evidence(views, liveness=LivenessEvidence(live, texture))


def see_video(models: LoadedModels, source: Source, speech: Utterance) -> Evidence:
    """Follows the face that is nearest when the speech begins, for as long as it lasts."""
    check_duration(f"the sound for {source}", speech.end - MARGIN_SECONDS, video.MAX_SECONDS)
    views: list[View] = []
    tracker, first, looked = FaceTracker(models.finder), np.inf, -np.inf
    followed: Track | None = None
    for time, grey in video.read_frames(source):
        if time > speech.end + MARGIN_SECONDS:  # the picture may lag the sound
            verdict = models.liveness.verdict(speech.start, speech.end, speech.samples)
            waiting = verdict.pending or time <= speech.end + verdict.delay + MARGIN_SECONDS
            if not (waiting and views):
                break
        if time < speech.start - LEAD_SECONDS:
            continue
        tracks = tracker.see(grey, time)
        if followed not in tracks and views:
            break
        nearest = max(tracks, key=lambda track: track.face.eye_distance, default=None)
        if not views and nearest is not followed:
            followed = nearest
            models.liveness.reset()
        if followed is None or followed.seen < time:
            continue
        models.liveness.add(grey, followed.face, time)
        if time >= speech.start - MARGIN_SECONDS and time - looked >= LOOK_SECONDS:
            first, looked = min(first, time), time
            face = followed.face
            views.append(View(models.encoder.embed(grey, face), models.advice(grey, face)))
    if followed is None or not views:
        raise sampling.no_face(f"{source} while the speech is heard")
    verdict = models.liveness.verdict(speech.start, speech.end, speech.samples)
    throughout = (
        first <= speech.start + MARGIN_SECONDS
        and followed.seen >= speech.end + verdict.delay - MARGIN_SECONDS
    )
    return Evidence(views, liveness=LivenessEvidence.of(verdict), seen_throughout=throughout)


def clean_digits(digits: str | None) -> str | None:
    if digits is None:
        return None
    cleaned = "".join(str(digits).split())
    if not (cleaned.isascii() and cleaned.isdigit() and len(cleaned) <= 20):
        raise InputError(f"the digits must be 1 to 20 of 0 to 9, such as 4719, not {digits!r}")
    return cleaned


def with_reply(seen: Evidence, speech: Utterance, digits: str | None) -> Evidence:
    said = None if digits is None else bool(speech.says(digits))
    return replace(seen, voice=VoiceSample.of(speech), digits=said)

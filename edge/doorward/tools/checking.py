"""One decision from files, by the door's own rule. Nothing here can move the lock, and nothing is logged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from doorward.door.challenge import MARGIN_SECONDS
from doorward.door.visitors import LOOK_SECONDS
from doorward.errors import InputError
from doorward.identity import same_person, sampling
from doorward.identity.decision import figures, judge
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.matcher import Matcher
from doorward.identity.sampling import MediaInput
from doorward.media import files, video
from doorward.media.arrays import Floats
from doorward.media.container import check_duration
from doorward.media.files import Source
from doorward.speech.utterance import Utterance
from doorward.vision.detect import central
from doorward.vision.track import FaceTracker, Track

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


@dataclass
class FaceViews:
    """What the pictures showed: a vector for each view, and what is wrong with each, if anything."""

    vectors: list[Floats] = field(default_factory=list)
    advice: list[str | None] = field(default_factory=list)
    live: bool | None = None
    details: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None


def hear(models: LoadedModels, voice: MediaInput) -> Utterance:
    label = "the recording" if isinstance(voice, np.ndarray) else str(voice)
    utterance = models.listener.hear(sampling.sound(label, voice))
    models.listener.reset()  # its buffers for a long recording would stay while the pictures are decoded
    if utterance.embedding is None:
        raise sampling.no_speech(label)
    return replace(utterance, samples=utterance.samples.copy())


def see_photos(models: LoadedModels, photos: MediaInput | Sequence[MediaInput]) -> FaceViews:
    """A still can give a print away, but never shows a live face."""
    seen, textures = FaceViews(), []
    for label, given in sampling.labelled(photos, "photo", files.IMAGE_ENDINGS):
        grey = sampling.pixels(label, given)
        if not (faces := models.finder.find(grey)):
            raise sampling.no_face(label)
        face = central(faces, grey.shape)
        seen.vectors.append(models.encoder.embed(grey, face))
        seen.advice.append(models.advice(grey, face))
        textures.append(models.liveness.texture(grey, face))
    if not textures:
        raise InputError("a check needs a photo or a video of the face")
    texture = float(np.median(textures))
    seen.live = None if texture >= models.liveness.texture_threshold else False
    seen.details = figures(texture=texture)
    return seen


def see_video(models: LoadedModels, source: Source, speech: Utterance) -> FaceViews:
    """Follows the face that is nearest when the speech begins, for as long as it lasts."""
    check_duration(f"the sound for {source}", speech.end - MARGIN_SECONDS, video.MAX_SECONDS)
    seen, tracker, first, looked = FaceViews(), FaceTracker(models.finder), np.inf, -np.inf
    followed: Track | None = None
    for time, grey in video.read_frames(source):
        if time > speech.end + MARGIN_SECONDS:  # the picture may lag the sound
            verdict = models.liveness.verdict(speech.start, speech.end, speech.samples)
            waiting = verdict.pending or time <= speech.end + verdict.delay + MARGIN_SECONDS
            if not (waiting and seen.vectors):
                break
        if time < speech.start - LEAD_SECONDS:
            continue
        tracks = tracker.see(grey, time)
        if followed not in tracks and seen.vectors:
            break
        nearest = max(tracks, key=lambda track: track.face.eye_distance, default=None)
        if not seen.vectors and nearest is not followed:
            followed = nearest
            models.liveness.reset()
        if followed is None or followed.seen < time:
            continue
        models.liveness.add(grey, followed.face, time)
        if time >= speech.start - MARGIN_SECONDS and time - looked >= LOOK_SECONDS:
            first, looked = min(first, time), time
            seen.vectors.append(models.encoder.embed(grey, followed.face))
            seen.advice.append(models.advice(grey, followed.face))
    if followed is None or not seen.vectors:
        raise sampling.no_face(f"{source} while the speech is heard")
    verdict = models.liveness.verdict(speech.start, speech.end, speech.samples)
    if first > speech.start + MARGIN_SECONDS or followed.seen < speech.end + verdict.delay - MARGIN_SECONDS:
        seen.fault = "the face was not in view for all of the speech"
    seen.live = bool(verdict.live)
    seen.details |= figures(texture=verdict.texture, motion=verdict.motion, sync=verdict.sync)
    if not verdict.live:
        seen.details["liveness"] = verdict.reason
    return seen


def clean_digits(digits: str | None) -> str | None:
    if digits is None:
        return None
    cleaned = "".join(str(digits).split())
    if not (cleaned.isascii() and cleaned.isdigit() and len(cleaned) <= 20):
        raise InputError(f"the digits must be 1 to 20 of 0 to 9, such as 4719, not {digits!r}")
    return cleaned


def decide(
    matcher: Matcher,
    barred: Callable[[str], str | None],
    seen: FaceViews,
    speech: Utterance,
    digits: str | None,
) -> Decision:
    """`barred` gives the policy's refusal of a resident, if it has one."""
    assert speech.embedding is not None
    faces = np.stack(seen.vectors)
    match = matcher.decide(faces, speech.embedding, speech.speech_seconds)
    said = None if digits is None else bool(speech.says(digits))
    refusal = seen.fault
    if match.identity is not None:
        poor = (seen.advice[-1] if all(seen.advice) else None) or speech.advice
        refusal = barred(match.identity) or refusal or (poor and f"the sample is too poor to judge: {poor}")
        same = same_person.FaceContinuity(matcher, faces[0])
        if not refusal and (
            not all(map(same.still, faces[1:])) or same_person.strangers(matcher.face, faces)
        ):
            refusal = "the pictures show more than one person"
    judgement = judge(match, said, seen.live, refusal)
    scores = {key: value for key, value in judgement.details.items() if key not in ("digits", "live")}
    details = scores | seen.details | figures(speech_seconds=speech.speech_seconds)
    return Decision(match.identity, said, seen.live, judgement.granted, judgement.reason, details)

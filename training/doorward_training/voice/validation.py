"""Samples of speakers whom the network has not met, and its error on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from doorward.identity.metrics import eer
from doorward.media.arrays import Floats, NetworkFunction
from doorward.speech.encoder import VoiceEncoder
from doorward.speech.silence import HOP
from doorward.speech.sinc import FRAME_SECONDS, FrontEnd
from doorward_training.heldout import DoorVectors, HeldOut
from doorward_training.sound.channel import Channels
from doorward_training.sound.recordings import Recording
from doorward_training.sound.split import is_speech, is_training, is_validation
from doorward_training.voice.batches import DRY
from doorward_training.voice.clips import SECONDS, Clip, clips, split
from doorward_training.voice.doors import Door, doors

SHORT_SECONDS = 1.3
COHORT = 1300
RANGE_SAMPLES = 400


def _frames(samples: Floats, bank: Floats | None) -> Floats:
    return samples.reshape(-1, HOP) if bank is None else FrontEnd(bank).feed(samples)


def _embed(
    run: NetworkFunction, spec: dict[str, Any], frames: list[Floats], seconds: Sequence[float]
) -> Floats:
    encoder = VoiceEncoder(run, spec)
    return np.array(
        [
            encoder.embed(item[: round(seconds[n % len(seconds)] / FRAME_SECONDS)])
            for n, item in enumerate(frames)
        ]
    )


def error_rates(
    run: NetworkFunction, spec: dict[str, Any], bank: Floats, found: list[Clip]
) -> dict[str, float]:
    """Equal error rates of one clip against one. Who has several sessions is compared across them."""
    vectors = _embed(run, spec, [_frames(clip.samples, bank) for clip in found], [SECONDS])
    people, sessions, corpora = np.array([(c.person, c.session, c.corpus) for c in found]).reshape(-1, 3).T
    rates = {}
    for corpus in sorted(set(corpora)):
        own = corpora == corpus
        same, together = (np.equal.outer(labels[own], labels[own]) for labels in (people, sessions))
        genuine = same & (~together if (same & ~together).any() else ~np.eye(len(same), dtype=bool))
        if genuine.any() and not same.all():
            scores = vectors[own] @ vectors[own].T
            rates[f"eer {corpus}"] = round(float(eer(scores[genuine], scores[~same])), 4)
    return rates


def held_out_of(
    recordings: Sequence[Recording], spec: dict[str, Any], bank: Floats | None, share: float | None = None
) -> HeldOut:
    """`bank` is for a `sinc_energy` input. `share` of the people validate, in place of the usual ones."""
    training, validation = split(recordings, share)
    found, known = clips(validation), clips(training, 1)
    frames = [_frames(clip.samples, bank) for clip in found]
    rng, cohort = np.random.default_rng(0), []
    channels = Channels([item for item in recordings if is_training(item)])
    for choice in rng.permutation(len(known))[:COHORT]:
        cohort.append(
            _frames(channels.play(channels.draw(rng, DRY), known[choice].samples[None], rng)[0], bank)
        )
    # With few training people, the cohort alone would leave the quantizer's ranges too narrow.
    typical = cohort[:RANGE_SAMPLES]
    if missing := RANGE_SAMPLES - len(typical):
        typical += [_frames(clip.samples, bank) for clip in clips(training)[:missing]]
    encoder = VoiceEncoder(np.asarray, spec)
    unseen = Channels(
        [*validation, *(item for item in recordings if not is_speech(item) and is_validation(item))]
    )
    return HeldOut(
        inputs=[encoder.prepare(item[: encoder.size]) for item in typical],
        people=[clip.person for clip in found],
        corpora=[clip.corpus for clip in found],
        sessions=[clip.session for clip in found],
        measure=lambda run: _embed(run, spec, frames, [SECONDS]),
        doors=lambda run: [_at_door(run, spec, bank, door) for door in doors(found, unseen)],
        cohort=lambda run: _embed(run, spec, cohort, [SECONDS, 1.6]),
    )


def _at_door(run: NetworkFunction, spec: dict[str, Any], bank: Floats | None, door: Door) -> DoorVectors:
    enrolments = [
        _embed(run, spec, [_frames(row, bank) for row in own], [SECONDS]) for own in door.enrolments
    ]
    heard = [_frames(row, bank) for own in door.replies for row in own]
    replies = {seconds: _embed(run, spec, heard, [seconds]) for seconds in (SHORT_SECONDS, SECONDS)}
    speakers = np.repeat(np.arange(len(door.replies)), [len(own) for own in door.replies])
    return DoorVectors(enrolments, replies, speakers, door.setting == "shared")

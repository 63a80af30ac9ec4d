"""Samples of speakers whom the network has not met, and its error on them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from doorward.identity.metrics import eer
from doorward.media.arrays import Floats, NetworkFunction
from doorward.speech.encoder import VoiceEncoder
from doorward.speech.silence import HOP
from doorward.speech.sinc import FRAME_SECONDS, FrontEnd, log_energy
from doorward_training.heldout import HeldOut
from doorward_training.sound.mixing import add_noise, narrow_band
from doorward_training.sound.recordings import Recording
from doorward_training.voice.clips import SECONDS, UNTRAINED, Clip, clips, split
from doorward_training.voice.networks import FRAMES

SHORT_SECONDS = 1.3
COHORT = 2000


def validation_clips(recordings: Sequence[Recording]) -> list[Clip]:
    found = clips(recordings, 8)
    narrow = [clip for clip in found if clip.corpus == UNTRAINED][:300]
    return found + [replace(c, corpus=f"{c.corpus}-8k", samples=narrow_band(c.samples)) for c in narrow]


def training_windows(recordings: Sequence[Recording], bank: Floats) -> Floats:
    """Network inputs, from as many speakers as there are."""
    found = clips(recordings, 1)
    found = found[:: len(found) // COHORT + 1]
    return np.array([log_energy(FrontEnd(bank).feed(clip.samples)[:FRAMES]) for clip in found])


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


def held_out_of(recordings: Sequence[Recording], spec: dict[str, Any], checkpoint: Path) -> HeldOut:
    bank = np.load(checkpoint / "voice_bank.npy") if spec["kind"] == "sinc_energy" else None
    training, validation = split(recordings)
    found, known = validation_clips(validation), clips(training, 1)
    frames = [_frames(clip.samples, bank) for clip in found]
    rng, cohort = np.random.default_rng(0), []
    for n, choice in enumerate(rng.permutation(len(known))[:COHORT]):
        samples = known[choice].samples
        if n % 5 == 0:
            samples = add_noise(samples, rng.normal(size=len(samples)), rng.uniform(10, 30))
        cohort.append(_frames(narrow_band(samples) if n % 3 == 0 else samples, bank))
    encoder = VoiceEncoder(np.asarray, spec)
    return HeldOut(
        inputs=[encoder.prepare(item[: encoder.size]) for item in cohort[:400]],
        people=[clip.person for clip in found],
        corpora=[clip.corpus for clip in found],
        sessions=[clip.session for clip in found],
        measure=lambda run: _embed(run, spec, frames, [SECONDS]),
        measure_short=lambda run: _embed(run, spec, frames, [SHORT_SECONDS]),
        cohort=lambda run: _embed(run, spec, cohort, [SECONDS, 1.6]),
    )

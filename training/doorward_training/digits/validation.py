"""The digit network's error on validation speakers, and the threshold that follows from it."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from doorward.media.arrays import Floats, NetworkFunction
from doorward.speech.digits import OUTPUTS, prompt_cost
from doorward.speech.scanner import scan
from doorward.speech.sinc import FrontEnd, log_energy
from doorward_training.digits.transcripts import Transcribed
from doorward_training.digits.trials import rivals, validation_trials
from doorward_training.heldout import HeldOut
from doorward_training.sound.channel import Channels
from doorward_training.sound.mixing import narrow_band
from doorward_training.sound.recordings import to_floats
from doorward_training.sound.split import is_training, is_validation

NEAR_MISSES, NEAR_MISS_RATE = ("one wrong digit", "one too many", "one too few"), 0.02
"""The threshold lets at most this share of each kind of near miss pass. Other prompts pass far less often."""
MAX_PROMPT_COST = 8.0


def held_out_of(items: Sequence[Transcribed], channels: Channels, bank: Floats, frames: int) -> HeldOut:
    random, rng = Random(0), np.random.default_rng(0)

    def degraded(samples: Floats) -> Floats:
        return channels.play(channels.draw(rng), samples[None], rng)[0]

    clean = validation_trials([item for item in items if is_validation(item.recording)], random)
    trials = clean + [
        replace(trial, corpus=f"{trial.corpus}-{name}", samples=change(trial.samples))
        for name, change in (("8k", narrow_band), ("degraded", degraded))
        for trial in clean
    ]
    powers = [FrontEnd(bank).feed(trial.samples) for trial in trials]
    wrong = [[rivals(trial.digits, random)[fault] for fault in NEAR_MISSES] for trial in trials]

    def prompt_costs(run: NetworkFunction) -> tuple[Floats, Floats]:
        rows = [scan(run, power, frames, OUTPUTS) for power in powers]
        right = [prompt_cost(own, trial.digits) for own, trial in zip(rows, trials, strict=True)]
        near = [
            [prompt_cost(own, prompt) for prompt in prompts] for own, prompts in zip(rows, wrong, strict=True)
        ]
        return np.array(right), np.array(near).reshape(-1, len(NEAR_MISSES))

    def threshold(near: Floats) -> float:
        costs = near.clip(0, MAX_PROMPT_COST)
        return float(np.quantile(costs, NEAR_MISS_RATE, axis=0).min()) if near.size else 0.0

    def measure(run: NetworkFunction) -> Floats:
        right, near = prompt_costs(run)
        return (right > threshold(near)).astype(np.float32)

    def settings(run: NetworkFunction) -> dict[str, Any]:
        return {"max_doubt": round(threshold(prompt_costs(run)[1]), 2)}

    known, inputs = [item.recording for item in items if is_training(item.recording)], []
    for n, recording in enumerate(random.choices(known, k=300)):
        samples = to_floats(recording.samples[: frames * 200])
        power = FrontEnd(bank).feed((degraded, narrow_band, np.asarray)[n % 3](samples))[:frames]
        inputs.append(log_energy(np.pad(power, [(0, frames - len(power)), (0, 0)])))
    people, corpora = [trial.person for trial in trials], [trial.corpus for trial in trials]
    return HeldOut(inputs, people, corpora, [""] * len(trials), measure, settings=settings)

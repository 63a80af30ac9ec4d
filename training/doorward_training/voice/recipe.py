"""The one way to train the speaker network, on a CPU or a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np

from doorward.media.arrays import Floats, unit
from doorward.speech.silence import HOP
from doorward.speech.sinc import FrontEnd, log_energy
from doorward_training import checkpoint, loop, sinc
from doorward_training.sound.channel import Channels
from doorward_training.sound.features import band_power, warped_fronts
from doorward_training.voice import conditions, networks
from doorward_training.voice.batches import DRY, FRAMES, Batches, Speakers
from doorward_training.voice.trainer import Trainer

ROWS = 192
BANK_SHARE = 0.1
"""Of the budget, to learn the cut-offs from samples. The rest trains on band power, which is far cheaper."""
MOST_CHANNELS = 3000
"""To fit the estimates of conditions on."""
FIRST_RATE, FURTHER_RATE = 5e-3, 1.2e-3

_fit = partial(loop.fit, weight_decay=0.1, label="voice")


@dataclass(frozen=True, eq=False)
class Run:
    speakers: Speakers
    channels: Channels
    out: Path
    budget: loop.Budget
    bank: Floats | None
    """Without one, one is learned."""
    start: keras.Model | None
    targets: Floats | None
    """A teacher's vector for each speaker."""
    without: str | None
    rows: int


def fit(run: Run) -> tuple[keras.Model, Floats, dict[str, float]]:
    """The network in float32, its bank, and the figures of the run."""
    bank, budget, centred = run.bank, run.budget, run.without != "centring"
    start = run.start and conditions.with_outputs(run.start, networks.EMBEDDING)
    network = learner = _learner(networks.encoder(centred, FRAMES), start)
    frames = learner.input_shape[1]
    batches = Batches(run.speakers, run.channels, run.rows, frames, run.without != "augmentation")
    if bank is None:
        layer = sinc.SincEnergy(networks.BANDS)
        first, part = Trainer(learner, len(run.speakers), layer), budget.share(BANK_SHARE)
        _fit(first, batches.of_samples, run.out / "bank", part, learning_rate=FIRST_RATE, label="sinc bank")
        bank, budget = layer.frozen(), budget.share(1 - BANK_SHARE)
    fronts = warped_fronts(bank)
    trainer = Trainer(learner, len(run.speakers) * len(fronts), targets=run.targets)
    if run.start and not (run.out / loop.STATE).exists():
        trainer.begin_at(_centres(learner, run.speakers, fronts))
    rate = FURTHER_RATE if run.start else FIRST_RATE
    figures = _fit(trainer, partial(batches.of_energy, fronts), run.out, budget, learning_rate=rate)
    if learner is not start:
        network = networks.encoder(centred)
        network.set_weights(learner.get_weights())
    return (
        conditions.estimating(checkpoint.in_float32(network), *_labelled_windows(run, fronts[0])),
        bank,
        figures,
    )


def _learner(fresh: keras.Model, start: keras.Model | None) -> keras.Model:
    """`fresh`, with the weights of `start`. A start of another design trains as it was saved."""
    if start is not None:
        if [w.shape for w in fresh.weights] != [w.shape for w in start.weights]:
            return start
        fresh.set_weights(start.get_weights())
    return fresh


def _centres(network: keras.Model, speakers: Speakers, fronts: Sequence[FrontEnd]) -> Floats:
    """Each class's vector, from two crops."""
    rng, frames, centres = np.random.default_rng(0), network.input_shape[1], []
    for front in fronts:
        for people in np.array_split(np.arange(len(speakers)), -(-len(speakers) // 64)):
            crops = speakers.crops(people.repeat(2), (frames + 3) * HOP, rng)
            energy = np.stack([log_energy(band_power(front, crop)[:frames]) for crop in crops])
            vectors = unit(np.asarray(network.predict_on_batch(energy), np.float32))
            centres.append(unit(vectors[::2] + vectors[1::2]))
    return np.concatenate(centres)


def _labelled_windows(run: Run, front: FrontEnd) -> tuple[Floats, Floats]:
    """Network inputs, with the conditions of the channel that each came through."""
    rng, windows, labels = np.random.default_rng(0), [], []
    for _ in range(min(MOST_CHANNELS, 10 * len(run.speakers))):
        channel = run.channels.draw(rng, DRY)
        crops = run.speakers.crops(run.speakers.group(rng)[:2], (networks.FRAMES + 3) * HOP, rng)
        for sound in run.channels.play(channel, crops, rng):
            windows.append(log_energy(band_power(front, sound)[: networks.FRAMES]))
            labels.append(conditions.of(channel))
    return np.array(windows), np.array(labels)

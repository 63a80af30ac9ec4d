"""The digit check on test speakers: python -m doorward_training.digits.challenge FSDD AN4 OCEAN ESC10"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import click
import numpy as np

from doorward.media.arrays import Floats
from doorward.media.sound import read_sound
from doorward.models.bundle import Bundle
from doorward.speech import prompts
from doorward.speech.listener import Listener
from doorward.speech.sinc import RATE
from doorward_training import manifest
from doorward_training.digits.transcripts import text_of
from doorward_training.digits.trials import Trial, digits_of, join, joined, rivals
from doorward_training.sound.mixing import add_noise
from doorward_training.sound.split import is_noise, is_test

BLOCK = RATE // 50
RIVALS = 20
Clips = dict[str, list[Floats]]
Outcomes = Iterator[tuple[str, str, float]]


def at_the_door(listener: Listener, samples: Floats, prompt: str) -> tuple[bool, float]:
    """Stream in 20 ms blocks and decide at the first end of speech: the verdict, and its time."""
    listener.reset()
    listener.expect(prompt)
    for end in range(BLOCK, len(samples) + BLOCK, BLOCK):
        listener.feed(samples[end - BLOCK : end])
        if listener.ended:
            break
    return listener.finish().says(prompt), end / RATE


def _strings(listener: Listener, trials: Sequence[Trial], noises: list[Floats], random: Random) -> Outcomes:
    for trial in trials:
        heard = listener.hear(trial.samples)
        yield trial.corpus, "right digits", heard.says(trial.digits)
        for _ in range(RIVALS):
            for fault, prompt in rivals(trial.digits, random).items():
                yield trial.corpus, fault, heard.says(prompt)
        for noise in random.sample(noises, 3):
            for snr in (10, 5, 0):
                heard = listener.hear(add_noise(trial.samples, noise, snr))
                yield trial.corpus, f"right digits, noise at {snr} dB", heard.says(trial.digits)
                if other := rivals(trial.digits, random).get("another prompt"):
                    yield trial.corpus, f"another prompt, noise at {snr} dB", heard.says(other)


def _streams(listener: Listener, clips: Clips, count: int, random: Random) -> Outcomes:
    def spoken(digits: str) -> Floats:
        return join([random.choice(clips[digit]) for digit in digits], random, random.choice([0.1, 0.4, 1.0]))

    for prompt in (prompts.draw(random) for _ in range(count)):
        reply = spoken(prompt)
        passed, seconds = at_the_door(listener, np.pad(reply, (0, 2 * RATE)), prompt)
        yield "streamed", "right digits, pauses up to 1 s", passed
        if passed:
            yield "streamed", "delay", seconds - np.flatnonzero(reply)[-1] / RATE
        for order in ("0123456789", "1234567890", "9876543210"):
            recital = np.pad(spoken(order), (0, 2 * RATE))
            yield "streamed", "ten digits recited", at_the_door(listener, recital, prompt)[0]
            for run in (order[:4], order[-4:]):  # the door never asks for these
                yield "streamed", "recited, for its own ends", at_the_door(listener, recital, run)[0]


def _noises(listener: Listener, noises: list[Floats]) -> Outcomes:
    for noise in [*noises, np.zeros(3 * RATE, np.float32)]:
        heard = listener.hear(noise)
        yield "no speech", "taken for speech", heard.embedding is not None
        for _ in range(RIVALS):
            yield "no speech", "passed a prompt", heard.says(prompts.draw())


def measure(bundle: Bundle, sources: list[Path], strings: int = 100) -> dict[tuple[str, str], list[float]]:
    """Outcomes by corpus and question. `strings` are joined for each speaker of fsdd."""
    listener, random = Listener.of(bundle), Random(0)
    speakers: dict[str, Clips] = defaultdict(lambda: defaultdict(list))
    trials, noises = [], []
    for sample in manifest.read(sources):
        if sample.corpus == "fsdd":
            speakers[sample.person][sample.path.name[0]].append(read_sound(sample.path))
        elif is_test(sample) and is_noise(sample):
            noises.append(read_sound(sample.path))
        elif is_test(sample) and (digits := digits_of(text_of(sample.path))):
            trials.append(Trial(sample.person, sample.corpus, digits, read_sound(sample.path)))
    if len(noises) < 3:
        raise click.UsageError("the sources need esc10, for its fold 5")
    for person, clips in speakers.items():
        for _ in range(strings):
            trials.append(joined(person, "fsdd", clips, "".join(random.choices("0123456789", k=4)), random))
    outcomes = [*_strings(listener, trials, noises, random), *_noises(listener, noises)]
    for clips in speakers.values():
        outcomes += _streams(listener, clips, strings // 2, random)
    results = defaultdict(list)
    for corpus, question, outcome in outcomes:
        results[corpus, question].append(float(outcome))
    return results


@click.command(help="Measure the digit check on fsdd, an4, speechocean762 and esc10.")
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--bundle", type=click.Path(exists=True, path_type=Path), help="Default: the shipped one.")
@click.option("--strings", default=100, help="Joined for each speaker of fsdd.")
def main(sources: tuple[Path, ...], bundle: Path | None, strings: int) -> None:
    for (corpus, question), values in measure(Bundle.open(bundle), list(sources), strings).items():
        if question == "delay":
            p50, p90 = 1000 * np.percentile(values, [50, 90])
            click.echo(f"{corpus:15} last digit to end of speech: p50 {p50:.0f} ms, p90 {p90:.0f} ms")
        else:
            click.echo(f"{corpus:15} {question:32} {np.mean(values):7.2%} of {len(values)}")


if __name__ == "__main__":
    main()

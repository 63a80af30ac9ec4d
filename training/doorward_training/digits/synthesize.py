"""A corpus of synthetic digit strings: python -m doorward_training.digits.synthesize OUT [PIPER.onnx...]"""

import csv
import random
import subprocess
import wave
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from tqdm import tqdm

from doorward.speech.prompts import WORDS

Speak = Callable[[str, Path, random.Random], None]
ACCENTS = ("us", "us", "us-nyc", "gb", "gb-scotland", "gb-x-rp", "gb-x-gbclan", "gb-x-gbcwmd", "029")
VARIANTS = (*(f"m{n}" for n in range(1, 8)), *(f"f{n}" for n in range(1, 6)), "klatt", "klatt2", "klatt3")
GERMAN = (f"de{n}" for n in range(1, 7))
FOREIGN = ("af1", *GERMAN, "fr1", "fr4", "gr2", "hu1", "nl2", "pl1", "ro1", "sw1", "sw2")
MBROLA = ("en1", "us1", "us2", "us3", *(f"{name}-en" for name in FOREIGN))
"""Each is cut from one person's speech. The foreign ones say English with their own language's sounds."""


def _espeak(text: str, path: Path, rng: random.Random, voice: str = "") -> None:
    voice = voice or f"en-{rng.choice(ACCENTS)}+{rng.choice(VARIANTS)}"
    manner = ["-s", str(rng.randint(110, 200)), "-p", str(rng.randint(25, 75))]
    subprocess.run(["espeak-ng", "-v", voice, *manner, "-w", path, text], check=True)


def _flite(voice: str, text: str, path: Path, rng: random.Random) -> None:
    manner = ["--setf", f"duration_stretch={rng.uniform(0.8, 1.5)}"]
    manner += ["--setf", f"f0_shift={rng.uniform(0.8, 1.3)}"]
    subprocess.run(["flite", "-voice", voice, *manner, "-t", text, "-o", path], check=True)


def _piper(model: Path) -> Speak:
    from piper import PiperVoice, SynthesisConfig

    voice = PiperVoice.load(model)

    def speak(text: str, path: Path, rng: random.Random) -> None:
        manner = SynthesisConfig(length_scale=rng.uniform(0.9, 1.5), noise_scale=rng.uniform(0.4, 0.8))
        with wave.open(str(path), "wb") as file:
            voice.synthesize_wav(text, file, manner)

    return speak


@click.command(help="Speak digit strings with espeak-ng, flite, MBROLA and the given Piper voices.")
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("models", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=160, help="Strings for each voice; espeak-ng makes four times as many.")
def main(out: Path, models: tuple[Path, ...], count: int) -> None:
    voices: dict[str, Speak] = {f"espeak{n}": _espeak for n in range(4)}
    voices |= {name: partial(_flite, name) for name in ("kal16", "awb", "rms", "slt")}
    voices |= {model.stem: _piper(model) for model in models}
    single_words = {f"mb-{name}": partial(_espeak, voice=f"mb-{name}") for name in MBROLA}
    rng = random.Random(0)
    out.mkdir(parents=True, exist_ok=True)
    with (out / "index.csv").open("w", newline="") as index, (out / "transcripts.txt").open("w") as texts:
        rows = csv.writer(index)
        rows.writerow(["path", "person", "session"])
        for name, speak in tqdm((voices | single_words).items(), unit="voice"):
            for n in range(count):
                words = rng.choices(WORDS, k=1 if name in single_words else rng.choice([1, 1, 2, 3, 4]))
                text = rng.choice([" ", ", "]).join(words) + rng.choice("..?!")
                speak(text, out / f"{name}-{n}.wav", rng)
                rows.writerow([f"{name}-{n}.wav", name, ""])
                print(f"{name}-{n}", *words, file=texts)


if __name__ == "__main__":
    main()

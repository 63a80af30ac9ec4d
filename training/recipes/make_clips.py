"""Synthesize the door's own voice and the demo's staged voices with Piper.

    pip install piper-tts huggingface-hub soundfile
    python training/recipes/make_clips.py [KEY...]

A KEY is a digit, a key of `PHRASES` or a staged voice's name. Without any, every clip is made.
Piper samples at random, so each run gives slightly different clips. Run `doorward demo` afterwards.
"""

from pathlib import Path

import click
import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

import doorward
from doorward.door.phrases import PHRASES
from doorward.media.arrays import Floats
from doorward.media.sound import RATE
from doorward.speech.prompts import WORDS
from doorward.tools.staging.actor import trim

PACKAGE = Path(doorward.__file__).parent
DOOR = "en/en_GB/cori/high/en_GB-cori-high"
STAGED = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
}
TAKES = 4
FILLER = "Okay,"
"""What a chatty staged visitor says before the digits."""
CALM = 1.1
PROMPT_PACES = dict.fromkeys(["say", "again", *"12345678"], 0.7) | dict.fromkeys("09", 0.9)
"""Piper's length scales. The visitor waits through a prompt, but a brisk zero or nine is lost in noise."""


def load(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def takes(voice: PiperVoice, text: str, count: int, spare: int, pace: float = CALM) -> list[Floats]:
    """The takes of most ordinary length: on a single word, Piper sometimes mumbles on or stops short."""
    made, manner = [], SynthesisConfig(length_scale=pace, noise_scale=0.5, noise_w_scale=0.5)
    for _ in range(count + spare):
        chunks = voice.synthesize(text, manner)
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        samples = trim(soxr.resample(samples, voice.config.sample_rate, RATE))
        made.append(0.7 * samples / np.abs(samples).max())
    usual = np.median([len(samples) for samples in made])
    return sorted(made, key=lambda samples: abs(len(samples) - usual))[:count]


def write(path: Path, samples: Floats, subtype: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, subtype)


@click.command(help=__doc__)
@click.argument("keys", nargs=-1)
def main(keys: tuple[str, ...]) -> None:
    texts = PHRASES | {str(digit): f"{word}." for digit, word in enumerate(WORDS)}
    if unknown := set(keys) - {*texts, *STAGED}:
        raise click.UsageError(f"no clip is called {', '.join(sorted(unknown))}")
    voice = load(DOOR)
    for key in (key for key in keys or texts if key in texts):
        spare, pace = 2 * (key in PROMPT_PACES), PROMPT_PACES.get(key, CALM)
        (samples,) = takes(voice, texts[key], 1, spare, pace)
        write(PACKAGE / "devices" / "voice" / f"{key}.wav", samples, "PCM_16")
    for name in (name for name in keys or STAGED if name in STAGED):
        voice, folder = load(STAGED[name]), PACKAGE / "tools" / "staging" / "voices" / name
        if name == "ljspeech":
            write(folder / "filler.ogg", takes(voice, FILLER, 1, spare=2)[0], "OPUS")
        for digit, word in enumerate(WORDS):
            for take, samples in enumerate(takes(voice, f"{word}.", TAKES, spare=3)):
                write(folder / f"{digit}_{take}.ogg", samples, "OPUS")


if __name__ == "__main__":
    main()

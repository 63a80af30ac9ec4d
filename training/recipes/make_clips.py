"""Synthesize the door's own voice and the demo's staged voices with Piper.

    pip install piper-tts huggingface-hub soundfile
    python training/recipes/make_clips.py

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


def load(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def takes(voice: PiperVoice, text: str, count: int, spare: int) -> list[Floats]:
    """The takes of most ordinary length: on a single word, Piper sometimes mumbles on or stops short."""
    made = []
    for _ in range(count + spare):
        chunks = voice.synthesize(text, SynthesisConfig(length_scale=1.1, noise_scale=0.5, noise_w_scale=0.5))
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        samples = trim(soxr.resample(samples, voice.config.sample_rate, RATE))
        made.append(0.7 * samples / np.abs(samples).max())
    usual = np.median([len(samples) for samples in made])
    return sorted(made, key=lambda samples: abs(len(samples) - usual))[:count]


def write(path: Path, samples: Floats, subtype: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, subtype)


@click.command(help=__doc__)
def main() -> None:
    voice = load(DOOR)
    for key, text in (PHRASES | {str(digit): f"{word}." for digit, word in enumerate(WORDS)}).items():
        (samples,) = takes(voice, text, 1, spare=2 * key.isdigit())
        write(PACKAGE / "devices" / "voice" / f"{key}.wav", samples, "PCM_16")
    for name, model in STAGED.items():
        voice = load(model)
        for digit, word in enumerate(WORDS):
            for take, samples in enumerate(takes(voice, f"{word}.", TAKES, spare=3)):
                write(
                    PACKAGE / "tools" / "staging" / "voices" / name / f"{digit}_{take}.ogg", samples, "OPUS"
                )


if __name__ == "__main__":
    main()

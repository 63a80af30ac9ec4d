"""Write Resemblyzer's vector of each training speaker, for `doorward train voice --teacher OUT.npz`."""

import argparse
from pathlib import Path

import numpy as np
import torch
from resemblyzer import VoiceEncoder, hparams, normalize_volume, wav_to_mel_spectrogram
from tqdm import tqdm

from doorward.media.arrays import unit
from doorward_training.sound.recordings import load, to_floats
from doorward_training.voice.batches import Speakers
from doorward_training.voice.clips import split

WINDOW = hparams.partials_n_frames * hparams.mel_window_step * hparams.sampling_rate // 1000
MOST_WINDOWS = 8
SPEAKERS_AT_ONCE = 16


def windows(speech: np.ndarray) -> np.ndarray:
    """The encoder's inputs, spread over one speaker's speech."""
    starts = np.linspace(0, len(speech) - WINDOW, min(MOST_WINDOWS, len(speech) // WINDOW + 1)).astype(int)
    sound = to_floats(np.concatenate([speech[start : start + WINDOW] for start in starts]))
    frames = wav_to_mel_spectrogram(normalize_volume(sound, hparams.audio_norm_target_dBFS + 5))
    return frames[:-1].reshape(len(starts), hparams.partials_n_frames, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    speakers, encoder, vectors = Speakers(split(load(args.sources))[0]), VoiceEncoder("cpu"), []
    for first in tqdm(range(0, len(speakers), SPEAKERS_AT_ONCE)):
        inputs = [windows(speech) for speech in speakers.speech[first : first + SPEAKERS_AT_ONCE]]
        with torch.no_grad():
            rows = encoder(torch.from_numpy(np.concatenate(inputs)))
        vectors += [own.sum(0).numpy() for own in rows.split([len(each) for each in inputs])]
    np.savez(args.out, speakers=speakers.names, vectors=unit(np.array(vectors)))


if __name__ == "__main__":
    main()

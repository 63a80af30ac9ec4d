"""The speaker encoder: fixed windows of speech, embedded as they fill, and averaged."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from doorward.errors import BundleError
from doorward.media.arrays import Floats, NetworkFunction, unit
from doorward.speech import fbank
from doorward.speech.silence import HOP
from doorward.speech.sinc import log_energy


def window_frames(spec: Mapping[str, Any]) -> int:
    """The length of the input that a manifest describes."""
    if spec.get("kind") == "sinc_energy":
        return spec["frames"]
    if spec.get("kind") == "waveform":
        return -(-spec["samples"] // HOP)
    if spec.get("kind") == "fbank":
        return spec["frames"] + fbank.OVERHANG
    raise BundleError(
        f"the voice model's input kind, {spec.get('kind')!r}, is not sinc_energy, waveform or fbank"
    )


def waveform_windows(samples: Floats, size: int) -> Floats:
    """Whole windows of `size`, each without DC and peaking at 1. A shorter recording is repeated."""
    windows = np.resize(samples, (max(1, len(samples) // size), size)).astype(np.float32)
    windows -= windows.mean(axis=1, keepdims=True)
    return windows / (np.abs(windows).max(axis=1, keepdims=True) + np.float32(1e-9))


class VoiceEncoder:
    """Takes frames of speech: band power for a `sinc_energy` network, and 160 samples for the others."""

    def __init__(self, run: NetworkFunction, spec: Mapping[str, Any]) -> None:
        self._run, self.size, self._samples = run, window_frames(spec), spec.get("samples")
        self._fbank = fbank.FilterBank(spec) if spec["kind"] == "fbank" else None
        self._channels_first = spec.get("channels_first", False)
        self.reset()

    def reset(self) -> None:
        self._frames: Floats | None = None  # the last full window, then those that wait
        self._done = 0
        self._sum: Any = np.float32(0)

    def add(self, frames: Floats) -> None:
        self._frames = self._with(frames)
        while len(self._frames) - self._done >= self.size:
            self._frames, self._done = self._frames[self._done :], self.size
            self._sum = self._sum + self._embed(self._frames[: self.size])

    def embedding(self, more: Floats) -> Floats:
        """Of all that was added and `more`, which is not kept. There must be a frame at least."""
        frames, total = self._with(more), self._sum
        for start in range(self._done, len(frames), self.size):
            # The last window reaches back to be full, and counts for what is new in it.
            end = min(start + self.size, len(frames))
            if end - start > self.size // 10 or not start:
                window = frames[max(0, end - self.size) : end]
                total = total + self._embed(window) * np.float32((end - start) / self.size)
        return unit(total)

    def embed(self, frames: Floats) -> Floats:
        """Of these frames alone."""
        self.reset()
        return self.embedding(frames)

    def prepare(self, frames: Floats) -> Floats:
        """The network's input for at most a window of frames. Fewer are repeated."""
        if self._samples:
            return waveform_windows(frames.ravel(), self._samples)[0]
        if len(frames) < self.size:
            frames = np.resize(frames, (self.size, frames.shape[1]))
        values = self._fbank(frames.ravel()) if self._fbank else log_energy(frames)
        return values.T if self._channels_first else values

    def _with(self, frames: Floats) -> Floats:
        return frames if self._frames is None else np.concatenate([self._frames, frames])

    def _embed(self, frames: Floats) -> Floats:
        return unit(self._run(self.prepare(frames)).ravel())

"""A recording, or a video's sound, as 16 kHz mono samples."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.media.arrays import Floats
from doorward.media.container import check_duration, container, decoded, sound_track, start_time
from doorward.media.files import Source

RATE = 16_000
MAX_SECONDS = 600
MAX_CHANNELS = 16
GAP_SECONDS = 0.04
"""A video's sound that falls this far behind its timestamps has lost packets. Less is jitter."""
KIND = "a recording. Use WAV, FLAC, MP3, Ogg or M4A"


def read_sound(source: Source, max_seconds: float = MAX_SECONDS) -> Floats:
    """The loudest channel of a recording or a video, at 16 kHz and without a DC offset.

    Channels are not averaged: a dead one would halve the level, and an inverted one cancel the speech.
    Several channels are decoded twice, first to choose one, so that only that one is ever held.
    """
    import soxr

    blocks = _blocks(source, max_seconds)
    rate, first = next(blocks)
    channel, blocks = 0, chain([(rate, first)], blocks)
    if first.shape[1] > 1:
        channel, blocks = _loudest(block for _, block in blocks), _blocks(source, max_seconds)
    resampler = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None
    content = bytearray()  # it grows in place, where joining blocks would take twice the memory
    for _, block in blocks:
        mono = np.ascontiguousarray(block[:, channel])
        content += (resampler.resample_chunk(mono) if resampler else mono).tobytes()
    if resampler:
        content += resampler.resample_chunk(np.empty(0, np.float32), last=True).tobytes()
    samples = np.frombuffer(content, np.float32)
    if not len(samples):
        raise _empty(source)
    if not np.isfinite(offset := samples.mean()):
        raise InputError(f"can't read {source}: some samples are not numbers. Export it again as 16-bit WAV")
    samples -= offset
    return samples


def _empty(source: Source) -> InputError:
    return InputError(f"can't read {source}: the recording is empty. Record it again")


def _loudest(blocks: Iterator[Floats]) -> int:
    """The channel that varies most. One that isn't numbers wins, and so is reported."""
    count, sums, squares = 0, np.zeros(1), np.zeros(1)
    for block in blocks:
        channels = block.T.astype(np.float64, order="C")
        count += len(block)
        sums, squares = sums + channels.sum(axis=1), squares + np.square(channels).sum(axis=1)
    return int(np.argmax(squares - sums**2 / max(count, 1)))


def _blocks(source: Source, max_seconds: float) -> Iterator[tuple[int, Floats]]:
    """The rate, with each block of shape (samples, channels). There is at least one."""
    import av

    with container(source, KIND, max_seconds) as media:
        if (track := sound_track(media)) is None:
            raise InputError(f"{source} has no sound track. Use a recording with sound")
        to_float, origin, filmed = (
            av.AudioResampler(format="flt", threads=1),
            start_time(track),
            bool(media.streams.video),
        )
        layout, length = None, 0
        for frame in chain.from_iterable(decoded(media, track)):
            layout = _checked_layout(source, frame, layout)
            rate, channels = layout
            late = frame.time - origin - length / rate if filmed and frame.time is not None else 0
            gap = round(late * rate) if late > GAP_SECONDS else 0
            length += gap + frame.samples
            check_duration(source, length / rate, max_seconds)  # a header can lie, or give no length
            for done in range(0, gap, RATE):  # silence keeps what follows in step with the picture
                yield rate, np.zeros((min(RATE, gap - done), channels), np.float32)
            for converted in to_float.resample(frame):
                block: Any = converted.to_ndarray().reshape(-1, channels)
                yield rate, block
    if not length:
        raise _empty(source)


def _checked_layout(source: Source, frame: Any, earlier: tuple[int, int] | None) -> tuple[int, int]:
    rate, channels = frame.sample_rate, frame.layout.nb_channels
    if earlier not in (None, (rate, channels)):
        raise InputError(f"can't read {source}: its sound format changes midway. Export it again")
    if not 8_000 <= rate <= 384_000 or channels > MAX_CHANNELS:
        raise InputError(
            f"{source} has {channels} channels at {rate} Hz. Use at most {MAX_CHANNELS}, at 8 to 384 kHz"
        )
    return rate, channels

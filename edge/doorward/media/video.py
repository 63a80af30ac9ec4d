"""A phone's or recorder's video as upright grey frames, timed against its own sound."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.media.arrays import Grey
from doorward.media.container import check_duration, container, decoded, sound_track, start_time
from doorward.media.files import Source
from doorward.media.photo import LONGEST_SIDE

MAX_SECONDS = 120
MAX_PIXELS = 7680 * 4320
MAX_DECODER_BYTES = 270_000_000
MOST_HELD_FRAMES = 17
"""No codec keeps more than 16 frames beside the one that it is decoding."""
SPARSE_PER_SECOND = 2
"""At this rate or less, 8K is read by its key frames, which need no others. Phones write one a second."""
KIND = "a video. Use MP4, MOV, WebM, MKV, MPEG or TS"


def read_frames(source: Source, per_second: float = 15) -> Iterator[tuple[float, Grey]]:
    """At most `per_second` frames a second, each with its time from the first sound sample.

    Frames are decoded as they are asked for, so memory does not grow with a video's length.
    """
    with container(source, KIND, MAX_SECONDS) as media:
        stream = media.streams.best("video")
        if stream is None or not stream.codec_context:
            raise InputError(f"{source} has no picture. Give it as a voice, or use a video")
        origin = start_time(sound_track(media) or stream)
        last_slot, count = -math.inf, 0
        for frame in _frames(source, media, stream, sparse=per_second <= SPARSE_PER_SECOND):
            # A bare stream, as rpicam-vid writes it, has no timestamps.
            time = count / float(stream.guessed_rate or 25) if frame.time is None else frame.time - origin
            count += 1
            check_duration(source, abs(time), MAX_SECONDS)
            grey = None
            if (slot := math.floor(time * per_second + 0.01)) > last_slot:
                last_slot, grey = slot, _upright_grey(frame, float(stream.sample_aspect_ratio or 1))
            del frame  # so that the decoder can use its memory for the next
            if grey is not None:
                yield time, grey
        if not count:
            raise InputError(f"can't read {source}: the video has no frames. Copy it again")


def has_sound(source: Source) -> bool:
    with container(source, KIND, MAX_SECONDS) as media:
        return sound_track(media) is not None


def _frames(source: Source, media: Any, stream: Any, sparse: bool) -> Iterator[Any]:
    """Every frame, unless the decoder comes to keep too many for their size.

    How many it keeps is the encoder's choice, which FFmpeg doesn't tell. It reuses its buffers, so they are
    counted as they come out, together with the frames that it has yet to hand over. One more must
    always fit, since the next packet may take it.
    """
    decoder = stream.codec_context
    decoder.options = {"max_pixels": str(MAX_PIXELS + 7680 * 64)}  # if the size changes midway
    decoder.thread_count = 1  # AV1's threads would each hold frames
    buffers: set[int] = set()
    pending = 0
    _check_size(source, decoder, 1)
    keys_only = sparse and decoder.width * decoder.height > MAX_PIXELS / 2
    for frames in decoded(media, stream, keys_only):
        pending = max(0, pending + 1 - len(frames))
        buffers.update(frame.planes[0].buffer_ptr for frame in frames)
        _check_size(source, decoder, min(MOST_HELD_FRAMES, max(len(buffers), pending) + 1))
        while frames:
            yield frames.pop(0)


def _check_size(source: Source, decoder: Any, held: int) -> None:
    pixels = decoder.width * decoder.height
    if pixels > MAX_PIXELS:
        raise InputError(f"{source} is larger than the limit of 8K (7680x4320). Use a smaller video")
    # Motion vectors and the decoder's tables take about another byte for each pixel.
    frame_bytes = pixels * (decoder.format.padded_bits_per_pixel / 8 + 0.9) if decoder.format else 0
    if held * frame_bytes > MAX_DECODER_BYTES:
        raise InputError(
            f"{source} needs more than the limit of {MAX_DECODER_BYTES // 10**6} MB to decode at "
            f"{decoder.width}x{decoder.height}. Export it at 1080p"
        )


def _upright_grey(frame: Any, pixel_aspect: float) -> Grey:
    width = frame.width * pixel_aspect
    scale = min(1, LONGEST_SIDE / max(width, frame.height))
    grey = frame.reformat(
        max(1, round(width * scale)),
        max(1, round(frame.height * scale)),
        "gray",
        interpolation="AREA",
        dst_color_range="JPEG",
        threads=1,  # starting threads for each frame takes longer than they save
    ).to_ndarray()
    return np.rot90(grey, round(frame.rotation / 90)).copy()

"""A phone's video as upright grey frames, timed against its own sound."""

from collections.abc import Iterator

import numpy as np

from doorward.arrays import Grey
from doorward.errors import InputError
from doorward.files import Source
from doorward.media import check_duration, container

MAX_SECONDS = 120
MAX_PIXELS = 7680 * 4320
LONGEST_SIDE = 2048
KIND = "a video. Use MP4, MOV, WebM or MKV"


def read_frames(source: Source, per_second: float = 15) -> Iterator[tuple[float, Grey]]:
    """At most `per_second` frames a second, each with its time from the first sound sample.

    Frames are decoded as they are asked for, so a video of any allowed length takes the memory of one.
    """
    with container(source, KIND, MAX_SECONDS) as media:
        stream = media.streams.best("video")
        if stream is None or not stream.codec_context:
            raise InputError(f"{source} has no picture. Give it as a voice, or use a video")
        if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
            raise InputError(f"{source} is larger than the limit of 8K (7680x4320). Use a smaller video")
        stream.codec_context.options = {"max_pixels": str(2 * MAX_PIXELS)}  # if the size changes midway
        sound = next(iter(media.streams.audio), stream)
        origin = float((sound.start_time or 0) * sound.time_base)
        last_slot = None
        for frame in media.decode(stream):
            if frame.time is None:
                continue
            time = frame.time - origin
            check_duration(source, time, MAX_SECONDS)
            if (slot := int(time * per_second + 0.01)) == last_slot:
                continue
            last_slot = slot
            width = frame.width * float(stream.sample_aspect_ratio or 1)
            scale = min(1, LONGEST_SIDE / max(width, frame.height))
            grey = frame.reformat(
                max(1, round(width * scale)),
                max(1, round(frame.height * scale)),
                "gray",
                interpolation="AREA",
                dst_color_range="JPEG",
            ).to_ndarray()
            yield time, np.ascontiguousarray(np.rot90(grey, round(frame.rotation / 90)))
        if last_slot is None:
            raise InputError(f"can't read {source}: the video has no frames. Copy it again")


def has_sound(source: Source) -> bool:
    with container(source, KIND, MAX_SECONDS) as media:
        return bool(media.streams.audio)

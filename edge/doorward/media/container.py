"""Opening sound and video files, and the clock that their tracks share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from doorward.errors import InputError
from doorward.media.files import Source, opened

STREAMS = ("mpeg", "mpegts", "flv", "live_flv", "dhav", "mpegvideo", "h264", "hevc")
"""Formats that a recorder starts and stops at any byte, and writes with whatever the network lost."""
# Plain containers only: FFmpeg's playlist formats would let a file name other files and URLs.
FILES = "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,au,caf,amr,asf,avi,nistsphere,ac3,eac3,wv,mxf,dv"
OPTIONS = {
    "format_whitelist": ",".join([FILES, *STREAMS]),
    # Opening decodes some frames to learn about them, before any limit can be checked.
    "max_pixels": str(2048 * 2048),
}


@contextmanager
def container(source: Source, kind: str, max_seconds: float) -> Iterator[Any]:
    """An open sound or video file. FFmpeg's errors inside the block become `InputError`."""
    import av

    with opened(source) as file:
        try:
            media = av.open(file, "r", options=OPTIONS)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"can't read {source}: it is damaged, or not {kind}") from error
        with media:
            if media.format.name not in STREAMS:  # their length is a guess, so it is checked while decoding
                check_duration(source, (media.duration or 0) / av.time_base, max_seconds)
            try:
                yield media
            except av.FFmpegError as error:
                raise InputError(
                    f"can't read {source}: it is damaged ({error.strerror}). Copy it again"
                ) from error


def check_duration(source: Source, seconds: float, max_seconds: float) -> None:
    if seconds > max_seconds:
        raise InputError(f"{source} is longer than the limit of {max_seconds:g} s. Trim it")


def sound_track(media: Any) -> Any:
    """The first that can be decoded, or None. iPhones add a spatial track that FFmpeg can't decode."""
    return next((stream for stream in media.streams.audio if stream.codec_context), None)


def start_time(stream: Any) -> float:
    """In seconds on the file's clock, which a recorder may start anywhere."""
    return float(stream.start_time * stream.time_base) if stream.start_time else 0.0


def decoded(media: Any, stream: Any, keys_only: bool = False) -> Iterator[list[Any]]:
    """The frames that each packet gives. In a recorder's stream, a broken packet gives none."""
    import av

    for packet in media.demux(stream):
        try:
            if not keys_only:
                yield packet.decode()
            elif packet.is_keyframe:
                yield packet.decode() + stream.decode(None)
                stream.codec_context.flush_buffers()
        except av.InvalidDataError:
            if media.format.name not in STREAMS:
                raise

"""Photos and recordings as people have them, read into grey pixels and 16 kHz mono samples."""

import functools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from doorward.arrays import Floats, Grey
from doorward.errors import InputError
from doorward.files import Source, opened

RATE = 16_000
MAX_PIXELS = 120_000_000
MAX_SECONDS = 600
LONGEST_SIDE = 2048

ORIENTATION = 0x0112
MIRRORED = (2, 4, 5, 7)
QUARTER_TURNS = {3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}

IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF", "BMP", "PPM", "GIF")
# Plain containers only: FFmpeg's playlist formats would let a file name other files and URLs.
CONTAINERS = (
    "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,au,caf,amr,asf,avi,nistsphere,ac3,eac3,wv,"
    "mpeg,mpegts,flv,live_flv,dhav,mxf,dv,mpegvideo,h264,hevc"
)


@functools.cache
def _pillow() -> Any:
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.init()
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is the limit
    return Image


def read_image(source: Source, longest_side: int = LONGEST_SIDE) -> Grey:
    """An upright grey image, shrunk if it is longer than `longest_side`."""
    pillow = _pillow()
    too_large = InputError(
        f"{source} is larger than the limit of {MAX_PIXELS // 10**6} megapixels. Use a smaller photo"
    )
    with opened(source) as file:
        try:
            image = pillow.open(file, formats=IMAGE_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            scale = min(1, longest_side / max(image.size))
            image.draft("L", (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            image.load()  # HEIC and TIFF turn themselves here, and drop the tag
            orientation = image.getexif().get(ORIENTATION)
            image = _grey(image)
        except pillow.DecompressionBombError:
            raise too_large from None
        except pillow.UnidentifiedImageError:
            raise InputError(
                f"can't read {source}: it is not a photo. Use JPEG, PNG, HEIC, WebP, TIFF or BMP"
            ) from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            raise InputError(f"can't read {source}: the photo is damaged ({error}). Copy it again") from error
    if scale < 1:
        image.thumbnail((longest_side, longest_side), pillow.Resampling.BOX, reducing_gap=None)
    # Not exif_transpose, which copies the full-size colour image and fails on tags that it can't write back.
    grey = np.asarray(image)[:, :: -1 if orientation in MIRRORED else 1]
    return np.rot90(grey, QUARTER_TURNS.get(orientation, 0)).copy()


def _grey(image: Any) -> Any:
    pillow = _pillow()
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these at 255, and cameras fill anything from 10 to 16 of the bits.
        values = np.nan_to_num(np.asarray(image, np.float32), copy=True, posinf=0).clip(0)
        values *= 255 / (2 ** np.ceil(np.log2(max(values.max(), 1))))
        return pillow.fromarray(values.round().astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        paper = pillow.new("L", image.size, 255)
        paper.paste(image.convert("L"), mask=image.getchannel("A"))
        return paper
    return image if image.mode == "L" else image.convert("L")


@contextmanager
def container(source: Source, kind: str, max_seconds: float) -> Iterator[Any]:
    """An open sound or video file. FFmpeg's errors inside the block become `InputError`."""
    import av

    with opened(source) as file:
        try:
            media = av.open(file, "r", options={"format_whitelist": CONTAINERS})
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"can't read {source}: it is damaged, or not {kind}") from error
        with media:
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


def read_sound(source: Source, max_seconds: float = MAX_SECONDS) -> Floats:
    """The loudest channel of a recording or a video, at 16 kHz and without a DC offset.

    Channels are not averaged: a dead one would halve the level, and an inverted one cancel the speech.
    """
    with container(source, "a recording. Use WAV, FLAC, MP3, Ogg or M4A", max_seconds) as media:
        # iPhones add a spatial track that FFmpeg can't decode.
        streams = [stream for stream in media.streams.audio if stream.codec_context]
        if not streams:
            raise InputError(f"{source} has no sound track. Use a recording with sound")
        blocks, length = [], 0
        for block in _resampled(source, media.decode(streams[0])):
            blocks.append(block)
            length += len(block)
            check_duration(source, length / RATE, max_seconds)  # a header can lie, or give no length
    if not length:
        raise InputError(f"can't read {source}: the recording is empty. Record it again")
    channels = np.ascontiguousarray(np.concatenate(blocks).T)
    if not np.isfinite(channels).all():
        raise InputError(f"can't read {source}: some samples are not numbers. Export it again as 16-bit WAV")
    samples = channels[channels.var(axis=1).argmax() if len(channels) > 1 else 0]
    return samples - samples.mean()


def _resampled(source: Source, frames: Iterator[Any]) -> Iterator[Floats]:
    """Blocks of shape (samples, channels) at 16 kHz."""
    import av
    import soxr

    to_float = av.AudioResampler(format="flt")
    layout = resampler = None
    for frame in frames:
        rate, channels = frame.sample_rate, frame.layout.nb_channels
        if layout is None:
            layout = rate, channels
            if not 8_000 <= rate <= 384_000 or channels > 16:
                raise InputError(
                    f"{source} has {channels} channels at {rate} Hz. Use at most 16, at 8 to 384 kHz"
                )
            resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, channels)
        elif layout != (rate, channels):
            raise InputError(f"can't read {source}: its sound format changes midway. Export it again")
        for converted in to_float.resample(frame):
            block: Any = converted.to_ndarray().reshape(-1, channels)
            yield resampler.resample_chunk(block) if resampler else block
    if resampler:
        yield resampler.resample_chunk(np.empty((0, channels), np.float32), last=True)

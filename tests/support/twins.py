"""Write one photo, recording or video again in the forms that people have."""

from fractions import Fraction

import av
import numpy as np
import pillow_heif
import soxr
from PIL import Image

# What a camera held that way stores, for each EXIF orientation.
STORED = {
    1: None,
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def _oriented(orientation, **options):
    def save(image, path):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = image if STORED[orientation] is None else image.transpose(STORED[orientation])
        stored.save(path, exif=exif.tobytes(), quality=95, **options)

    return save


def _deep(gain):
    return lambda image, path: Image.fromarray(np.asarray(image.convert("L"), np.uint16) * gain).save(path)


def _mode(mode, **options):
    return lambda image, path: image.convert(mode).save(path, **options)


def _heic(image, path):
    pillow_heif.register_heif_opener()
    _oriented(6, enc_params={"preset": "ultrafast"})(image, path)


PHOTOS = {
    **{f"exif{n}.jpg": _oriented(n) for n in STORED},
    "turned.webp": _oriented(6),
    "turned.tiff": lambda image, path: image.transpose(STORED[6]).save(path, tiffinfo={0x0112: 6}),
    "IMG_0001.HEIC": _heic,
    "Zoë at the café.JPG": _mode("RGB", quality=95, progressive=True),
    "grey.png": _mode("L"),
    "alpha.png": _mode("RGBA"),
    "grey-alpha.png": _mode("LA"),
    "cmyk.jpg": _mode("CMYK", quality=95),
    "16-bit.png": _deep(257),
    "12-bit.tif": _deep(16),
    "really a png.jpg": _mode("RGB", format="PNG"),
}


def _add_sound(output, channels, codec, rate):
    layout = "mono" if len(channels) == 1 else "stereo"
    stream = output.add_stream(codec, rate=rate, layout=layout)
    samples = soxr.resample(np.stack(channels, axis=1).astype(np.float32), 16_000, rate)
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples).reshape(1, -1), "flt", layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
    output.mux([*stream.encode(frame), *stream.encode(None)])


def write_sound(path, *channels, codec="pcm_s16le", rate=16_000):
    with av.open(str(path), "w") as output:
        _add_sound(output, channels, codec, rate)
    return path


def _sound(shape=lambda x: [x], **options):
    return lambda samples, path: write_sound(path, *shape(samples), **options)


SOUNDS = {
    **{f"{rate}.wav": _sound(rate=rate) for rate in (8_000, 22_050, 44_100, 96_000)},
    "dead left.wav": _sound(lambda x: [0 * x, x], rate=48_000),
    "dead right.WAV": _sound(lambda x: [x, 0 * x]),
    "inverted.wav": _sound(lambda x: [x, -x]),
    "24-bit.wav": _sound(codec="pcm_s24le", rate=48_000),
    "float.wav": _sound(codec="pcm_f32le"),
    "lossless.flac": _sound(codec="flac"),
    "mémo.mp3": _sound(codec="libmp3lame", rate=44_100),
    "message.ogg": _sound(codec="libopus", rate=48_000),
    "New Recording.m4a": _sound(codec="aac", rate=44_100),
    "offset.wav": _sound(lambda x: [x + 0.2]),
    "quiet.wav": _sound(lambda x: [x / 100], codec="pcm_s24le"),
    "late.wav": _sound(lambda x: [np.concatenate([np.zeros(30 * 16_000), x])]),
}


def write_video(path, frames, samples=None, rotation=0, fps=30):
    """H.264 and AAC as a phone stores them: pixels as the sensor lay, and a matrix that turns them."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", rate=fps, options={"preset": "ultrafast", "crf": "18"})
        picture = stream.codec_context
        picture.height, picture.width = np.rot90(frames[0], -rotation // 90).shape
        picture.pix_fmt = "yuv420p"
        stream.set_display_rotation(rotation)
        if samples is not None:
            _add_sound(output, [samples], "aac", 48_000)
        for grey in frames:
            stored = np.repeat(np.rot90(grey, -rotation // 90)[..., None], 3, axis=2)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "rgb24")))
        output.mux(stream.encode(None))
    return path

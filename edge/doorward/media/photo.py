"""A photo of any format and depth as upright grey pixels, read in bounded memory."""

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from doorward.errors import InputError
from doorward.media.arrays import Grey
from doorward.media.files import Source, opened

MAX_BYTES = 120_000_000
MAX_PIXELS = 210_000_000
MAX_SIDE = 65_535
MAX_DECODER_BYTES = 250_000_000
LONGEST_SIDE = 2048
BAND_PIXELS = 500_000

ORIENTATION = 0x0112
MIRRORED = (2, 4, 5, 7)
QUARTER_TURNS = {3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}

FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF", "BMP", "PPM", "GIF")

Band = Callable[[int, int], Any]
"""Gives a picture's rows from one to another, as a Pillow image."""


@functools.cache
def _pillow() -> Any:
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this figure, and refuses at twice it
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    return Image


def read_image(source: Source, longest_side: int = LONGEST_SIDE) -> Grey:
    """An upright grey image, shrunk if it is longer than `longest_side`."""
    pillow = _pillow()
    with opened(source, MAX_BYTES) as file:
        try:
            image = pillow.open(file, formats=FORMATS)
            _check_size(source, image, file, longest_side)
            if image.format == "HEIF":
                del image  # it holds a copy of the file
                return _shrunk(*_decode_heif(file), longest_side)
            image.draft("L", _fitted(image.size, longest_side))
            image.load()  # a TIFF turns itself here, and drops the tag
            orientation = image.getexif().get(ORIENTATION)
            grey = _shrunk(
                image.size, lambda top, bottom: image.crop((0, top, image.width, bottom)), longest_side
            )
        except pillow.DecompressionBombError:
            raise _too_large(source, MAX_PIXELS) from None
        except pillow.UnidentifiedImageError:
            raise InputError(
                f"can't read {source}: it is not a photo. Use JPEG, PNG, HEIC, WebP, TIFF or BMP"
            ) from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            raise InputError(f"can't read {source}: the photo is damaged ({error}). Copy it again") from error
    # Not exif_transpose, which copies the full-size colour image and fails on tags that it can't write back.
    return np.rot90(
        grey[:, :: -1 if orientation in MIRRORED else 1], QUARTER_TURNS.get(orientation, 0)
    ).copy()


def _too_large(source: Source, pixels: float) -> InputError:
    return InputError(
        f"{source} is larger than the limit of {pixels // 10**6:.0f} megapixels for a photo of its kind. "
        "Save it smaller, as a JPEG"
    )


def _check_size(source: Source, image: Any, file: BinaryIO, longest_side: int) -> None:
    if max(image.size) > MAX_SIDE:
        raise InputError(f"{source} is longer than the limit of {MAX_SIDE} pixels a side. Crop it")
    per_pixel = _decoder_bytes_per_pixel(image, file, longest_side)
    # These decoders take the file whole, and any format's metadata is kept.
    copies = 2 if image.format in ("WEBP", "HEIF") else 1
    limit = (MAX_DECODER_BYTES - copies * file.seek(0, 2)) / per_pixel
    if image.width * image.height > limit:
        raise _too_large(source, limit)


def _decoder_bytes_per_pixel(image: Any, file: BinaryIO, longest_side: int) -> float:
    """What the decoder will hold at its peak, judged from the header that has just been read."""
    stored = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    match image.format:
        case "JPEG" | "MPO":
            reduction = max(n for n in (1, 2, 4, 8) if n == 1 or n * longest_side <= max(image.size))
            return (4 if image.mode == "CMYK" else 1) / reduction**2 + _jpeg_coefficient_bytes(image, file)
        case "HEIF":
            planes = {420: 1.5, 422: 2}.get(image.info.get("chroma"), 3)
            opaque = planes * (3 if image.info["bit_depth"] > 8 else 1) + 3  # YCbCr, then RGB
            return opaque * (2 if "A" in image.mode else 1 if image.info.get("tiling") else 1.25)
        case "WEBP":
            return 17  # two canvases, a copy and the image
        case "TIFF":
            tags = image.tag_v2
            strip = tags.get(322, tags[256]) * tags.get(323, min(tags.get(278, tags[257]), tags[257]))
            unpacked = max(stored, len(image.getbands()) * max(tags.get(258, (1,))) / 8)
            turned = tags.get(ORIENTATION, 1) != 1
            return stored * (1 + turned) + unpacked * strip / (image.width * image.height)
        case "PNG" if not image.is_animated:
            return stored
        case _:
            return 3 * stored  # Pillow's Python decoders and its animations work on copies


def _jpeg_coefficient_bytes(image: Any, file: BinaryIO) -> float:
    """A JPEG in one scan is shrunk as it is read. One in several keeps every coefficient until the last."""
    file.seek(-10, 1)
    scan_of_one_colour = file.read(4) == b"\xff\xda\x00\x08" and image.layers > 1
    if not (image.info.get("progressive") or scan_of_one_colour):
        return 0
    blocks = [across * down for _, across, down, _ in image.layer]
    return 2 * sum(blocks) / max([1, *blocks])


def _decode_heif(file: BinaryIO) -> tuple[tuple[int, int], Band]:
    """Read from libheif's own buffer, which is upright. Pillow's copy of it would double the memory."""
    import pillow_heif

    file.seek(0)
    photo = pillow_heif.open_heif(file, remove_stride=False)
    data, stride, (width, _) = memoryview(photo.data), photo.stride, photo.size
    return photo.size, lambda top, bottom: _pillow().frombytes(
        photo.mode, (width, bottom - top), data[top * stride : bottom * stride], "raw", photo.mode, stride
    )


def _fitted(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    scale = min(1, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _shrunk(size: tuple[int, int], band: Band, longest_side: int) -> Grey:
    """Convert and shrink a band at a time, so that there is never a second copy at full size."""
    width, height = _fitted(size, longest_side)
    rows = max(1, BAND_PIXELS * height // math.prod(size))
    parts = []
    for first in range(0, height, rows):
        last = min(first + rows, height)
        top, bottom = first * size[1] / height, last * size[1] / height
        grey = _grey(band(int(top), math.ceil(bottom)))
        box = (0, top - int(top), size[0], bottom - int(top))
        parts.append(np.asarray(grey.resize((width, last - first), _pillow().Resampling.BOX, box)))
    if parts[0].dtype != np.uint8:
        # Pillow would clip these at 255, and cameras fill anything from 10 to 16 of the bits.
        gain = 255 / 2 ** np.ceil(np.log2(max(1, *(part.max() for part in parts))))
        parts = [(part * gain).round().astype(np.uint8) for part in parts]
    return np.concatenate(parts)


def _grey(image: Any) -> Any:
    """Eight bits deep, or floats if the picture has more."""
    pillow = _pillow()
    if image.mode.startswith(("I", "F")):
        return pillow.fromarray(np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        paper = pillow.new("L", image.size, 255)
        paper.paste(image.convert("L"), mask=image.getchannel("A"))
        return paper
    return image if image.mode == "L" else image.convert("L")

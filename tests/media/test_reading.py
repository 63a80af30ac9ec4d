import io
import os
import struct
import subprocess
import zlib
from shutil import which

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from doorward.errors import InputError
from doorward.media import files, video
from doorward.media.files import Upload
from doorward.media.photo import read_image
from doorward.media.sound import read_sound
from support.twins import PHOTOS, SOUNDS, write_sound, write_video

# Smooth, and unlike itself under every turn and flip.
PICTURE = cv2.resize(np.random.default_rng(0).integers(20, 235, (4, 6), np.uint8), (96, 64))
TIME = np.arange(16_000) / 16_000
TONES = (np.hanning(16_000) * 0.2 * (np.sin(2 * np.pi * 330 * TIME) + np.sin(5000 * TIME**2))).astype("f4")


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("name", PHOTOS)
def test_a_photo_reads_like_its_clean_twin(name, tmp_path):
    PHOTOS[name](Image.fromarray(PICTURE).convert("RGB"), tmp_path / name)
    assert difference(read_image(tmp_path / name), PICTURE) < 2


def test_transparent_pixels_show_as_paper(tmp_path):
    Image.new("RGBA", (4, 4), (9, 9, 9, 0)).save(tmp_path / "a.png")
    assert (read_image(tmp_path / "a.png") == 255).all()


def test_48_megapixels_are_shrunk(tmp_path):
    PHOTOS["exif6.jpg"](Image.fromarray(cv2.resize(PICTURE, (8064, 6048))), tmp_path / "big.jpg")
    grey = read_image(tmp_path / "big.jpg")
    assert grey.shape == (1536, 2048)
    assert difference(cv2.resize(grey, (96, 64)), PICTURE) < 2


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [8_000, 11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    with pytest.raises(InputError, match=r"huge\.png is larger than the limit of (62|210) megapixels"):
        read_image(Upload("huge.png", io.BytesIO(png)))


@pytest.mark.parametrize("name", SOUNDS)
def test_a_recording_reads_like_its_clean_twin(name, tmp_path):
    SOUNDS[name](TONES, tmp_path / name)
    samples = read_sound(tmp_path / name)
    assert samples.dtype == np.float32
    start = 30 * 16_000 if name == "late.wav" else 0
    assert abs(len(samples) - start - len(TONES)) < 800
    heard = samples[start : start + len(TONES)] * (100 if name == "quiet.wav" else 1)
    assert np.std(heard - TONES) < 0.1 * TONES.std()
    assert abs(samples.mean()) < 1e-4


def test_a_long_recording_is_refused_even_if_its_header_gives_no_length(tmp_path):
    path = write_sound(tmp_path / "long.flac", np.tile(TONES, 3), codec="flac")
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)  # STREAMINFO's sample count
    for source in (path, Upload("streamed.flac", io.BytesIO(content))):
        with pytest.raises(InputError, match="longer than the limit of 2 s"):
            read_sound(source, max_seconds=2)


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    write_sound(tmp_path / "nan.wav", np.full(800, np.nan), codec="pcm_f32le")
    with pytest.raises(InputError, match="not numbers"):
        read_sound(tmp_path / "nan.wav")


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "other.wav", TONES)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not a recording"):
        read_sound("list.wav")


@pytest.mark.parametrize("name, rotation", [("a.mp4", 0), ("a.mp4", 90), ("A.MOV", -90), ("a.mov", 180)])
def test_a_phone_video_is_upright_thinned_and_has_its_sound(name, rotation, tmp_path):
    path = write_video(tmp_path / name, [PICTURE] * 30, TONES, rotation)
    times, frames = zip(*video.read_frames(path), strict=True)
    assert times == pytest.approx(np.arange(15) / 15, abs=0.03)
    assert difference(frames[-1], PICTURE) < 2
    assert np.std(read_sound(path)[:16_000] - TONES) < 0.1 * TONES.std()


@pytest.mark.skipif(not which("ffmpeg"), reason="needs ffmpeg")
def test_a_video_is_turned_as_ffmpeg_turns_it(tmp_path):
    path = write_video(tmp_path / "a.mp4", [PICTURE], rotation=-90)
    subprocess.run(["ffmpeg", "-v", "error", "-i", path, tmp_path / "a.png"], check=True)
    assert difference(next(video.read_frames(path))[1], read_image(tmp_path / "a.png")) < 2


def test_a_video_without_sound_picture_or_end_says_so(tmp_path):
    with pytest.raises(InputError, match="no sound track"):
        read_sound(write_video(tmp_path / "mute.mp4", [PICTURE]))
    with pytest.raises(InputError, match="no picture"):
        next(video.read_frames(write_sound(tmp_path / "a.wav", TONES)))
    with pytest.raises(InputError, match="longer than the limit of 120 s"):
        next(video.read_frames(write_video(tmp_path / "long.mp4", [PICTURE] * 125, fps=1)))


@pytest.mark.parametrize("read", [read_image, read_sound, lambda f: list(video.read_frames(f))])
def test_each_unreadable_file_names_its_cause(read, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("a shopping list\n" * 20)
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", files.MAX_BYTES + 1)
    os.mkfifo(tmp_path / "pipe")
    causes = {"absent": "No such", "empty": "empty", "text": "not a", "huge": "limit", "pipe": "not a file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read(tmp_path / name)


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intact")
    for name in ("exif6.jpg", "alpha.png", "turned.webp", "turned.tiff", "IMG_0001.HEIC"):
        PHOTOS[name](Image.fromarray(PICTURE).convert("RGB"), folder / name)
    for name in ("24-bit.wav", "lossless.flac", "mémo.mp3", "message.ogg", "New Recording.m4a"):
        SOUNDS[name](TONES[:4000], folder / name)
    write_video(folder / "a.mp4", [PICTURE] * 3, TONES[:4000])
    return [path.read_bytes() for path in sorted(folder.iterdir())]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 2**32))
def test_damaged_files_are_read_or_refused_but_never_crash(intact, seed):
    random = np.random.default_rng(seed)
    for content in intact:
        damaged = np.frombuffer(content, np.uint8)[: random.integers(1, 2 * len(content))].copy()
        damaged[random.integers(0, min(len(damaged), 600), 3)] = random.integers(0, 256, 3)
        upload = Upload("damaged", io.BytesIO(damaged.tobytes()))
        for read in (read_image, read_sound, lambda f: next(video.read_frames(f))[1]):
            try:
                assert np.isfinite(read(upload)).all()
            except InputError as error:
                assert "damaged" in str(error)


def test_stray_files_in_a_folder_are_skipped(tmp_path):
    for name in ("b.JPG", "trip/a.heic", ".DS_Store", "Thumbs.db", "._b.JPG", "__MACOSX/c.jpg", "note.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert files.within(tmp_path, files.IMAGE_ENDINGS) == [tmp_path / "b.JPG", tmp_path / "trip/a.heic"]

"""No command passes 400 MB, whatever the file. Each runs in a process of its own, which reports its peak."""

import re
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shutil import which
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, Request, build_opener

import numpy as np
import pillow_heif
import psutil
import pytest
from PIL import Image
from werkzeug.datastructures import FileStorage
from werkzeug.test import stream_encode_multipart

from doorward.media.sound import RATE
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.web.pages.enrol import UPLOAD_BYTES, UPLOAD_FILES
from support.console import PASSWORD, set_password
from support.twins import write_sound
from support.visitors import hopper

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="reads /proc"),
    pytest.mark.skipif(not which("ffmpeg"), reason="needs ffmpeg"),
]

MOST_BYTES = 400_000_000
# Not getrusage, whose figure a child inherits from the process that started it.
MEASURED = """
import atexit, pathlib
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
from doorward.cli import main
main()
"""


def within_memory(*arguments):
    """What the command printed."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURED, *map(str, arguments)], capture_output=True, text=True
    )
    assert peak_bytes(done.stdout) < MOST_BYTES
    return done.stdout + done.stderr


def peak_bytes(status):
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


@pytest.fixture
def grace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cast.enrol(Home(), "Grace", hopper())
    Image.fromarray(hopper().frame()).save("grace.png")
    write_sound("grace.wav", hopper().reply("4719"))


def enlarged(size):
    return Image.fromarray(hopper().frame()).resize(size, Image.Resampling.NEAREST)


PHOTOS = {
    "16-bit.png": lambda path: Image.fromarray(np.asarray(enlarged((12_600, 9_450))) * np.uint16(257)).save(
        path, compress_level=1
    ),
    "alpha.png": lambda path: enlarged((9_000, 6_750)).convert("RGBA").save(path, compress_level=1),
    "200 megapixels.jpg": lambda path: enlarged((16_320, 12_240)).save(path),
    "progressive.jpg": lambda path: enlarged((10_000, 7_500)).convert("RGB").save(path, progressive=True),
    "50 megapixels.heic": lambda path: pillow_heif.from_pillow(enlarged((8_160, 6_144)).convert("RGB")).save(
        path,
        tile_size=512,
        enc_params={"preset": "ultrafast", "x265:pools": "none", "x265:frame-threads": "1"},
    ),
}


@pytest.mark.parametrize("name", PHOTOS)
def test_a_photo_near_the_limit_is_recognised(name, grace):
    PHOTOS[name](name)
    assert "identity  Grace" in within_memory("check", "--face", name, "--voice", "grace.wav")


def test_ten_minutes_in_eight_channels(grace):
    last_of_eight = "apad,pan=7.1|c7=c0"
    ffmpeg("-i", "grace.wav", "-af", last_of_eight, "-t", 599, "-compression_level", 0, "eight.flac")
    assert "identity  Grace" in within_memory("check", "--face", "grace.png", "--voice", "eight.flac")


def test_twenty_long_recordings_enrol(tmp_path):
    Image.fromarray(hopper().frame()).save(tmp_path / "grace.png")
    speech = np.resize(np.concatenate(hopper().voice.enrolment()), 300 * RATE)
    recordings = [write_sound(tmp_path / "long.wav", speech)] * 20
    assert "Enrolled" in within_memory(
        "enroll", "Grace", "--face", tmp_path / "grace.png", "--voice", *recordings
    )


def film(name, size, frames, *options):
    scene = ("-loop", 1, "-t", frames / 25, "-i", "grace.png", "-i", "grace.wav")
    fitted = f"scale=-2:{size[1]}:flags=neighbor,pad={size[0]}:{size[1]}:-1:-1,format=yuv420p"
    ffmpeg(*scene, "-vf", fitted, "-c:v", "libx264", "-preset", "ultrafast", *options, name)


def test_8k_enrols_by_its_key_frames(grace):
    film("8k.mp4", (7680, 4320), 8, "-refs", 4)
    assert "Added to Grace" in within_memory("enroll", "Grace", "--add", "--video", "8k.mp4")


def test_a_video_that_keeps_too_many_frames_is_refused_in_time(grace):
    film("hoard.ts", (3840, 2160), 20, "-refs", 16)
    assert "needs more than the limit of 270 MB" in within_memory("check", "--video", "hoard.ts")


@contextmanager
def peaks_of_children(pid):
    """Gives a list that holds each reading of a child's peak so far."""
    peaks, done = [], threading.Event()

    def watch():
        while not done.wait(0.05):
            for child in psutil.Process(pid).children():
                with suppress(OSError, TypeError):  # it has just ended
                    peaks.append(peak_bytes(Path(f"/proc/{child.pid}/status").read_text()))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def test_the_consoles_largest_uploads(grace):
    PHOTOS["16-bit.png"]("16-bit.png")
    film("hoard.ts", (3840, 2160), 20, "-refs", 16)
    Path("padded.png").write_bytes(Path("grace.png").read_bytes().ljust(UPLOAD_BYTES // UPLOAD_FILES - 1000))
    set_password(Home())
    browser, pipe = build_opener(HTTPCookieProcessor), subprocess.PIPE

    def post(path, **fields):
        fields["csrf"] = re.search(r'"csrf" content="(.*?)"', browser.open(url).read().decode())[1]
        body, length, boundary = stream_encode_multipart(fields)
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "Content-Length": length}
        with body:
            browser.open(Request(url + path, body, headers)).close()

    def upload(field, names):
        with ExitStack() as stack:
            files = [FileStorage(stack.enter_context(Path(name).open("rb")), name) for name in names]
            post("api/enrol/upload", name="Grace", mode="add", consent="yes", **{field: files})

    command = [sys.executable, "-m", "doorward.web", Home().path]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as console:
        url = console.stdout.readline().strip()
        post("login", password=PASSWORD)
        with peaks_of_children(console.pid) as peaks:
            upload("photos", ["padded.png"] * (UPLOAD_FILES - 1) + ["16-bit.png"])
            with pytest.raises(HTTPError, match="400"):
                upload("videos", ["hoard.ts"])
        resident = psutil.Process(console.pid).memory_info().rss
    print(f"The upload peaked at {max(peaks) / 1e6:.0f} MB, beside {resident / 1e6:.0f} MB of console.")
    assert 250_000_000 < max(peaks) < MOST_BYTES and resident < 100_000_000

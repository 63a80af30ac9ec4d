"""Against a stand-in that behaves as picamera2 0.3.31 and 0.3.38 do by their source."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from doorward.devices.picamera import PiCamera
from doorward.errors import DeviceError
from doorward.settings import CameraSettings

# Each mode's size, frame rate and crop.
VERSION_1 = [
    ((640, 480), 58.9, (16, 0, 2560, 1920)),
    ((1296, 972), 46.3, (0, 0, 2592, 1944)),
    ((1920, 1080), 32.8, (348, 434, 1928, 1080)),
    ((2592, 1944), 15.6, (0, 0, 2592, 1944)),
]
VERSION_2 = [
    ((640, 480), 103.3, (1000, 752, 1280, 960)),
    ((1640, 1232), 41.9, (0, 0, 3280, 2464)),
    ((1920, 1080), 47.6, (680, 692, 1920, 1080)),
    ((3280, 2464), 21.2, (0, 0, 3280, 2464)),
]
VERSION_3 = [
    ((1536, 864), 120.1, (768, 432, 3072, 1728)),
    ((2304, 1296), 56.0, (0, 0, 4608, 2592)),
    ((4608, 2592), 14.4, (0, 0, 4608, 2592)),
]


@pytest.fixture
def pi(monkeypatch):
    """The camera sees black on the left and white on the right."""
    pi = SimpleNamespace(modes=VERSION_2, attached=True, busy=False, hung=False, mode=None, open=0)

    class Picamera2:
        @staticmethod
        def global_camera_info():
            return [{"Num": 0}] * pi.attached

        def __init__(self):
            reading, self.notifyme_w = os.pipe()
            self.notifymeread, self.is_open = os.fdopen(reading, "rb"), False
            self.global_camera_info()[0]
            if pi.busy:
                raise RuntimeError("Camera __init__ sequence did not complete.")
            self.is_open, self.waiting = True, False
            self.sensor_modes = [
                {"size": size, "fps": fps, "crop_limits": crop, "bit_depth": 10}
                for size, fps, crop in pi.modes
            ] or [{"format": "MJPEG"}]
            pi.open += 1

        def create_video_configuration(self, main, *, colour_space=None, controls=None, sensor=None):
            return {"main": main, "colour_space": colour_space or "Smpte170m", "sensor": sensor or {}}

        def configure(self, configuration):
            self.configuration = configuration
            wanted = configuration["sensor"].get("output_size", configuration["main"]["size"])
            sizes = [size for size, _, _ in pi.modes]
            pi.mode = min(sizes, key=lambda size: abs(size[0] - wanted[0]), default=None)

        def camera_configuration(self):
            return self.configuration

        def start(self):
            pass

        def capture_array(self, name, wait=None):
            assert isinstance(wait, float), "without a timeout, it can wait for ever"
            if pi.hung:
                self.waiting = True
                raise TimeoutError
            width, height = self.configuration[name]["size"]
            black, white = (0, 255) if self.configuration["colour_space"] == "Sycc" else (16, 235)
            planes = np.full((height * 3 // 2, -(-width // 64) * 64), 128, np.uint8)
            planes[:height, : width // 2], planes[:height, width // 2 : width] = black, white
            return planes

        def cancel_all_and_flush(self):
            self.waiting = False

        def close(self):
            assert not self.waiting, "it would queue behind the capture"
            self.notifymeread.close()
            os.close(self.notifyme_w)
            pi.open -= 1

    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=Picamera2))
    colour_spaces = SimpleNamespace(Sycc=lambda: "Sycc")
    monkeypatch.setitem(sys.modules, "libcamera", SimpleNamespace(ColorSpace=colour_spaces))
    return pi


def images(**settings):
    return PiCamera(CameraSettings(source="picamera", **settings)).images()


def test_the_pi_camera_gives_full_range_y_without_padding_and_never_waits_for_ever(pi):
    frames = images(width=400, height=300)
    image = next(frames)
    assert (image.shape, np.unique(image).tolist()) == ((300, 400), [0, 255])
    pi.hung = True
    with pytest.raises(DeviceError, match="stopped sending"):
        next(frames)
    assert pi.open == 0


@pytest.mark.parametrize(
    ("modes", "settings", "mode", "shape"),
    [
        (VERSION_1, {}, (1296, 972), (480, 640)),
        (VERSION_2, {}, (1640, 1232), (480, 640)),
        (VERSION_2, {"width": 1920}, (3280, 2464), (1442, 1920)),
        (VERSION_2, {"width": 1920, "fps": 30}, (1640, 1232), (1232, 1640)),
        (VERSION_3, {}, (2304, 1296), (360, 640)),
        (VERSION_3, {"fps": 60}, (2304, 1296), (360, 640)),
        ([], {}, None, (480, 640)),
    ],
)
def test_the_whole_field_of_view_is_used(pi, modes, settings, mode, shape):
    pi.modes = modes
    assert (next(images(**settings)).shape, pi.mode) == (shape, mode)


@pytest.mark.parametrize(("attached", "message"), [(False, "no Pi camera"), (True, "no other program")])
def test_retrying_a_missing_or_busy_camera_leaks_no_descriptor(pi, attached, message):
    pi.attached, pi.busy, before = attached, True, psutil.Process().num_fds()
    for _ in range(20):
        with pytest.raises(DeviceError, match=message):
            next(images())
    assert psutil.Process().num_fds() <= before

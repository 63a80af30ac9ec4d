import time

import cv2
import numpy as np
import pytest

from doorward.devices.assembly import Devices, open_sensors
from doorward.devices.speaker import CLIPS, render
from doorward.door.phrases import PHRASES
from doorward.errors import InputError
from doorward.store.home import Home

RECORDING = str(CLIPS / "welcome.wav")


@pytest.fixture
def settings():
    home = Home()
    home.change_settings("lock", pin=17, unlock_level="high")
    return home.settings()


@pytest.fixture
def photo(tmp_path):
    cv2.imwrite(path := str(tmp_path / "photo.PNG"), np.full((48, 64), 9, np.uint8))
    return path


def test_a_file_never_drives_a_real_pin(settings, photo):
    sources = [(None, None), ("picamera", "USB"), (photo, None), (None, RECORDING), (photo, RECORDING)]
    assert [Devices.of(settings, *pair).pins.simulated for pair in sources] == [
        False,
        False,
        True,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("camera", "microphone", "message"),
    [
        ("gone.mp4", None, "gone.mp4"),
        (None, "gone.wav", "gone.wav"),
        (RECORDING, None, "no picture"),
        ("file://clip.mp4", None, "URL"),
    ],
)
def test_a_source_that_cannot_work_is_refused_at_once(settings, camera, microphone, message):
    with pytest.raises(InputError, match=message):
        Devices.of(settings, camera, microphone)


def test_files_play_no_faster_than_real_time(settings, photo):
    began, samples = time.monotonic(), 0
    with open_sensors(settings, photo, RECORDING) as lease:
        while samples < 16_000:
            samples += sum(len(sound.samples) for sound in lease.take(1)[1])
    assert time.monotonic() - began >= 1


def test_the_door_has_a_clip_for_all_it_says():
    assert all(0.2 < len(render([word])) / 16_000 < 4 for word in [*PHRASES, *"0123456789"])

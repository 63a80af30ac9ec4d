"""A camera's sound: real streams from FFmpeg over HTTP and, where mediamtx is installed, over RTSP."""

import traceback

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from doorward.devices.assembly import Devices, SensorLease
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.devices.speaker import Speaker, render
from doorward.devices.stream_sound import SKEW_SECONDS, StreamClock
from doorward.errors import InputError
from doorward.media.captured import Sound
from doorward.settings import Settings
from support.door import RATE, eventually
from support.media_servers import Mjpeg, flash_and_beep


def devices(camera, microphone):
    settings = Settings()
    return Devices.of(replace(settings, speaker=replace(settings.speaker, device="none")), camera, microphone)


class Recorder(SensorBuffer):
    """Keeps every frame, however slow the test is."""

    def __init__(self):
        super().__init__()
        self.frames, self.sounds = [], []

    def put(self, frame=None, sound=None):
        super().put(frame, sound)
        self.frames += [frame] if frame else []
        self.sounds += [sound] if sound else []

    def flashes(self):
        bright = [(frame.time, frame.grey.mean() > 128) for frame in self.frames.copy()]
        return [time for (_, before), (time, now) in zip(bright, bright[1:], strict=False) if now > before]  # noqa: RUF007

    def beeps(self):
        loud = np.concatenate(
            [[], *(s.time + np.flatnonzero(np.abs(s.samples) > 0.2) / RATE for s in self.sounds.copy())]
        )
        return loud[np.diff(loud, prepend=np.inf) > 0.3]


@pytest.mark.parametrize(("scheme", "codec"), [("http", "aac"), ("rtsp", "aac"), ("rtsp", "pcm_mulaw")])
def test_a_flash_and_its_beep_get_one_time(scheme, codec, tmp_path):
    sensors = Recorder()
    with flash_and_beep(scheme, codec, tmp_path) as url:
        door = devices(url, url)
        with door.sensing(sensors):
            eventually(lambda: len(sensors.flashes()) >= 3 and len(sensors.beeps()) >= 3)
    assert len(door.feeds) == 1
    assert np.median([np.abs(sensors.beeps() - flash).min() for flash in sensors.flashes()]) < 0.1
    samples = np.concatenate([sound.samples for sound in sensors.sounds])
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) == pytest.approx(1000, abs=10)


def test_sound_may_come_from_another_stream_than_the_picture(tmp_path):
    sensors = Recorder()
    dark = Mjpeg(lambda: np.zeros((48, 64), np.uint8))
    with flash_and_beep("http", "aac", tmp_path) as url, dark, devices(dark.url, url).sensing(sensors):
        eventually(lambda: len(sensors.beeps()) and sensors.frames)
    assert not sensors.flashes()


def test_a_stream_without_sound_says_so_and_still_gives_its_picture():
    sensors = Recorder()
    with (
        Mjpeg(lambda: np.zeros((48, 64), np.uint8)) as camera,
        devices(camera.url, camera.url).sensing(sensors),
    ):
        eventually(lambda: len(sensors.frames) > 3)
        assert "carries no sound" in sensors.problems()["microphone"]


def test_a_wrong_password_or_url_names_the_microphones_setting_and_is_not_quoted():
    sensors = SensorBuffer()
    with Mjpeg(lambda: np.zeros((48, 64), np.uint8), login="door:right") as camera:
        with devices(camera.url, camera.url.replace("//", "//door:zq@")).sensing(sensors):
            eventually(lambda: "microphone.source" in sensors.problems()["microphone"])
        assert "zq" not in sensors.problems()["microphone"]
    mistyped = "rtsp:/door:zq@camera/1"
    with pytest.raises(InputError, match=r"microphone\.source") as refusal:
        devices("0", mistyped)
    assert "zq" not in "".join(traceback.format_exception(refusal.value))


def test_a_picture_that_arrives_after_its_sound_is_dated_with_it():
    clock = StreamClock()
    assert clock.place("sound", 7.0, 100.0) == 100
    assert clock.place("picture", 7.0, 100.3) == pytest.approx(100)
    assert clock.place("sound", 7.1, 100.5) == pytest.approx(100.1, abs=0.01)  # held up on the way


@given(st.lists(st.tuples(st.sampled_from(["sound", "picture"]), st.floats(-1e5, 1e5), st.floats(0, 3))))
def test_no_time_stamp_dates_anything_in_the_future_or_long_ago(arrivals):
    clock, now = StreamClock(), 0.0
    for track, stamp, step in arrivals:
        now += step
        assert -1e-6 <= now - clock.place(track, stamp, now) <= 1 + SKEW_SECONDS + 1e-6


def test_a_guided_enrolment_does_not_record_a_prompt_that_a_stream_brings_late():
    class Played(Speaker):
        def say(self, words):
            self.spoken = render(words)
            self.quiet_since = len(self.spoken) / RATE

    sensors, speaker = SensorBuffer(lambda: 60.0), Played()
    lease = SensorLease(sensors, speaker)
    lease.prompt("4719")
    heard = np.pad(speaker.spoken / 2, (RATE, 2 * RATE))
    for start in range(0, len(heard), 1024):
        sensors.put(sound=Sound(heard[start : start + 1024], start / RATE))
    assert np.abs(np.concatenate([sound.samples for sound in lease.take(0)[1]])).max() < 0.01

"""Real PyAudio, through a real sound server. Its device runs at 44.1 kHz in stereo, not at 16 kHz."""

import threading
from contextlib import contextmanager
from unittest.mock import MagicMock

import cv2
import numpy as np
import pytest

from doorward.devices import portaudio
from doorward.devices.microphone import MUTED_SECONDS, Microphone, MuteDetector, SampleClock
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.devices.speaker import Loudspeaker
from doorward.door.phrases import PROMPT_SECONDS
from doorward.store.home import Home
from doorward.tools.doctor import sensors
from support.door import RATE, eventually
from support.media_servers import Pulse


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    with Pulse(tmp_path_factory.mktemp("pa"), monkeypatch) as pulse:
        yield pulse


def heard(sensors, until):
    sounds = []
    eventually(lambda: sounds.extend(sensors.take(1)[1]) or (sounds and until(sounds[-1])))
    return sounds


def test_a_tone_arrives_at_its_pitch_also_after_the_server_died(pulse, capfd):
    sensors = SensorBuffer()
    with Microphone("pulse").running(sensors):
        heard(sensors, bool)
        pulse.__exit__()
        eventually(lambda: "microphone" in sensors.problems())
        pulse.__enter__()
        eventually(lambda: "microphone" not in sensors.problems())
        pulse.play(0.5 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE))
        end = sensors.clock()
        samples = np.concatenate([sound.samples for sound in heard(sensors, lambda sound: sound.time > end)])
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) == pytest.approx(1000, abs=5)
    assert np.percentile(np.abs(samples), 99) == pytest.approx(0.5, abs=0.03)
    assert "ALSA" not in capfd.readouterr().err


def test_all_of_the_prompt_is_heard_before_the_speaker_calls_it_quiet(pulse):
    sensors, speaker = SensorBuffer(), Loudspeaker("default", 1.0, lambda: None)
    with Microphone("default").running(sensors), speaker.running():
        heard(sensors, bool)
        speaker.say("47")
        sounds = heard(sensors, lambda sound: sound.time > speaker.quiet_since + 0.5)
    loud = [sound.end for sound in sounds if np.abs(sound.samples).max() > 0.02]
    assert len(loud) > 10 and max(loud) < speaker.quiet_since


def test_unknown_names_are_reported_with_the_known_ones(pulse):
    sensors, failures = SensorBuffer(), []
    speaker = Loudspeaker("no such thing", 1.0, lambda: failures.append(1))
    with Microphone("no such thing").running(sensors), speaker.running():
        speaker.say(["welcome"])
        eventually(lambda: "'pulse'" in sensors.problems()["microphone"] and speaker.problem)
    assert "no speaker is called" in speaker.problem and failures


def test_blocks_that_are_delivered_late_keep_their_time_and_a_loss_is_a_gap():
    timeline = SampleClock()
    starts = [timeline.place(0.02, arrived, False)[0] for arrived in (1.02, 1.3, 1.3, 1.3)]
    assert starts == pytest.approx([1, 1.02, 1.04, 1.06], abs=1e-3)
    assert timeline.place(0.02, 1.4, True) == (pytest.approx(1.38), True)
    assert timeline.place(0.02, 5, False) == (pytest.approx(4.98), True)


def test_a_url_given_as_the_microphone_is_not_quoted(pulse):
    sensors = SensorBuffer()
    with Microphone("rtsp://door:hunter2@127.0.0.1/sound").running(sensors):
        eventually(lambda: sensors.tried("microphone"))
    assert sensors.problems()["microphone"].startswith("no microphone can be a URL. Found: ")


def test_zeros_are_a_fault_that_stops_no_visit_and_ends_with_the_first_sound(pulse):
    sensors = SensorBuffer()
    with Microphone("default").running(sensors):
        eventually(lambda: "muted" in sensors.faults().get("microphone", ""))
        assert "microphone" not in sensors.problems()
        pulse.play(0.1 * np.sin(np.arange(RATE // 2)))
        eventually(lambda: "microphone" not in sensors.faults())


def test_a_stuck_level_is_muted_and_the_faintest_noise_on_one_channel_is_not():
    stuck, faint = np.full((320, 2), 0.01, np.float32), np.zeros((320, 2), np.float32)
    faint[7, 1] = 2**-15
    detector = MuteDetector()
    muted = [detector.muted(block, MUTED_SECONDS / 2) for block in (stuck, stuck, faint, stuck)]
    assert muted == [False, True, False, False]


@pytest.mark.parametrize("call", ["open", "write", "stop_stream"])
def test_a_speaker_that_hangs_is_reported_lets_the_door_listen_and_never_speaks_late(monkeypatch, call):
    now, hanging, freed, device = [0.0], threading.Event(), threading.Event(), MagicMock()
    device.get_output_latency.return_value = 0.0
    getattr(device, call).side_effect = lambda *_: (hanging.set(), freed.wait())

    @contextmanager
    def stream(*_):
        device.open()
        yield device, RATE, 1

    monkeypatch.setattr(portaudio, "stream", stream)
    speaker = Loudspeaker("default", 1.0, lambda: None, lambda: now[0])
    with speaker.running():
        speaker.say(["again", *"6706"])
        assert hanging.wait(10) and speaker.problem is None
        assert speaker.quiet_since < PROMPT_SECONDS
        now[0] = speaker.quiet_since
        assert "stuck" in speaker.problem
        speaker.say(["say", *"4719"])
        assert speaker.quiet_since == now[0]

        written = device.write.call_count
        freed.set()
        eventually(lambda: speaker.quiet_since > now[0])
        assert device.write.call_count == written and "stuck" in speaker.problem
        speaker.say(["welcome"])
        eventually(lambda: speaker.problem is None)


@pytest.mark.parametrize(("device", "failed"), [("default", False), ("no such thing", True)])
def test_the_doctor_plays_through_the_speaker(pulse, tmp_path, device, failed):
    cv2.imwrite(photo := str(tmp_path / "porch.png"), np.full((48, 64), 99, np.uint8))
    home = Home()
    home.change_settings("camera", source=photo)
    home.change_settings("speaker", device=device)
    findings = str(list(sensors.examine(home, home.settings())))
    assert ("speaker" in findings) == failed

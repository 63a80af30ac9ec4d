"""Real PyAudio, through a real sound server. Its device runs at 44.1 kHz in stereo, not at 16 kHz."""

import math

import numpy as np
import pytest

from doorward.devices.microphone import Microphone, Timeline
from doorward.devices.senses import Senses
from doorward.devices.speaker import Loudspeaker
from support.bench_rig import Pulse
from support.door import RATE, eventually


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    with Pulse(tmp_path_factory.mktemp("pa"), monkeypatch) as pulse:
        yield pulse


def heard(senses, until):
    sounds = []
    eventually(lambda: sounds.extend(senses.take(1)[1]) or (sounds and until(sounds[-1])))
    return sounds


def test_a_tone_arrives_at_its_pitch_also_after_the_server_died(pulse, capfd):
    senses = Senses()
    with Microphone("pulse").running(senses):
        heard(senses, bool)
        pulse.__exit__()
        eventually(lambda: "microphone" in senses.problems())
        pulse.__enter__()
        eventually(lambda: "microphone" not in senses.problems())
        pulse.play(0.5 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE))
        end = senses.clock()
        samples = np.concatenate([sound.samples for sound in heard(senses, lambda sound: sound.time > end)])
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) == pytest.approx(1000, abs=5)
    assert np.percentile(np.abs(samples), 99) == pytest.approx(0.5, abs=0.03)
    assert "ALSA" not in capfd.readouterr().err


def test_all_of_the_prompt_is_heard_before_the_speaker_calls_it_quiet(pulse):
    senses, speaker = Senses(), Loudspeaker("default", 1.0, lambda: None)
    with Microphone("default").running(senses), speaker.running():
        heard(senses, bool)
        speaker.say("47")
        sounds = heard(senses, lambda sound: sound.time > speaker.quiet_since + 0.5)
    loud = [sound.end for sound in sounds if np.abs(sound.samples).max() > 0.02]
    assert len(loud) > 10 and max(loud) < speaker.quiet_since


def test_unknown_names_are_reported_with_the_known_ones(pulse):
    senses, failures = Senses(), []
    speaker = Loudspeaker("no such thing", 1.0, lambda: failures.append(1))
    with Microphone("no such thing").running(senses), speaker.running():
        speaker.say(["welcome"])
        eventually(lambda: "'pulse'" in senses.problems()["microphone"] and speaker.quiet_since < math.inf)
    assert "no speaker is called" in speaker.problem and failures


def test_blocks_that_are_delivered_late_keep_their_time_and_a_loss_is_a_gap():
    timeline = Timeline()
    starts = [timeline.place(0.02, arrived, False)[0] for arrived in (1.02, 1.3, 1.3, 1.3)]
    assert starts == pytest.approx([1, 1.02, 1.04, 1.06], abs=1e-3)
    assert timeline.place(0.02, 1.4, True) == (pytest.approx(1.38), True)
    assert timeline.place(0.02, 5, False) == (pytest.approx(4.98), True)

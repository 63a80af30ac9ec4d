from pathlib import Path

import numpy as np
import pytest
from scipy.signal import correlate, lfilter

from doorward.speech.sinc import RATE
from doorward_training.sound.channel import Channel, Channels
from doorward_training.sound.codecs import CODECS
from doorward_training.sound.recordings import Recording, to_pcm
from doorward_training.sound.rooms import DIRECT, Rooms


def buzz(rows=1):
    """Noise with about the spectrum of speech."""
    sound = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(rows, RATE)))
    return (0.6 * sound / np.abs(sound).max(axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("codec", CODECS, ids=lambda codec: f"{codec.name}-{codec.rate}")
def test_a_codec_changes_the_sound_and_keeps_it_in_step(codec):
    (sound,) = buzz()
    heard = codec.round_trip(sound, 0.5)
    assert heard.shape == sound.shape
    assert abs(correlate(heard, sound).argmax() - len(sound) + 1) <= 1
    assert 1e-4 < (heard - sound).var() / sound.var() < 0.6


def test_a_measured_room_is_heard_at_the_ratio_that_is_reported():
    rng = np.random.default_rng(0)
    response = 0.1 * rng.normal(size=4000) * np.exp(-np.arange(4000) / 800)
    response[100] = 1
    rooms = Rooms([Recording(Path("hall.wav"), "", "", "rooms", to_pcm(response))])
    drawn = [rooms.draw(rng) for _ in range(20)]
    assert sum(len(room) < 4000 for room, _ in drawn) > 10
    for room, ratio_db in drawn:
        direct, echoes = np.split(np.square(room), [2 * DIRECT])
        assert 10 * np.log10(direct.sum() / echoes.sum()) == pytest.approx(ratio_db, abs=0.01)


def test_the_plain_channel_changes_nothing_and_no_channel_breaks_the_sound():
    rng, speech = np.random.default_rng(0), buzz(2)
    channels = Channels([Recording(Path("a.wav"), "a", "", "talk", to_pcm(np.tile(speech[0], 2)))])
    np.testing.assert_allclose(channels.play(Channel(), speech, rng), speech, atol=1e-5)
    for _ in range(40):
        heard = channels.play(channels.draw(rng), speech, rng)
        assert heard.shape == speech.shape and heard.dtype == np.float32
        assert 0.1 < np.abs(heard).max() < 1.5

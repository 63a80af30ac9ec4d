"""The door's own voice, with its real clips and the shipped digit network."""

import numpy as np
import pytest

from doorward.devices.speaker import render
from doorward.media.captured import Sound
from doorward.media.sound import RATE
from doorward.speech.echo import ECHO_SECONDS, EchoFilter, locate
from doorward.speech.listener import Listener
from doorward.tools.staging import cast
from doorward.tools.staging.actor import DigitVoice
from doorward.tools.staging.porch import Porch

PORCHES = {
    "plain": Porch(),
    "inaudible": Porch(door_gain=0),
    "loud": Porch(door_gain=1.4),
    "clipping": Porch(door_gain=4),
    "echoing": Porch(echo_seconds=0.6),
    "a loud stairwell": Porch(door_gain=2, echo_seconds=1.2),
    "a late stream": Porch(echo_seconds=0.3, microphone_delay=1.5),
}


@pytest.fixture(scope="module")
def voice():
    return DigitVoice.read(cast.VOICES / "john")


def filtered(porch, prompt, reply=None, reaction=0.0, block=320):
    """What the filter lets through, when it is said to begin, and the filter."""
    spoken, late = render(["say", *prompt]), int(porch.microphone_delay * RATE)
    sound = np.random.default_rng(0).normal(0, 3e-4, late + len(spoken) + 6 * RATE).astype(np.float32)
    sources = [(late, porch.door(spoken))]
    if reply is not None:
        sources.append((late + len(spoken) + int(reaction * RATE), porch.visitor(reply / 2)))
    for start, source in sources:
        sound[start:][: len(source)] += source
    echo, quiet_since = EchoFilter(spoken), len(spoken) / RATE + ECHO_SECONDS
    blocks = (Sound(sound[n : n + block].clip(-1, 1), n / RATE) for n in range(0, len(sound), block))
    passed = [part for each in blocks if (part := echo.feed(each, quiet_since))]
    samples = np.concatenate([part.samples for part in passed])
    assert passed[0].time + len(samples) / RATE == pytest.approx(len(sound) / RATE)
    return samples, passed[0].time, echo


@pytest.mark.parametrize("porch", PORCHES)
@pytest.mark.parametrize("prompt", ["4714", "9206", "8357"])
def test_no_digit_of_the_doors_own_is_heard(bundle, porch, prompt):
    assert not Listener(bundle).hear(filtered(PORCHES[porch], prompt)[0]).has_digits


@pytest.mark.parametrize(
    ("porch", "reaction"),
    [(name, -0.2) for name in ("plain", "inaudible", "loud", "echoing", "a late stream")]
    + [("clipping", 0.05), ("a loud stairwell", 0.6)],
)
def test_a_reply_that_starts_early_is_heard_whole(bundle, voice, porch, reaction):
    samples = filtered(PORCHES[porch], "9206", voice.say("9206"), reaction)[0]
    assert Listener(bundle).hear(samples, "9206").says("9206")


def test_the_size_of_the_blocks_does_not_matter(voice):
    small, large = (filtered(Porch(), "9206", voice.say("9206"), block=block) for block in (317, 2048))
    assert small[1] == pytest.approx(large[1])
    np.testing.assert_allclose(small[0], large[0], atol=1e-4)


def test_a_prompt_that_arrives_later_than_any_stream_should_is_still_known(voice):
    samples, _, echo = filtered(Porch(microphone_delay=3.0), "9206")
    assert echo.is_own(samples) and not echo.is_own(voice.say("9206"))


def test_the_prompt_is_found_to_the_sample_under_noise_and_never_in_another_voice(voice):
    spoken = render(["say", *"9206"])
    heard = np.pad(spoken, (1234, 0))
    assert locate(spoken, heard + np.random.default_rng(0).normal(0, 2 * spoken.std(), len(heard))) == 1234
    assert locate(spoken, voice.say("9206")) is None
    assert locate(spoken, np.zeros(RATE, np.float32)) is None


@pytest.mark.parametrize("spoken", [None, render(["say", *"9206"])], ids=["silent", "failed at once"])
def test_without_a_played_prompt_the_door_listens_from_the_speakers_time(spoken):
    echo, block = EchoFilter(spoken), np.ones(1600, np.float32)
    assert echo.feed(Sound(block, 0.0), 0.15) is None
    heard = echo.feed(Sound(block, 0.1), 0.15)
    assert (heard.time, len(heard.samples)) == (pytest.approx(0.15), 800)

"""The door's own prompt holds the right digits, and must still never count as the reply."""

from unittest.mock import Mock

import numpy as np
import pytest

from doorward.devices.speaker import render
from doorward.door.challenge import Challenge
from doorward.media.captured import Sound
from doorward.media.sound import RATE


@pytest.mark.parametrize("own", [True, False])
def test_the_doors_own_prompt_is_no_reply_however_late_it_is_heard(own):
    """While the door speaks, the microphone gives only hiss. The listener takes any sound for the digits."""
    spoken, hiss = render(["say", *"9206"]), np.random.default_rng(0).normal(0, 0.01, 8 * RATE).astype("f4")
    heard = Mock(samples=spoken if own else hiss, start=0, end=1, has_digits=True, says=lambda _: True)
    listener = Mock(ended=True, digit_count=4, finish=lambda: heard)
    challenge = Challenge(listener, Mock(verdict=lambda *_: Mock(delay=0.0, pending=False)), reply_seconds=6)
    reply = challenge.hear(Sound(hiss, 0), len(spoken) / RATE, spoken)
    assert bool(reply and reply.right_digits) is not own

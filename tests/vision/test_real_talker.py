"""The whole liveness check on videos of a real person."""

from itertools import permutations

import numpy as np
import pytest

from doorward.speech.listener import Listener
from doorward.vision.detect import FaceFinder
from doorward.vision.liveness import Liveness
from doorward_training.liveness.talking import Take


def watched(bundle, take, delay=0.0):
    liveness = Liveness.of(bundle)
    for grey, face, time in take.tracked(FaceFinder.of(bundle)):
        liveness.add(grey, face, time + delay)
    return liveness


def judged(liveness, speech, usual_delay=0.0):
    return liveness.verdict(speech.start, speech.end, speech.samples, usual_delay)


@pytest.fixture(scope="module")
def takes(bundle, samples):
    takes = [Take.read(path) for path in sorted(samples.glob("talking/*.mpg"))]
    return [(take, Listener.of(bundle).hear(take.sound)) for take in takes]


@pytest.mark.parametrize(("fps", "delay"), [(10, 0), (15, 1.5), (25, 0.5)])
def test_he_is_live_at_any_frame_rate_and_delay(bundle, takes, fps, delay):
    """The first reply to a late camera needs more proof, and one of these eight lacks it."""
    seen = [(watched(bundle, take.at(fps), delay), speech) for take, speech in takes]
    first = [judged(*reply) for reply in seen]
    assert sum(not verdict.live for verdict in first) <= bool(delay)
    assert np.median([verdict.delay for verdict in first]) == pytest.approx(delay, abs=0.06)
    assert all(judged(*reply, usual_delay=delay).live for reply in seen)


def test_under_the_sound_of_another_video_he_mostly_fails(bundle, takes):
    seen = [(watched(bundle, take.at(15)), speech) for take, speech in takes]
    assert np.mean([judged(a[0], b[1]).live for a, b in permutations(seen, 2)]) < 0.5


def test_he_is_live_before_a_fence(bundle, samples):
    take = Take.read(samples / "hard" / "talker-before-a-fence.mp4")
    assert judged(watched(bundle, take.at(15)), Listener.of(bundle).hear(take.sound)).live

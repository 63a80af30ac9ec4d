"""What the stage adds to a visit, in the toy world and on plain arrays."""

from dataclasses import replace

import numpy as np
import pytest

from doorward.tools.staging import backdrops
from doorward.tools.staging.actor import Manner, Setting
from doorward.tools.staging.porch import Porch
from support import door as toy


@pytest.mark.parametrize(
    ("manner", "porch"),
    [
        (Manner(), Porch()),
        (Manner(reaction_seconds=-0.1), Porch()),
        (Manner(reaction_seconds=5.5, pause_seconds=1), Porch()),
        (Manner(), Porch(camera_delay=1.5, microphone_delay=1.5)),
    ],
    ids=["on cue", "early", "past the time to begin", "a late stream"],
)
def test_a_resident_gets_in_at_once_and_the_parts_of_the_wait_are_told(manner, porch):
    with toy.running(toy.household()) as door:
        door.stage.porch, began = porch, door.stage.clock()
        outcome = door.visit(replace(toy.actor(toy.ANNA), manner=manner), 1)
    wait = outcome.wait
    assert outcome.opened and wait.whole == pytest.approx(door.pins.history[0][0] - began)
    assert (wait.retries, wait.gap) == (0, pytest.approx(manner.reaction_seconds))
    assert wait.reply == pytest.approx(4 * 0.3 + 3 * 0.125 + manner.pause_seconds)
    assert porch.camera_delay < wait.claim < porch.camera_delay + 1


def test_the_backdrop_stays_still_while_the_actor_crosses_it_and_leaves():
    backdrop, pose = backdrops.draw("fence", 200, 60, 10), np.full((80, 40), 255, np.uint8)
    setting = Setting(backdrop, np.ones(pose.shape, np.float32), place=lambda time: time)
    for time, covered in {-0.5: [], 0: range(20), 0.5: range(80, 120), 1: range(180, 200), 1.5: []}.items():
        assert np.flatnonzero((setting.show(pose, time) != backdrop).any(axis=0)).tolist() == list(covered)


@pytest.mark.parametrize("name", backdrops.BACKDROPS)
def test_a_backdrop_follows_from_its_seed(name):
    first, again, other = (backdrops.draw(name, 160, 120, 16, seed) for seed in (0, 0, 1))
    assert first.shape == (120, 160) and np.array_equal(first, again) and not np.array_equal(first, other)

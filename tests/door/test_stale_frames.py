"""A frame counts by when it was captured, not by when it arrives."""

from unittest.mock import Mock

import pytest

from doorward.devices.speaker import Speaker
from doorward.door.visit import VisitController
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.media.captured import Frame
from doorward.vision.track import LOST_SECONDS
from support import door as toy
from support.calibrated import toy_bundle


@pytest.mark.parametrize(("age", "kinds"), [(0, ["prompt"]), (LOST_SECONDS + 0.1, [])])
def test_a_frame_that_was_captured_long_ago_is_not_looked_at(age, kinds):
    anna, picture, events = toy.VECTORS[[toy.ANNA]], toy.actor(toy.ANNA).frame(), []
    policy = Mock(matcher=Matcher(toy_bundle(), [Template("Anna", anna, anna)]), barred=lambda _: None)
    policy.wait_seconds = policy.standing_seconds = lambda _: 0
    controller = VisitController(toy.models(), policy, Speaker(lambda: 0.0), pytest.fail, events.append, 6)
    for step in range(12):
        controller.step(age + step / 10, Frame(picture, step / 10), [])
    assert [event.kind for event in events] == kinds

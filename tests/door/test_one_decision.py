"""The daemon and `check` are given the same visit, with the shipped models."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from doorward import Gallery
from doorward.daemon.core import Daemon
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.stage import Stage
from support.twins import write_sound, write_video
from support.visitors import astronaut, hopper


class FilmedStage(Stage):
    """Keeps each frame and the sound that came with it, from the end of the prompt on."""

    def __init__(self):
        super().__init__(lockstep=True)
        self.frames, self.sounds, self.filming = [], [], False

    def running(self, sensors):
        def put(frame, sound):
            if self.filming and sound.time >= self.devices.speaker.quiet_since:
                self.frames.append(frame.grey)
                self.sounds.append(sound.samples)
            sensors.put(frame, sound)

        return super().running(Mock(put=put, settle=sensors.settle))


VISITORS = {
    "granted": hopper,
    "voice_mismatch": lambda: replace(hopper(), voice=astronaut().voice),
}


@pytest.mark.parametrize("why", VISITORS)
def test_the_daemon_and_check_give_the_same_verdict_and_scores(why, tmp_path, monkeypatch):
    monkeypatch.setattr("doorward.speech.prompts.draw", lambda: "4719")
    cast.enrol(Home(), "Grace", hopper())
    stage, events, visitor = FilmedStage(), [], VISITORS[why]()

    def decisions():
        daemon.flush()
        return [event for event in events if event.kind in ("granted", "denied")]

    with Daemon(Home(), stage.devices) as daemon:
        daemon.subscribe(events.append)
        stage.enter(replace(visitor, manner=replace(visitor.manner, reaction_seconds=1.0)))
        assert stage.wait(5, lambda: daemon.status().prompt)
        stage.filming = True
        assert stage.wait(20, lambda: not daemon.status().prompt)
        stage.leave()
        stage.filming = False
        assert stage.wait(5, decisions)
        (at_the_door,) = decisions()

    video = write_video(tmp_path / "visit.mp4", stage.frames, fps=15)
    sound = write_sound(tmp_path / "visit.wav", np.concatenate(stage.sounds))
    cast.enrol(Home(tmp_path / "twin"), "Grace", hopper())  # the first home may have learned from the visit
    with Gallery(tmp_path / "twin") as gallery:
        checked = gallery.check(voice=sound, video=video, digits="4719")

    details = at_the_door.details
    assert details.why == why
    assert (checked.granted, checked.reason) == (at_the_door.kind == "granted", at_the_door.reason)
    assert (checked.digits, checked.live) == (details.digits, details.live)
    assert checked.details["speech_seconds"] == pytest.approx(details.speech_seconds, abs=0.13)
    # The video is compressed, and its frames and steps of sound fall at slightly other moments.
    for name in (
        f"{trait}_{part}" for trait in ("face", "voice", "fused") for part in ("score", "threshold")
    ):
        assert checked.details[name] == pytest.approx(getattr(details, name), abs=1.0), name

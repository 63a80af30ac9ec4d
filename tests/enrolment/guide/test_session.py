"""Guided enrolment with the shipped models."""

import json

import pytest
from click.testing import CliRunner

from doorward.cli import main
from doorward.daemon.control.client import ControlClient
from doorward.daemon.services import services
from doorward.enrolment.guide.messages import CONSENT, EnrolmentRequest
from doorward.errors import DeviceError
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.web.guided import GuidedEnrolment
from support.door import eventually
from support.guided import staged_door


def enroll(*arguments, typed=None):
    return CliRunner().invoke(main, ["enroll", *arguments], input=typed)


def test_the_terminal_enrols_through_the_daemon_in_under_a_minute_and_the_door_then_opens(bundle):
    home, ada = Home(), cast.hopper(bundle)
    with staged_door(home) as door, services(door):
        began = door.stage.clock()
        with door.facing(ada):
            result = enroll("Ada", "--json", typed="y\n")
        assert result.exit_code == 0, result.output
        assert door.stage.clock() - began < 60
        assert CONSENT in result.stderr and "Look at the camera and say" in result.stderr
        assert json.loads(result.stdout)["speech_seconds"] >= 5
        assert not any(released for _, released in door.devices.pins.history)
        door.stage.wait(10)
        assert door.stage.visit(door, ada).opened
    with home.store() as store:
        assert store.people.get("Ada").consent == f"Agreed in the terminal: {CONSENT}"


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_without_consent_no_device_is_opened(typed, tmp_path):
    result = enroll("Ada", "--camera", str(tmp_path / "none.mp4"), typed=typed)
    assert result.exit_code == 1 and "consent" in result.stderr and "none.mp4" not in result.stderr


def test_an_enrolment_that_nobody_watches_is_cancelled(bundle):
    home = Home()
    with staged_door(home) as door, services(door), door.facing(cast.hopper(bundle)):
        guided = GuidedEnrolment(ControlClient(home), unwatched_seconds=-1)
        guided.start(EnrolmentRequest("Ada", "console"))
        assert "cancelled" in str(eventually(lambda: guided.watch().get("error")))
        assert not door.enrolling
    with home.store() as store:
        assert store.people.all() == []


def test_a_second_enrolment_waits_and_a_vanished_terminal_frees_the_door():
    home = Home()
    with staged_door(home) as door, services(door):
        first = ControlClient(home).enrol(EnrolmentRequest("Ada", "terminal"))
        eventually(lambda: door.enrolling)
        with pytest.raises(DeviceError, match="another enrolment"):
            ControlClient(home).enrol(EnrolmentRequest("Bo", "terminal")).follow(print)

        def interrupt(progress):
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            first.follow(interrupt)
        eventually(lambda: not door.enrolling)


def test_without_a_voice_the_guide_asks_for_no_digits(bundle):
    home = Home()
    with staged_door(home) as door, services(door), door.facing(cast.hopper(bundle)):
        result = enroll("Ada", "--no-voice", "--consent", "--json")
    assert result.exit_code == 0, result.output
    assert "and say" not in result.stderr and json.loads(result.stdout)["voices"] == 0

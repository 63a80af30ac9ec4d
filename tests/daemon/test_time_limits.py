"""No order to open is obeyed late."""

import time
from dataclasses import replace

import pytest

from doorward.daemon.control.client import ControlClient
from doorward.daemon.services import services
from doorward.door.orders import COMMAND_SECONDS, GRANT_SECONDS
from doorward.errors import CheckFailed, DeviceError
from doorward.tools.staging.stage import Stage
from support import door as toy
from support import toy_door
from support.door import ANNA, actor, eventually


@pytest.fixture
def house():
    return toy.household()


@pytest.mark.parametrize(("seconds", "opens"), [(GRANT_SECONDS / 2, True), (GRANT_SECONDS + 0.1, False)])
def test_a_pause_inside_the_decision_counts_against_the_grant(house, monkeypatch, seconds, opens):
    stage, pauses, verdict = Stage(lockstep=True, fps=10), [], toy.FakeLiveness.verdict
    stage.devices = replace(stage.devices, clock=lambda: stage.clock() + sum(pauses[:1]))
    monkeypatch.setattr(toy.FakeLiveness, "verdict", lambda *given: pauses.append(seconds) or verdict(*given))
    with toy.running(house, stage) as door:
        stage.enter(actor(ANNA))
        assert door.until("granted" if opens else "denied")
        assert (door.moves(), len(door.of("granted"))) == ([True] * opens, opens)
    with house.store() as store:
        assert [event.reason for event in store.log.query("denied")] == ["the decision came too late"][opens:]


def test_a_reply_that_spans_a_pause_is_denied_however_new_it_looks_and_the_next_one_counts(house):
    with toy.running(house) as door:
        door.stage.enter(actor(ANNA))
        assert door.until("prompt")
        door.stage.skip(GRANT_SECONDS + 0.1)
        assert door.until("denied")
        assert "too late" in door.of("denied")[0].reason and door.moves() == []
        assert door.until("granted")


@pytest.mark.parametrize("age", [COMMAND_SECONDS + 0.1, 1e6, -1e6])
def test_a_console_order_is_as_old_as_the_view_that_it_was_given_on(house, age):
    with toy.running(house) as door, services(door.daemon):
        client = ControlClient(house)
        with pytest.raises(CheckFailed, match="stayed locked"):
            client.unlock("console", client.look().status["stamp"] - age)
        assert door.moves() == []
        assert client.unlock("console", client.look().status["stamp"])
    with house.store() as store:
        [refusal] = store.log.query("denied")
    assert (refusal.reason, refusal.details) == ("an unlock command came too late", {"by": "console"})


def test_a_stopped_process_drops_the_reply_and_the_order_whose_sender_gave_up(house):
    with toy_door.process(house) as door:
        door.do("visit")
        eventually(lambda: door.of("prompt"))
        began = time.monotonic()
        with door.paused(), pytest.raises(DeviceError, match="no usable answer"):
            ControlClient(house).unlock("console")
        assert time.monotonic() - began > COMMAND_SECONDS, "the order must expire before its sender gives up"
        eventually(lambda: len(door.of("denied")) >= 2)
        assert {event["person"] for event in door.of("denied")[:2]} == {"Anna", None}
        assert door.of("unlocked") == []

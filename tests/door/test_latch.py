import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.daemon.lock_loop import LockLoop
from doorward.devices.pins import Pins
from doorward.door.latch import Latch

HOLD = 5.0
STEPS = st.lists(
    st.tuples(
        st.floats(0, 8),
        st.sampled_from(["tick", "tick", "grant", "command", "button", "door", "fault", "stop"]),
    ),
    max_size=60,
)


def latch(observe=False):
    events = []
    return Latch(HOLD, 60, observe, events.append), events


@given(STEPS, st.booleans(), st.booleans(), st.sampled_from([None, True, False]))
def test_opens_only_for_a_cause_and_closes_within_the_hold_time(steps, observe, pressed, door_open):
    machine, events = latch(observe)
    now, cause_at, stopped = 0.0, -math.inf, False
    machine.step(now, pressed, door_open)
    assert not machine.released
    for seconds, action in steps:
        now += seconds
        was_released, caused = machine.released, False
        if action in ("grant", "command"):
            caused = not (observe or stopped)
            assert machine.release(action, now) == caused
        elif action == "button":
            pressed = not pressed
            caused = pressed and not stopped
        elif action == "door" and door_open is not None:
            door_open = not door_open
        elif action == "fault":
            machine.lock(now, "a fault")
        elif action == "stop":
            stopped = True
            machine.stop(now)
        machine.step(now, pressed, door_open)
        cause_at = now if caused else cause_at
        assert machine.released == caused or (was_released and not caused)
        assert not machine.released or (now < cause_at + HOLD and not stopped)
        moves = [event.kind for event in events if event.kind in ("locked", "unlocked")]
        assert machine.released == (moves[-1:] == ["unlocked"])


class FlakyPins(Pins):
    broken = False

    def write(self, released, buzzing):
        if self.broken:
            raise OSError("no such device")
        super().write(released, buzzing)


@given(st.lists(st.sampled_from(["grant", "command", "break", "mend", "stop"]), max_size=12))
def test_under_any_pin_faults_the_pin_follows_a_cause_and_ends_locked(actions):
    pins = FlakyPins()
    lock_loop = LockLoop(latch()[0], pins, lambda: 0.0, lambda: None)
    assert not lock_loop.release("grant", 1), "the pins are not claimed yet"
    with lock_loop.running():
        caused = stopped = False
        for action in actions:
            if action in ("grant", "command"):
                released = lock_loop.release(action, 1)
                assert pins.released if released else (stopped or pins.broken)
                caused |= released
            elif action == "stop" and not pins.broken:
                lock_loop.stop()
                caused, stopped = False, True
            elif action in ("break", "mend"):
                pins.broken = action == "break"
            assert caused or not pins.released
        pins.broken = False
    assert not pins.released


def test_a_button_that_stays_pressed_opens_once():
    machine, events = latch()
    for now in range(30):
        machine.step(now, now > 0, None)
    assert [event.kind for event in events] == ["unlocked", "locked"]


def test_relocks_when_the_door_closes():
    machine, events = latch()
    machine.step(0, False, False)
    machine.release("grant", 1, "Anna")
    machine.step(2, False, True)
    machine.step(3, False, False)
    assert [event.kind for event in events] == ["unlocked", "door_opened", "door_closed", "locked"]


@pytest.mark.parametrize(("opened_at", "kind"), [(5.2, "door_opened"), (7, "forced_open")])
def test_a_door_that_opens_while_locked_was_forced(opened_at, kind):
    machine, events = latch()
    machine.release("command", 0)
    machine.step(5, False, False)
    machine.step(opened_at, False, True)
    assert events[-1].kind == kind
    assert machine.buzzing(opened_at + 1) == (kind == "forced_open")


def test_a_door_held_open_is_reported_once_and_buzzes_until_it_closes():
    machine, events = latch()
    for now in range(200):
        machine.step(now, False, True)
    assert [event.kind for event in events] == ["door_opened", "held_open"]
    assert machine.buzzing(200.1)
    machine.step(201, False, False)
    assert not machine.buzzing(202.1)

"""Grants for a lock that Home Assistant holds, the bell, and snapshots, over a real broker."""

import json
import time

import numpy as np
import pytest

from doorward.daemon.homeassistant import grants
from doorward.daemon.homeassistant.bridge import Bridge
from doorward.daemon.services import services
from doorward.door.events import DecisionDetails, Event, EventKind, Part, UnlockDetails
from doorward.door.sighting import Sighting
from doorward.identity.reasons import Reason
from doorward.store.home import Home
from support import keypad
from support.console import StandInDoor
from support.door import ANNA, actor, eventually, household, running


def connect(home, broker, **settings):
    home.change_settings("mqtt", host="127.0.0.1", port=broker.port, **settings)
    return home


def release(person, age=0.0):
    return Event(EventKind.UNLOCKED, "let in", person, UnlockDetails("grant"), time.time() - age)


def test_a_visit_sends_one_grant_and_an_observed_one_sends_none(broker):
    watcher, home = broker.start(), connect(household(), broker, smart_lock=True)
    for count, observe in enumerate((True, False), 1):
        with running(home, observe=observe) as door, Bridge(door.daemon) as bridge:
            eventually(lambda: bridge.problem is None)
            door.visit(actor(ANNA))
            eventually(lambda: len(watcher.heard("decision")) == count)  # noqa: B023
    [grant] = map(json.loads, watcher.heard("grant"))
    assert (grant["event_type"], grant["person"], grant["cause"]) == ("grant", "Anna", "grant")
    assert grant["expires"] == grant["issued"] + grants.LIFE_SECONDS
    late = broker.watch()
    late.wait("availability", "offline")
    assert not late.heard("grant")


def test_a_code_stays_unused_while_the_broker_is_down_and_opens_once_it_is_back(broker):
    home = connect(keypad.household(), broker, smart_lock=True)
    code = keypad.issue(home)
    with keypad.running(home) as door, Bridge(door.daemon) as bridge:
        assert door.enter(code).details.why is Reason.LOCK_UNREACHABLE
        assert not door.of("granted", "unlocked")
        watcher = broker.start()
        eventually(lambda: bridge.problem is None)
        assert door.enter(code).kind == "granted"
        assert [json.loads(one)["cause"] for one in eventually(lambda: watcher.heard("grant"))] == ["code"]
        assert door.enter(code).details.why is Reason.CODE_USED


@pytest.mark.parametrize("host", ["", "two..dots"])
def test_a_code_stays_unused_when_the_settings_name_no_usable_broker(host):
    home = keypad.household()
    home.change_settings("mqtt", host=host, smart_lock=True)
    code = keypad.issue(home)
    with keypad.running(home) as door, services(door.daemon):
        assert door.enter(code).details.why is Reason.LOCK_UNREACHABLE
    with home.store() as store:
        assert "used" not in [code.state(None) for code in store.codes.all()]


def test_a_late_grant_is_dropped_and_is_a_fault(broker):
    watcher, door = broker.start(), StandInDoor(connect(Home(), broker, smart_lock=True))
    with Bridge(door):
        watcher.wait("availability", "online")
        door.emit(release("Late", age=grants.LIFE_SECONDS))
        assert door.status().health[Part.SMART_LOCK] == grants.NOT_SENT
        door.emit(Event(EventKind.GRANTED, "match", "Ada", DecisionDetails(observed=True)))
        door.emit(release("Ada"))
        assert [json.loads(one)["person"] for one in eventually(lambda: watcher.heard("grant"))] == ["Ada"]
        assert door.status().health[Part.SMART_LOCK] is None
        broker.stop()
        eventually(lambda: door.status().health[Part.SMART_LOCK] == grants.NO_BROKER)


def test_the_bell_rings_and_its_picture_needs_both_switches(broker):
    watcher, door = broker.start(), StandInDoor(home := connect(Home(), broker))
    bell = Event(EventKind.BELL, "the bell was rung", sighting=Sighting(np.zeros((48, 64), np.uint8)))
    with Bridge(door):
        watcher.wait("availability", "online")
        door.emit(release("Ada"))
        for enabled, shared in ((False, False), (True, False), (False, True), (True, True)):
            home.change_settings("snapshots", enabled=enabled, home_assistant=shared)
            door.emit(bell)
        eventually(lambda: len(watcher.heard("bell")) == 4)
        [picture] = watcher.heard("snapshot")
        assert "JFIF" in picture and not watcher.heard("grant")
        eventually(lambda: dict(watcher.messages)["homeassistant/image/doorward/snapshot/config"])
    late = broker.watch()
    late.wait("availability", "offline")
    assert not late.heard("snapshot")

import socket
import threading
import time
from dataclasses import replace

import pytest

from doorward.daemon.subscriber_queue import CAPACITY, SubscriberQueue
from doorward.devices.pins import Pins
from doorward.door.events import Event, EventKind
from doorward.errors import DeviceError, InputError, StoreError
from doorward.identity.gallery import Template
from doorward.tools.staging.stage import Stage
from support import door as toy
from support.calibrated import toy_bundle
from support.door import ANNA, BEN, actor, eventually


@pytest.fixture
def house():
    return toy.household()


@pytest.fixture
def door(house):
    with toy.running(house) as door:
        yield door


def test_observing_decides_and_logs_but_opens_only_for_the_exit_button(house):
    with toy.running(house, observe=True) as door:
        assert door.visit(actor(ANNA)).granted
        assert door.of("granted")[0].details.observed
        assert not door.daemon.unlock("console", time.monotonic())
        assert door.moves() == []
        door.pins.pressed = True
        eventually(door.moves)


def test_an_unlock_command_is_audited(door, house):
    assert door.daemon.unlock("console", time.monotonic())
    assert not door.daemon.status().locked
    door.daemon.flush()
    with house.store() as store:
        assert store.log.query(kind="unlocked")[0].details == {"cause": "command", "by": "console"}


@pytest.mark.parametrize("sensor", ["camera", "microphone"])
def test_a_lost_sensor_is_reported_once_denies_and_comes_back(door, sensor):
    door.stage.wait(1)
    door.stage.unplugged = {sensor}
    door.stage.wait(2)
    assert not door.visit(actor(ANNA)).prompts
    assert [event.details.part for event in door.of("fault")] == [sensor]
    assert door.daemon.status().health[sensor]
    door.stage.unplugged = set()
    assert door.visit(actor(ANNA)).granted
    assert len(door.of("recovered")) == 1


def test_an_exception_in_inference_with_the_door_open_ends_locked(door):
    door.stage.enter(actor(ANNA))
    assert door.until("granted")
    door.eyes.error = RuntimeError("bad tensor")
    door.stage.wait(6)
    eventually(lambda: door.moves() == [True, False])
    assert ["bad tensor" in event.reason for event in door.of("fault")] == [True]
    door.eyes.error = None
    assert door.visit(actor(BEN)).granted


def test_the_relock_the_exit_button_and_the_watchdog_do_not_wait_on_inference(house, tmp_path, monkeypatch):
    house.change_settings("lock", hold_seconds=0.5)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    hung, freed = threading.Event(), threading.Event()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, toy.running(house, Stage()) as door:
        door.eyes.find = lambda _: hung.set() or (freed.wait() and [])
        try:
            assert hung.wait(60)
            door.pins.pressed = True
            eventually(lambda: door.moves() == [True, False], 30)
            systemd.bind("notify")
            systemd.settimeout(60)
            assert systemd.recv(99) == b"WATCHDOG=1"
        finally:
            freed.set()


def test_pins_that_fail_are_reported_starve_the_watchdog_and_are_locked_when_they_return(house, monkeypatch):
    class Failing(Pins):
        broken = False

        def write(self, released, buzzing):
            if self.broken:
                raise OSError("no such device")
            super().write(released, buzzing)

    beats = []
    monkeypatch.setattr("doorward.daemon.systemd.notify", beats.append)
    house.change_settings("lock", hold_seconds=0.5)
    with toy.running(house, Stage(lockstep=True, pins=Failing())) as door:
        door.daemon.unlock("console", time.monotonic())
        door.pins.broken = True
        door.stage.wait(1)
        eventually(lambda: door.daemon.health()["lock"])
        beats.clear()
        assert not threading.Event().wait(1.1)
        assert beats == []
        door.pins.broken = False
        eventually(lambda: beats and not door.pins.released)


def test_a_log_that_cannot_be_written_is_reported_and_still_lets_people_out(door, monkeypatch):
    def full(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr("doorward.store.log.Log.append", full)
    door.pins.pressed = True
    eventually(lambda: door.moves() and "disk is full" in str(door.daemon.health()["store"]))


def test_stopping_locks_at_once_and_for_good(door):
    door.daemon.unlock("console", time.monotonic())
    door.daemon.stop()
    assert not door.daemon.unlock("console", time.monotonic())
    assert door.moves() == [True, False]


def test_a_second_daemon_is_refused_before_it_touches_a_pin(door, house):
    class Untouchable(Pins):
        def claimed(self):
            pytest.fail("the second daemon claimed the pins")

    with pytest.raises(InputError, match="already running"), toy.running(house, Stage(pins=Untouchable())):
        pass
    assert door.visit(actor(ANNA)).granted


def test_a_damaged_store_stops_the_start_and_leaves_no_thread(house):
    house.store_path.write_bytes(b"not a database" * 999)
    before = set(threading.enumerate())
    with pytest.raises(StoreError), toy.running(house):
        pass
    assert set(threading.enumerate()) <= before
    assert not house.daemon_running()


def test_an_idle_door_writes_nothing(door, house):
    def files():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in house.path.iterdir()}

    door.stage.wait(1)
    door.daemon.flush()
    before = files()
    door.stage.wait(60)
    assert files() == before


def test_a_bundle_switch_applies_at_once(door, house):
    def embed(name, _portraits, _clips):  # under the new bundle, the two have changed places
        vectors = toy.VECTORS[[BEN if name == "Anna" else ANNA]]
        return Template(name, vectors, vectors)

    other = toy_bundle()
    other = replace(other, manifest=other.manifest | {"files": {"face.tflite": "other"}})
    with house.store() as store:
        store.bundles.switch(other, embed, reason="installed", by="test")
    assert door.visit(actor(BEN)).granted
    assert door.of("granted")[0].person == "Anna"


def test_a_loan_pauses_recognition_and_has_one_borrower(door):
    door.stage.enter(actor(ANNA))
    with door.daemon.lend() as lease:
        with pytest.raises(DeviceError, match="another enrolment"), door.daemon.lend():
            pass
        door.stage.wait(5)
        frame, sounds = lease.take(0)
        assert frame is not None and sounds and not lease.problems()
    door.stage.wait(3)
    assert door.of("prompt") == []
    assert door.until("granted")


def test_a_forgotten_loan_expires(house):
    with toy.running(house, Stage(lockstep=True, fps=2)) as door, door.daemon.lend() as lease:
        door.stage.wait(302)
        assert not door.daemon.status().enrolling
        with pytest.raises(DeviceError, match="taken its camera"):
            lease.take(0)


def test_status_shows_the_visit(door):
    door.stage.enter(actor(ANNA))
    assert door.until("prompt")
    status = door.daemon.status()
    assert status.prompt == door.of("prompt")[0].details.digits
    assert status.box[2:] == (40, 40)
    assert status.locked and not any(status.health.values())
    assert door.until("granted")
    assert set(door.daemon.status().latency_ms) == {"frame", "decision", "last_digit_to_pin"}


def test_a_stuck_subscriber_holds_a_bounded_queue_and_learns_what_it_missed():
    freed, seen = threading.Event(), []
    subscriber_queue = SubscriberQueue(lambda event: freed.wait() and seen.append(event))
    for _ in range(CAPACITY + 7):
        subscriber_queue.put(Event(EventKind.STRANGER, ""))
    freed.set()
    subscriber_queue.close()
    assert (len(seen), seen[-1].reason) == (CAPACITY + 1, "7 events were dropped")

import json
import signal
import subprocess

import pytest

from doorward.daemon.control.client import ControlClient
from doorward.daemon.homeassistant.bridge import Bridge
from doorward.daemon.services import services
from doorward.door.events import DecisionDetails, Event, EventKind
from doorward.errors import InputError
from doorward.store.home import Home
from doorward.web import certificate
from support.console import AWKWARD_NAMES, REFUSED, StandInDoor
from support.door import ANNA, actor, eventually, household, running

REMOTE = {"remote_unlock": True, "username": "door", "password": "sesame"}


def door_for(broker, **settings):
    home = Home()
    home.change_settings("mqtt", **{"host": "127.0.0.1", "port": broker.port} | settings)
    return StandInDoor(home)


def entities(watcher):
    configs = {topic: payload for topic, payload in watcher.messages if topic.startswith("homeassistant/")}
    return {
        "/".join(topic.split("/")[1::2]): json.loads(payload) for topic, payload in configs.items() if payload
    }


def test_it_is_off_until_a_broker_is_set():
    door = StandInDoor(Home())
    door.home.store().close()
    with services(door):
        assert "MQTT" not in ControlClient(door.home).look().status["health"] and door.listeners == []


def test_a_late_home_assistant_finds_the_door_and_its_state(broker):
    early, door = broker.start(), door_for(broker)
    with Bridge(door):
        early.wait("availability", "online")
        door.emit(Event(EventKind.GRANTED, "face and voice match", "Ada"))
        eventually(lambda: early.heard("decision"))
        late = broker.watch()
        eventually(lambda: len(late.messages) == 11)  # seven entities, three states and the availability
        found = entities(late)
        assert set(found) == {f"binary_sensor/{name}" for name in ("lock", "door", "health")} | {
            f"event/{name}" for name in ("decision", "stranger", "bell", "alarm")
        }
        for name, entity in found.items():  # an event that became available again would be replayed
            assert ("availability_topic" in entity) != name.startswith("event/")
        state = dict(late.messages)
        for name in ("binary_sensor/lock", "binary_sensor/door"):
            assert state[found[name]["state_topic"]] == found[name]["payload_off"]
        assert not late.heard("decision")

        door.become(door_open=True, health={"camera": "unplugged"})
        late.wait("door", "OPEN")
        late.wait("health", json.dumps({"problems": {"camera": "unplugged"}, "observing": False}))
    late.wait("availability", "offline")


def test_events_carry_names_as_text_and_never_the_digits(broker):
    watcher, door = broker.start(), door_for(broker)
    with Bridge(door):
        watcher.wait("availability", "online")
        door.emit(Event(EventKind.PROMPT, "say 4719", "Ada"))
        for name in AWKWARD_NAMES:
            door.emit(Event(EventKind.DENIED, "the voice does not match", name, DecisionDetails(**REFUSED)))
        door.emit(Event(EventKind.STRANGER, "unknown face", None, DecisionDetails(face_score=float("-inf"))))
        [stranger] = eventually(lambda: watcher.heard("stranger"))
    assert json.loads(stranger)["face_score"] is None, "infinity is not JSON"
    decisions = list(map(json.loads, watcher.heard("decision")))
    assert [decision["person"] for decision in decisions] == AWKWARD_NAMES
    assert decisions[0].items() >= (REFUSED | {"event_type": "denied"}).items()
    assert "4719" not in str(watcher.messages)


def test_remote_unlock_is_off_by_default(broker):
    watcher, door = broker.start(), door_for(broker)
    with Bridge(door):
        watcher.wait("availability", "online")
        watcher.command("UNLOCK")
        door.become(door_open=True)
        watcher.wait("door", "OPEN")
    assert door.unlocks == [] and "command_topic" not in str(entities(watcher))


def test_only_a_fresh_unlock_command_opens(broker):
    watcher, door = broker.start(), door_for(broker, **REMOTE)
    watcher.command("UNLOCK", retain=True)
    with Bridge(door):
        watcher.wait("availability", "online")
        assert entities(watcher)["lock/lock"]["command_topic"] == "doorward/doorward/lock/set"
        watcher.command("UNLOCK", retain=True)
        for payload in ("LOCK", "unlock", "", b"\xff"):
            watcher.command(payload)
        door.become(door_open=True)
        watcher.wait("door", "OPEN")
        assert door.unlocks == []
        watcher.command("UNLOCK")
        watcher.wait("lock", "UNLOCKED")
    assert door.unlocks == ["MQTT"]

    with Bridge(door_for(broker, remote_unlock=False)):
        eventually(lambda: "lock/lock" not in entities(watcher) and "binary_sensor/lock" in entities(watcher))


@pytest.mark.parametrize("forget", [False, True])
def test_after_a_broker_restart_the_state_returns_and_nothing_old_does(broker, forget):
    watcher, door = broker.start(), door_for(broker, **REMOTE)
    watcher.command("UNLOCK", retain=True)
    with Bridge(door) as bridge:
        eventually(lambda: bridge.problem is None)
        broker.stop(forget)
        eventually(lambda: bridge.problem)
        door.emit(Event(EventKind.GRANTED, "while the broker was down", "Ada"))
        door.become(door_open=True)
        watcher = broker.start()
        watcher.wait("door", "OPEN")
        watcher.wait("availability", "online")
        eventually(lambda: "lock/lock" in entities(watcher))
    assert door.unlocks == [] and not watcher.heard("decision")


def test_an_absent_or_frozen_broker_holds_nothing_up(broker):
    door = door_for(broker)
    door.home.store().close()
    with services(door):
        eventually(
            lambda: "can't reach the broker" in ControlClient(door.home).look().status["health"]["MQTT"]
        )
        broker.start().wait("availability", "online")
        broker.process.send_signal(signal.SIGSTOP)
        for _ in range(1000):  # more than the sockets' buffers hold
            door.emit(Event(EventKind.DENIED, "x" * 10_000))
    assert door.listeners == []


def test_credentials_and_tls(broker):
    folder = broker.folder
    for name in ("broker", "other"):
        for ending, content in zip(("pem", "key"), certificate.make(["127.0.0.1"]), strict=True):
            (folder / f"{name}.{ending}").write_bytes(content)
    subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "passwords", "door", "sésame"], check=True)
    watcher = broker.start(
        f"password_file {folder}/passwords", f"certfile {folder}/broker.pem", f"keyfile {folder}/broker.key"
    )
    right = {"username": "door", "password": "sésame", "tls": True, "ca_file": str(folder / "broker.pem")}
    for wrong, complaint in (
        ({"password": "guess"}, "mqtt.password"),
        ({"ca_file": str(folder / "other.pem")}, "certificate verify failed"),
        ({"ca_file": ""}, "certificate verify failed"),
        ({"host": "localhost"}, "certificate verify failed"),
        ({"tls": False, "ca_file": ""}, "mqtt.tls"),
    ):
        with Bridge(door_for(broker, **right | wrong)) as bridge:
            eventually(lambda bridge=bridge, complaint=complaint: complaint in bridge.problem)
    assert watcher.messages == []
    with Bridge(door_for(broker, **right)):
        watcher.wait("availability", "online")
    with pytest.raises(InputError, match=r"mqtt\.ca_file"):
        Bridge(door_for(broker, **right | {"ca_file": "missing.pem"}))


def test_the_real_daemon_opens_with_or_without_its_broker_and_audits_a_remote_unlock(broker):
    home = household()
    home.change_settings("mqtt", host="127.0.0.1", port=broker.port, **REMOTE)
    with running(home) as door, services(door.daemon):
        assert door.visit(actor(ANNA)).opened
        watcher = broker.start()
        watcher.wait("availability", "online")
        assert door.visit(actor(ANNA)).opened
        [decision] = map(json.loads, eventually(lambda: watcher.heard("decision")))
        assert (decision["event_type"], decision["person"]) == ("granted", "Anna")
        watcher.wait("lock", "LOCKED")
        watcher.command("UNLOCK")
        watcher.wait("lock", "UNLOCKED")
        door.stage.wait(6)
        watcher.wait("lock", "LOCKED")
    with home.store() as store:
        assert store.log.query("unlocked")[0].details.items() >= {"cause": "command", "by": "MQTT"}.items()

"""Which messages from a broker open the door."""

import json
import socket
import subprocess
import sys
import time

import pytest
from paho.mqtt import client as mqtt
from PIL import Image

from doorward.daemon.homeassistant.bridge import Bridge
from doorward.daemon.services import services
from doorward.devices.speaker import CLIPS
from doorward.door.orders import COMMAND_SECONDS
from doorward.store.home import Home
from support import toy_door
from support.console import StandInDoor
from support.door import eventually, household, running

ALLOWED = {"remote_unlock": True, "username": "door", "password": "sesame"}
COMMANDS = "doorward/doorward/lock/set"


def publish_packet(topic):
    body = len(topic).to_bytes(2) + topic.encode() + b"\0UNLOCK"
    return bytes([mqtt.PUBLISH, len(body)]) + body


@pytest.mark.parametrize(
    ("settings", "topic", "opens"),
    [
        ({}, COMMANDS, False),
        (ALLOWED | {"remote_unlock": False}, COMMANDS, False),
        (ALLOWED | {"password": ""}, COMMANDS, False),
        (ALLOWED | {"username": ""}, COMMANDS, False),
        (ALLOWED, "doorward/back/lock/set", False),
        (ALLOWED, f"{COMMANDS}/more", False),
        (ALLOWED, COMMANDS, True),
    ],
)
def test_a_broker_that_sends_unlock_unasked(settings, topic, opens):
    home = Home()
    with socket.create_server(("127.0.0.1", 0)) as server:
        home.change_settings("mqtt", host="127.0.0.1", port=server.getsockname()[1], **settings)
        server.settimeout(60)
        with Bridge(door := StandInDoor(home)) as bridge, server.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(bytes([mqtt.CONNACK, 3, 0, 0, 0]) + publish_packet(topic))
            eventually(lambda: bridge.problem is None)
            connection.shutdown(socket.SHUT_WR)
            eventually(lambda: bridge.problem)  # so it has read all that came before
    assert door.unlocks == ["MQTT"] * opens


def test_without_a_password_remote_unlock_stays_off_and_a_fault_says_why(broker):
    watcher, home = broker.start(), household()
    home.change_settings("mqtt", host="127.0.0.1", port=broker.port, remote_unlock=True)
    with running(home) as door, services(door.daemon):
        watcher.wait("availability", "online")
        watcher.command("UNLOCK")
        door.stage.wait(1)
        assert "mqtt.password" in json.loads(watcher.heard("health")[-1])["problems"]["remote unlock"]
        assert ["mqtt.password" in fault.reason for fault in door.of("fault")] == [True]
    assert door.moves() == [] and "command_topic" not in str(watcher.messages)


def test_a_command_that_waited_for_a_stopped_process_is_refused_and_the_next_is_obeyed(broker):
    watcher, home = broker.start(), household()
    home.change_settings("mqtt", host="127.0.0.1", port=broker.port, **ALLOWED)
    with toy_door.process(home) as door:
        watcher.wait("availability", "online")
        with door.paused():
            watcher.command("UNLOCK")
            time.sleep(COMMAND_SECONDS + 0.1)
        [refusal] = eventually(lambda: door.of("denied"))
        assert (refusal["reason"], refusal["details"]) == ("an unlock command came too late", {"by": "MQTT"})
        time.sleep(1.5)
        assert door.of("unlocked") == []
        watcher.command("UNLOCK")
        eventually(lambda: door.of("unlocked"))


def test_a_run_on_files_never_calls_the_broker(tmp_path):
    home = Home()
    with socket.create_server(("127.0.0.1", 0)) as server:
        home.change_settings("mqtt", host="127.0.0.1", port=server.getsockname()[1])
        Image.new("L", (160, 120), 90).save(photo := tmp_path / "porch.png")
        files = "--camera", photo, "--microphone", CLIPS / "sorry.wav"
        subprocess.run(
            [sys.executable, "-c", "from doorward.cli import main; main()", "run", *files], check=True
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

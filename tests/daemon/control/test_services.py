"""The door outlives its side services."""

import os
import shutil
import socket
import subprocess

import pytest

from doorward.daemon.control import protocol
from doorward.daemon.services import services
from doorward.web import certificate
from support import door as toy
from support import toy_door
from support.console import set_password
from support.door import ANNA, actor, eventually


@pytest.fixture
def house():
    return toy.household()


def goes_on_with_a_fault(house, part, words):
    with toy.running(house) as door, services(door.daemon):
        eventually(lambda: door.daemon.health()[part])
        assert door.visit(actor(ANNA)).opened
        door.pins.pressed = True
        eventually(lambda: door.moves() == [True, False, True])
        assert words in door.daemon.health()[part]
    with house.store() as store:
        [fault] = store.log.query("fault")
    assert fault.details == {"part": part} and words in fault.reason


@pytest.mark.parametrize(
    ("section", "values", "words"),
    [
        ("console", {"certificate": "gone.pem", "key": "gone.key"}, "console.certificate"),
        ("console", {"certificate": "store.db", "key": "store.db"}, "console.certificate"),
        ("console", {"host": "0.0.0.0"}, "needs TLS"),
        ("mqtt", {"host": "127.0.0.1", "tls": True, "ca_file": "gone.pem"}, "mqtt.ca_file"),
        ("mqtt", {"host": "127.0.0.1", "tls": True, "ca_file": "store.db"}, "mqtt.ca_file"),
        ("mqtt", {"host": "two..dots"}, "mqtt.host"),
    ],
)
def test_settings_that_a_service_cannot_use(house, section, values, words):
    house.change_settings(section, **values)
    goes_on_with_a_fault(house, {"mqtt": "MQTT"}.get(section, section), words)


def test_a_control_socket_that_cannot_be_made(house):
    (house.path / protocol.SOCKET).mkdir()
    goes_on_with_a_fault(house, "control socket", protocol.SOCKET)


def test_a_console_whose_port_is_taken(house):
    set_password(house)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        house.change_settings("console", port=taken.getsockname()[1])
        goes_on_with_a_fault(house, "console", "console.port")


def test_a_console_whose_process_cannot_be_started(house, monkeypatch):
    set_password(house)
    monkeypatch.setattr("sys.executable", str(house.path / "no python"))
    goes_on_with_a_fault(house, "console", "can't be started")


def test_the_console_starts_by_itself_once_its_certificate_is_back(house):
    set_password(house)
    house.change_settings("console", certificate="door.pem", key="door.key")
    with toy.running(house) as door, services(door.daemon) as console:
        assert "console.certificate" in door.daemon.health()["console"]
        for name, content in zip(("door.pem", "door.key"), certificate.make(["127.0.0.1"]), strict=True):
            house.write_private(name, content)
        assert eventually(lambda: console.url).startswith("https://")
        assert door.daemon.health()["console"] is None


def test_a_read_only_home(house):
    launcher = []
    if os.getuid() == 0:  # root writes whatever the modes say, unless it gives that right up
        launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if not shutil.which("setpriv") or subprocess.run([*launcher, "true"]).returncode:
            pytest.skip("needs setpriv, or another user than root")
    house.bundle()
    subprocess.run(["chmod", "-R", "a-w", house.path], check=True)
    try:
        with toy_door.process(house, *launcher) as door:
            door.do("visit")
            eventually(lambda: door.of("granted"))
            door.do("exit")
            eventually(lambda: len(door.of("unlocked")) == 2)
            assert [event["details"]["cause"] for event in door.of("unlocked")] == ["grant", "exit_button"]
            assert {"store", "control socket"} <= {event["details"]["part"] for event in door.of("fault")}
    finally:
        subprocess.run(["chmod", "-R", "u+w", house.path], check=True)

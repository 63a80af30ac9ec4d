import socket

import pytest

from doorward.control import wire
from doorward.control.client import Client
from doorward.control.services import services
from doorward.errors import DeviceError
from doorward.home import Home
from support.console import StandInDoor


@pytest.mark.parametrize("folder", ["home", "a deep folder, with accénts/" * 8])
def test_only_the_owner_can_connect_however_deep_the_home(tmp_path, folder):
    home = Home(tmp_path / folder)
    home.write_private(wire.SOCKET, b"left by a daemon that was killed")
    door = StandInDoor(home)
    with services(door):
        assert (home.path / wire.SOCKET).stat().st_mode & 0o777 == 0o600
        assert Client(home).unlock("a test") and door.unlocks == ["a test"]
    with pytest.raises(DeviceError, match="can't reach the daemon"):
        Client(home).look()


@pytest.mark.parametrize("line", [b"\n", b"\xff\n", b'{"type": "Unlock"}\n', b'{"type": "Open"}\n'])
def test_a_malformed_request_is_answered_and_does_nothing(line):
    home = Home()
    home.store().close()
    door = StandInDoor(home)
    with services(door), socket.socket(socket.AF_UNIX) as caller, wire.address(home) as address:
        caller.connect(address)
        caller.sendall(line)
        assert b"InputError" in caller.recv(1000)
        assert Client(home).look().status["locked"] and door.unlocks == []

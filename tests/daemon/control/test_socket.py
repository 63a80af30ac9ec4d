import socket

import pytest

from doorward.daemon.control import protocol
from doorward.daemon.control.client import ControlClient
from doorward.daemon.services import services
from doorward.errors import DeviceError
from doorward.store.home import Home
from support.console import StandInDoor


@pytest.mark.parametrize("folder", ["home", "a deep folder, with accénts/" * 8])
def test_only_the_owner_can_connect_however_deep_the_home(tmp_path, folder):
    home = Home(tmp_path / folder)
    home.write_private(protocol.SOCKET, b"left by a daemon that was killed")
    door = StandInDoor(home)
    with services(door):
        assert (home.path / protocol.SOCKET).stat().st_mode & 0o777 == 0o600
        assert ControlClient(home).unlock("a test") and door.unlocks == ["a test"]
    with pytest.raises(DeviceError, match="can't reach the daemon"):
        ControlClient(home).look()


@pytest.mark.parametrize("line", [b"\n", b"\xff\n", b'{"type": "Unlock"}\n', b'{"type": "Open"}\n'])
def test_a_malformed_request_is_answered_and_does_nothing(line):
    home = Home()
    home.store().close()
    door = StandInDoor(home)
    with services(door), socket.socket(socket.AF_UNIX) as visitor, protocol.address(home) as address:
        visitor.connect(address)
        visitor.sendall(line)
        assert b"InputError" in visitor.recv(1000)
        assert ControlClient(home).look().status["locked"] and door.unlocks == []

import pytest

from doorward.daemon.console_process import ConsoleProcess
from doorward.daemon.control.server import listening
from doorward.store.home import Home
from doorward.web.app import create
from support.console import StandInDoor, Visitor, set_password


@pytest.fixture
def door():
    """A stand-in daemon behind the real control socket."""
    home = Home()
    set_password(home)
    home.change_settings("clock", time_zone="Europe/Berlin")
    door = StandInDoor(home)
    with listening(door, ConsoleProcess(home)):
        yield door


@pytest.fixture
def app(door):
    app = create(door.home)
    yield app
    app.extensions["doorward"].store.close()


@pytest.fixture
def store(app):
    return app.extensions["doorward"].store


@pytest.fixture
def owner(app):
    owner = Visitor(app)
    assert owner.log_in().status_code == 303
    return owner

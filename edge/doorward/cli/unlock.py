"""`doorward unlock`: open the door from a script or over ssh."""

import os

import click

from doorward.cli.output import json_option, show
from doorward.daemon.control.client import ControlClient
from doorward.errors import CheckFailed, DeviceError
from doorward.store.home import Home


@click.command("unlock")
@json_option
def command(as_json: bool) -> None:
    """Have the running door release its lock for the hold time. It is logged, with your user name.

    Exits with 1 if the door refuses or the order is late, and with 2 if no door is running.
    """
    home = Home()
    if not home.daemon_running():
        raise DeviceError(
            f"doorward is not running on {home.path}, so nothing was unlocked. "
            "Start it (sudo systemctl start doorward), or check DOORWARD_HOME"
        )
    client = ControlClient(home)
    simulated = client.look().status["simulated"]
    if not client.unlock(f"cli ({_user()})"):
        raise CheckFailed(
            "the door stayed locked: it is only observing, is stopping, or can't drive its lock"
        )
    text = "Unlocked, but the lock is simulated: no real one moved." if simulated else "Unlocked."
    show(as_json, {"unlocked": True, "simulated": simulated}, text)


def _user() -> str:
    """Whoever ran sudo, since the installed command always runs as the door's own user."""
    return os.environ.get("SUDO_USER") or os.environ.get("USER") or f"uid {os.getuid()}"

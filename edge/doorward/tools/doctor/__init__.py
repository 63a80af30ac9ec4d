"""Checks of an installation, each with its mend. None of them opens the lock."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from doorward.errors import DoorwardError
from doorward.settings import Settings
from doorward.store.home import Home
from doorward.tools.doctor import parts, system
from doorward.tools.doctor.finding import Finding

Check = Callable[[Home, Settings], Iterator[Finding]]

QUICK: dict[str, Check] = {
    "permissions": system.permissions,
    "disk": system.disk,
    "backup": system.backup,
    "clock": system.clock,
    "broker": system.broker,
    "wiring": system.wiring,
}


def examine(home: Home) -> Iterator[Finding]:
    """Runs every check, which takes some seconds."""
    from doorward.tools.doctor import sensors  # the models' libraries, which `glance` does without

    slow: dict[str, Check] = {
        "bundle": system.bundle,
        "network": system.network,
        "pins": system.pins,
        "sensors": sensors.examine,
        "services": parts.services,
    }
    return _run(home, {"store": system.store} | QUICK | slow)


def glance(home: Home, status: Mapping[str, Any]) -> Iterator[Finding]:
    """Gives what a running door's status says of its parts, and the checks that take no time."""
    yield from parts.of(status["health"])
    yield from _run(home, {"pins": lambda home, settings: parts.lock(home, settings, status)} | QUICK)


def _run(home: Home, checks: Mapping[str, Check]) -> Iterator[Finding]:
    try:
        settings = home.settings()
    except DoorwardError as error:
        yield Finding("settings", "failed", str(error), "Correct it. The other checks wait for that")
        return
    yield Finding("settings", "ok", str(home.settings_path))
    for name, check in checks.items():
        try:
            yield from check(home, settings)
        except (DoorwardError, OSError) as error:
            yield Finding(name, "failed", str(error))

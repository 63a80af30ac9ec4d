"""Checks of an installation, each with its mend. None of them opens the lock."""

from collections.abc import Callable, Iterator

from doorward.errors import DoorwardError
from doorward.settings import Settings
from doorward.store.home import Home
from doorward.tools.doctor import sensors, system
from doorward.tools.doctor.finding import Finding


def examine(home: Home) -> Iterator[Finding]:
    try:
        settings = home.settings()
    except DoorwardError as error:
        yield Finding(
            "settings", "failed", str(error), "Correct it, and run doctor again for the other checks"
        )
        return
    yield Finding("settings", "ok", str(home.settings_path))
    checks: dict[str, Callable[[Home, Settings], Iterator[Finding]]] = {
        "store": system.store,
        "permissions": system.permissions,
        "disk": system.disk,
        "bundle": system.bundle,
        "clock": system.clock,
        "network": system.network,
        "broker": system.broker,
        "wiring": system.wiring,
        "pins": system.pins,
        "sensors": sensors.examine,
    }
    for name, check in checks.items():
        try:
            yield from check(home, settings)
        except (DoorwardError, OSError) as error:
            yield Finding(name, "failed", str(error))

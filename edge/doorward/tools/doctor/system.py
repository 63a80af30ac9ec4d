"""Checks of the files, the models, the clock and the pins."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from doorward.daemon.console_address import check as check_console
from doorward.daemon.console_address import is_loopback
from doorward.daemon.control.client import ControlClient
from doorward.daemon.homeassistant import connection
from doorward.devices import pins as gpio
from doorward.errors import CheckFailed
from doorward.settings import LockSettings, Settings
from doorward.store.clock import SOURCES, WallClock
from doorward.store.home import Home
from doorward.store.wiring import describe
from doorward.tools.doctor.finding import Finding
from doorward.tools.selftest import self_test

LOW_DISK_MB = 100
BOOT_SETTINGS = Path("/boot/firmware/config.txt")
DEVICES = {"video": ("video*", "media*"), "audio": ("snd/pcm*",), "gpio": ("gpiochip*",)}


def store(home: Home, _: Settings) -> Iterator[Finding]:
    with home.store() as opened:
        faults = opened.verify_people()
        count = len(opened.people.all())
        if faults:
            yield from (Finding("store", "failed", fault) for fault in faults)
        elif count:
            yield Finding("store", "ok", f"intact, residents: {count}")
        else:
            yield Finding("store", "warning", "nobody is enrolled", "doorward enroll NAME")
        try:
            yield Finding("log", "ok", f"intact up to event {opened.log.verify().last}")
        except CheckFailed as error:
            yield Finding(
                "log", "failed", str(error), "Find out who had the card, and check the list of people"
            )


def permissions(home: Home, settings: Settings, devices: Path = Path("/dev")) -> Iterator[Finding]:
    faults = []
    for path in (home.path, home.store_path, home.key_path(settings), home.settings_path):
        quoted = shlex.quote(str(path))
        if path.exists() and path.stat().st_mode & 0o077:
            faults.append((f"other users can reach {path}", f"sudo chmod go= {quoted}"))
        if path.exists() and not os.access(path, os.R_OK | os.W_OK * (path in (home.path, home.store_path))):
            faults.append((f"this user can't use {path}", f"sudo chown {os.getuid()} {quoted}"))
    for group, patterns in DEVICES.items():
        nodes = [node for pattern in patterns for node in sorted(devices.glob(pattern))]
        needed = group != "gpio" or settings.lock.pin is not None
        if needed and nodes and not any(os.access(node, os.R_OK | os.W_OK) for node in nodes):
            faults.append((f"this user can't open {nodes[0]}", f"Add it to the group {group}: usermod -aG"))
    yield from (Finding("permissions", "failed", *fault) for fault in faults)
    if not faults:
        yield Finding("permissions", "ok", "the home and the key are private")


def disk(home: Home, _: Settings) -> Iterator[Finding]:
    free = shutil.disk_usage(home.path).free // 10**6
    if free >= LOW_DISK_MB:
        yield Finding("disk", "ok", f"{free} MB free")
    else:
        mend = "Free some space, for one with: sudo journalctl --vacuum-size=20M"
        yield Finding("disk", "warning" if free else "failed", f"{free} MB free", mend)


def bundle(home: Home, _: Settings) -> Iterator[Finding]:
    active = home.bundle()
    try:
        self_test(active)
        yield Finding("bundle", "ok", f"{active.id} passed its self-test")
    except CheckFailed as error:
        yield Finding("bundle", "failed", str(error), "doorward models rollback, or doorward models install")


def clock(home: Home, settings: Settings) -> Iterator[Finding]:
    with home.store() as opened:
        source = WallClock(opened, settings.clock)
        found = f"{source.reading():%Y-%m-%d %H:%M %Z}, {SOURCES[source.source()]}"
        if source.now():
            yield Finding("clock", "ok", found)
            return
        timed = sum(
            person.schedule is not None or person.expires is not None for person in opened.people.all()
        )
    yield Finding(
        "clock",
        "failed" if timed else "warning",
        f"{found}; residents kept out by that: {timed}",
        "Connect to a network, fit a clock battery, or, if that time is right: doorward clock confirm",
    )


def network(home: Home, settings: Settings) -> Iterator[Finding]:
    check_console(home, settings.console)
    yield Finding("network", "ok", "the console's address and certificate are in order")


def broker(home: Home, settings: Settings) -> Iterator[Finding]:
    """Judges the settings alone: connecting would push a running door off its broker."""
    mqtt = settings.mqtt
    if not mqtt.host:
        return
    if refusal := connection.remote_unlock_refusal(mqtt):
        yield Finding("broker", "failed", refusal)
    connection.check_host(mqtt)
    if mqtt.tls:
        connection.tls_context(home, mqtt)
        if not refusal:
            yield Finding("broker", "ok", f"TLS is set for {mqtt.host}")
    elif is_loopback(mqtt.host):
        if not refusal:
            yield Finding("broker", "ok", "on this machine, so it needs no TLS")
    else:
        risk = "open the door" if mqtt.remote_unlock and not refusal else "read who comes and goes"
        found = f"{mqtt.host} is used without TLS: whoever can intercept the connection can {risk}"
        yield Finding("broker", "warning", found, "Set tls, port and ca_file under [mqtt]")


def wiring(home: Home, _: Settings) -> Iterator[Finding]:
    if loss := home.wiring.loss():
        yield Finding("wiring", "failed", loss)
    elif restored := home.wiring.restored():
        found = f"a restored backup's wiring is not in use: {describe(restored)}"
        yield Finding("wiring", "warning", found, "If this Pi is wired so: doorward lock --confirm-restored")


def pins(home: Home, settings: Settings) -> Iterator[Finding]:
    lock = settings.lock
    if lock.pin is None:
        mend = f"Set pin and unlock_level under [lock] in {home.settings_path}"
        yield Finding("pins", "warning", "no pin is set, so the lock is simulated", mend)
        return
    if not home.daemon_running():
        gpio.check(lock)
        yield Finding("pins", "ok", f"every pin can be claimed; GPIO {lock.pin} was held locked")
    elif problem := (status := ControlClient(home).look().status)["health"].get("lock"):
        yield Finding("pins", "failed", problem)
    elif status["simulated"]:
        yield Finding("pins", "warning", "the running door simulates its lock", "Restart it, on live sensors")
    else:
        yield Finding("pins", "ok", "held by the running door")
    if BOOT_SETTINGS.exists():
        yield from boot_level(lock, BOOT_SETTINGS)


def boot_level(lock: LockSettings, path: Path) -> Iterator[Finding]:
    """Until the daemon starts, only the firmware holds the pin at the locked level."""
    line = f"gpio={lock.pin}=op,{'dl' if lock.unlock_level == 'high' else 'dh'}"
    if not re.search(rf"^\s*{line}\b", path.read_text(errors="replace"), re.MULTILINE):
        found = "nothing holds the lock's pin locked while the Pi boots"
        yield Finding("pins", "warning", found, f"Add the line {line} to {path}")

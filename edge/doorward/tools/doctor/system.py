"""Checks of the files, the backups, the models, the clock and the pins."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from doorward.daemon.console_address import check as check_console
from doorward.daemon.console_address import is_loopback
from doorward.daemon.control.client import ControlClient
from doorward.daemon.homeassistant import connection
from doorward.devices import pins as gpio
from doorward.errors import CheckFailed
from doorward.settings import LockSettings, Settings
from doorward.store import backup_plan
from doorward.store.clock import SOURCES, WallClock
from doorward.store.home import Home
from doorward.store.wiring import describe
from doorward.tools.doctor import parts
from doorward.tools.doctor.finding import Finding

LOW_DISK_MB = 100
OLD_BACKUP_DAYS = 90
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


def backup(home: Home, _: Settings, now: float | None = None) -> Iterator[Finding]:
    """A backup is too old once it lacks someone's enrolment, unless the timer's next one will have it."""
    with home.store() as opened:
        written, plan = backup_plan.last_backup(opened), backup_plan.read(opened)
        enrolled = max((person.enrolled for person in opened.people.all()), default=None)
    mend = "Download one on the console's Health page, or have them written on a timer: see doorward backup"
    if written is None:
        if enrolled is not None:
            yield Finding("backup", "warning", "the log shows no backup", mend)
        return
    hours = max(0, (now or time.time()) - written) / 3600
    found = f"the last backup was written {_age(hours)} ago"
    if plan and hours > 2 * plan.every_hours:
        yield Finding("backup", "warning", found, f"Check that {plan.folder} is there and has room")
    elif not plan and enrolled is not None and enrolled > written:
        yield Finding("backup", "warning", f"{found}, before the newest enrolment", mend)
    elif not plan and hours > 24 * OLD_BACKUP_DAYS:
        yield Finding("backup", "warning", found, mend)
    else:
        yield Finding("backup", "ok", found)


def _age(hours: float) -> str:
    return f"{hours // 24:.0f} days" if hours >= 48 else f"{int(hours)} h" if hours >= 1 else "under an hour"


def bundle(home: Home, _: Settings) -> Iterator[Finding]:
    from doorward.tools.selftest import self_test  # the models' libraries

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
    status = ControlClient(home).look().status if home.daemon_running() else None
    yield from parts.lock(home, settings, status)
    if lock.pin is None:
        return
    if status is None:
        gpio.check(lock)
        yield Finding("pins", "ok", f"every pin can be claimed; GPIO {lock.pin} was held locked")
    if BOOT_SETTINGS.exists():
        yield from boot_level(lock, BOOT_SETTINGS)


def boot_level(lock: LockSettings, path: Path) -> Iterator[Finding]:
    """Until the daemon starts, only the firmware holds the pin at the locked level."""
    line = f"gpio={lock.pin}=op,{'dl' if lock.unlock_level == 'high' else 'dh'}"
    if not re.search(rf"^\s*{line}\b", path.read_text(errors="replace"), re.MULTILINE):
        found = "nothing holds the lock's pin locked while the Pi boots"
        yield Finding("pins", "warning", found, f"Add the line {line} to {path}")

"""What a running door says of its own parts, with the mend for each."""

from collections.abc import Iterator, Mapping
from typing import Any

from doorward.daemon.control.client import ControlClient
from doorward.door.events import Part
from doorward.settings import Settings
from doorward.store.home import Home
from doorward.tools.doctor.finding import Finding

RESTART = "sudo systemctl restart doorward"
MENDS = {
    "camera": 'Check the cable, and source under [camera]: a Pi camera module needs "picamera"',
    "microphone": "Check the cable, and source under [microphone]",
    "speaker": "Check the cable, and device under [speaker]",
    "lock": f"Check that no other program uses the pins under [lock], then: {RESTART}",
    "store": "Free some space on the card. If it has turned read-only, replace it and restore a backup",
    "recognition": f"If it stays, go back to the earlier models (doorward models rollback), or: {RESTART}",
    "console": "Check host, port and the certificate under [console]",
    "control socket": f"Check that the state folder can be written to, then: {RESTART}",
    "MQTT": "Check that the broker is running, and host, port and the password under [mqtt]",
    "keypad": f"Check its power, its two data wires, and their pins under [lock], then: {RESTART}",
    "USB keypad": "Plug it in again, and check usb under [keypad]",
    "bell": f"Check the button's wires, and bell_pin under [lock], then: {RESTART}",
}
"""The faults of the other parts have their mend in their own words."""
SENSED = ("camera", "microphone", "speaker")
CHECKED_APART = ("lock", "settings", "remote unlock")
"""The checks of the pins, the wiring and the broker report these."""


def finding(part: str, problem: str | None) -> Finding:
    return (
        Finding(part, "failed", problem, MENDS.get(part, "")) if problem else Finding(part, "ok", "working")
    )


def of(health: Mapping[str, str | None]) -> Iterator[Finding]:
    for part, problem in health.items():
        if part not in CHECKED_APART and (problem or part != Part.BACKUP):  # whose age has its own check
            yield finding(part, problem)


def services(home: Home, _: Settings) -> Iterator[Finding]:
    """Gives the faults that only a running door knows of."""
    if home.daemon_running():
        for found in of(ControlClient(home).look().status["health"]):
            if found.state != "ok" and found.check not in (*SENSED, "residents"):
                yield found


def lock(home: Home, settings: Settings, status: Mapping[str, Any] | None) -> Iterator[Finding]:
    """Judges the lock by a running door's status. Without one, it only reports a lock that has no pin."""
    if status and (problem := status["health"].get("lock")):
        yield Finding("pins", "failed", problem, MENDS["lock"])
    elif settings.lock.pin is None and settings.mqtt.smart_lock:
        yield Finding("pins", "ok", "Home Assistant holds the lock")
    elif settings.lock.pin is None:
        mend = f"Set pin and unlock_level under [lock] in {home.settings_path}"
        yield Finding("pins", "warning", "no pin is set, so the lock is simulated", mend)
    elif status and status["simulated"]:
        yield Finding("pins", "warning", "the running door simulates its lock", "Restart it, on live sensors")
    elif status:
        yield Finding("pins", "ok", "held by the running door")

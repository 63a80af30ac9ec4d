"""The wiring belongs to the device: neither a lost settings file nor a backup takes it away."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import pins
from support.command import doorward

BACKUP = Path(__file__).parent / "released" / "door.backup"  # pin 17, opened by "low", exit_pin 27
WIRED = '[lock]\npin = 17\nunlock_level = "high"\nexit_pin = 5\n'
LOSSES = {
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
    "zeroed": lambda path: path.write_bytes(bytes(512)),
    "cut short": lambda path: path.write_text(WIRED[: WIRED.index("7")]),
    "commented out": lambda path: path.write_text(WIRED.replace("\npin", "\n# pin")),
}


@pytest.fixture
def wired(place):
    place.write_private("doorward.toml", WIRED.encode())
    place.store().close()
    return place


def restore(*arguments):
    return doorward("restore", BACKUP, *arguments, input="a made-up passphrase\n")


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_pin_is_still_locked_and_reported(wired, tmp_path, loss):
    LOSSES[loss](wired.settings_path)
    done = subprocess.run([sys.executable, pins.__file__, tmp_path, "lock"], capture_output=True, text=True)
    assert (done.returncode, set((tmp_path / "GPIO17").read_text())) == (1, {"0"})
    assert "doorward.toml" in done.stderr and "held locked" in done.stderr


def test_after_a_loss_the_door_keeps_its_pins_and_opens_for_no_face(wired):
    before = wired.settings()
    assert (wired.wiring.loss(), before.door.observe) == (None, False)
    wired.settings_path.unlink()
    wired.change_settings("console", port=1234)
    assert (wired.settings().lock, wired.settings().door.observe) == (before.lock, True)
    assert "no longer names" in wired.wiring.loss()
    wired.settings_path.write_text(WIRED)
    assert (wired.wiring.loss(), wired.settings()) == (None, before)


def test_the_newest_wiring_is_the_one_remembered(wired):
    wired.change_settings("lock", pin=4, unlock_level="low")
    wired.settings_path.unlink()
    assert (wired.settings().lock.pin, wired.settings().lock.unlock_level) == (4, "low")


def test_losing_the_memory_too_is_never_all_well(wired):
    wired.settings_path.unlink()
    wired.wiring.remembered_path.write_bytes(b"\xff")
    assert "can't be driven" in doorward("lock", status=1)


def test_the_owner_can_take_the_lock_away(wired):
    assert "Take it out first" in doorward("lock", "--forget", status=2)
    wired.settings_path.write_text("")
    doorward("lock", "--forget")
    assert (wired.settings().lock.pin, wired.settings().door.observe) == (None, False)
    assert "nothing to drive" in doorward("lock")


@pytest.mark.parametrize("loss", [None, "deleted", "zeroed"])
def test_restoring_keeps_this_devices_wiring(wired, loss):
    before = wired.settings().lock
    if loss:
        LOSSES[loss](wired.settings_path)
    assert "wiring was kept" in restore("--set-aside")
    assert (wired.settings().lock, wired.wiring.loss()) == (before, None)
    assert wired.settings().console.certificate == "tls/console.crt"
    doorward("lock", "--confirm-restored", status=2)


def test_a_device_without_wiring_is_simulated_until_the_owner_confirms_the_backups(place):
    assert 'pin = 17, unlock_level = "low", exit_pin = 27' in restore()
    lock = place.settings().lock
    assert (lock.pin, lock.exit_pin, lock.hold_seconds, place.wiring.loss()) == (None, None, 3, None)
    assert "nothing to drive" in doorward("lock")
    assert doorward("lock", "--confirm-restored", "--json") == {"pin": 17, "level": "high"}
    assert (place.settings().lock.exit_pin, place.wiring.restored()) == (27, None)

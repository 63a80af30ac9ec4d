import time

import pytest

from doorward.errors import CheckFailed
from doorward.settings import ClockSettings
from doorward.store.clock import WallClock
from doorward.store.home import Home

BOOT = "proc/sys/kernel/random/boot_id"
BATTERY = "sys/class/rtc/rtc0/since_epoch"


@pytest.fixture
def put(tmp_path):
    def put(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    put(BOOT, "first boot")
    return put


@pytest.fixture
def kernel_says():
    return []


@pytest.fixture
def clock(tmp_path, put, kernel_says):
    with Home().store() as store:
        yield WallClock(store, ClockSettings("Asia/Kolkata"), tmp_path, lambda: bool(kernel_says))


def test_nothing_vouches_after_a_boot_without_network_or_battery(clock, put):
    put(BATTERY, 42)  # a Pi 5's clock after a power cut
    assert (clock.source(), clock.now()) == (None, None)


def test_timesyncd_vouches(clock, put):
    put("run/systemd/timesync/synchronized", "")
    assert (clock.source(), clock.now().strftime("%z")) == ("network", "+0530")


def test_network_time_stays_good_when_the_network_goes(clock, kernel_says):
    kernel_says.append("synchronised")
    assert clock.source() == "network"
    kernel_says.clear()
    assert clock.source() == "network"


def test_a_battery_clock_vouches(clock, put):
    put(BATTERY, int(time.time()))
    assert clock.source() == "battery"


def test_the_owners_word_lasts_until_the_next_boot(clock, put):
    clock.confirm()
    assert clock.source() == "owner"
    put(BOOT, "second boot")
    assert clock.source() is None


def test_nobody_can_vouch_for_1970(clock, put, monkeypatch):
    put(BATTERY, 42)
    monkeypatch.setattr(time, "time", lambda: 42.0)
    assert clock.source() is None
    with pytest.raises(CheckFailed, match="can't be right"):
        clock.confirm()

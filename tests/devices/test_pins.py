import importlib
import sys
import time
from unittest.mock import MagicMock

import pytest
from gpiozero import Device, OutputDevice
from gpiozero.pins.mock import MockFactory

from doorward.daemon.lock_loop import LockLoop
from doorward.devices.pins import GpioPins
from doorward.devices.wiegand import WiegandReader
from doorward.door.latch import Latch
from doorward.errors import DeviceError
from doorward.settings import LockSettings
from support.door import eventually


@pytest.mark.parametrize("level", ["high", "low"])
def test_the_button_the_contact_and_the_whole_history_of_each_output(level):
    factory, events, unlocked = MockFactory(), [], level == "high"
    relay, button, contact, led, buzzer = (factory.pin(number) for number in (17, 27, 22, 23, 24))
    relay.pull = "down" if unlocked else "up"  # the resistor of the wiring diagram
    relay.clear_states()
    settings = LockSettings(
        pin=17, unlock_level=level, exit_pin=27, contact_pin=22, led_pin=23, buzzer_pin=24
    )
    latch = Latch(60, 60, False, events.append)
    with LockLoop(latch, GpioPins(settings, factory), time.monotonic, lambda: None).running():
        contact.drive_low()
        eventually(lambda: latch.door_open is False)
        button.drive_low()
        eventually(lambda: relay.state == unlocked)
        contact.drive_high()
        eventually(lambda: latch.door_open and len(buzzer.states) == 3)
        contact.drive_low()
        eventually(lambda: relay.state != unlocked)
    assert [state.state for state in relay.states] == [not unlocked, unlocked, not unlocked]
    assert [state.state for state in led.states] == [False, True, False]


def factory_for(revision):
    """gpiozero asks a subclass for the board's revision code."""

    class Board(importlib.import_module("gpiozero.pins.lgpio").LGPIOFactory):
        def _get_revision(self):
            return revision

    return Board


@pytest.fixture
def lgpio(monkeypatch):
    """gpiozero's own lgpio back end, over a module that records each level put on a line."""
    fake = MagicMock(error=OSError, levels=[])
    fake.gpio_claim_output = lambda _, pin, level=0: fake.levels.append(int(level))
    fake.gpio_write = lambda _, pin, level: fake.levels.append(int(level))
    fake.gpio_get_mode.return_value = 2
    monkeypatch.setitem(sys.modules, "lgpio", fake)

    fake.factory = factory_for(0xC03114)()  # a Pi 4
    yield fake
    del sys.modules["gpiozero.pins.lgpio"]


def test_an_active_low_relay_is_claimed_at_its_locked_level(lgpio):
    pins = GpioPins(LockSettings(pin=17, unlock_level="low"), lgpio.factory)
    with pins.claimed():
        assert lgpio.levels == [1]
        pins.write(released=True, buzzing=False)
    assert lgpio.levels == [1, 0, 1]
    lgpio.gpio_claim_input.assert_not_called()  # it is never left floating


def test_a_wiegand_key_comes_through_lgpios_alerts_with_their_nanoseconds(lgpio):
    lgpio.gpio_get_mode.return_value = 0  # an input
    now, events = [0.0], []
    reader = WiegandReader(5, 6, lgpio.factory, lambda: now[0])
    with reader.running(events.append):
        assert reader.opened.wait(60)
        alerts = {call.args[1:3]: call.args[3] for call in lgpio.callback.call_args_list}
        for at, pin in enumerate((6, 5, 5, 6)):
            alerts[pin, lgpio.FALLING_EDGE](0, pin, 0, 1_800_000_000 * 10**9 + at * 2_000_000)
        now[0] = 0.2
        assert eventually(lambda: events)[0].key == "9"


@pytest.fixture
def pi5(lgpio, monkeypatch, tmp_path):
    """Gives the pins of a Pi 5 whose gpiochips have these labels. A handle is its chip's number."""
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY")
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.setattr(sys.modules["gpiozero.pins.lgpio"], "LGPIOFactory", factory_for(0xD04170))
    lgpio.gpiochip_open.side_effect = int
    lgpio.gpio_claim_output = MagicMock()
    lgpio.gpio_get_mode.return_value = 0  # an input

    def pins(labels):
        for number in labels:
            (tmp_path / f"gpiochip{number}").touch()
        lgpio.gpio_get_chip_info.side_effect = lambda chip: [0, 54, f"gpiochip{chip}", labels[chip]]
        return GpioPins(LockSettings(pin=17, unlock_level="high", exit_pin=27), devices=tmp_path)

    yield pins
    if Device.pin_factory:
        Device.pin_factory.close()


@pytest.mark.parametrize("header", [0, 4, 15])
def test_the_headers_chip_is_found_by_its_label(lgpio, pi5, header):
    with pi5(dict.fromkeys((0, 4, 10), "gpio-brcmstb@107d508500") | {header: "pinctrl-rp1"}).claimed():
        claims = lgpio.gpio_claim_output.call_args_list + lgpio.gpio_claim_input.call_args_list
    assert {claim.args[:2] for claim in claims} == {(header, 17), (header, 27)}


def test_no_line_of_another_chip_is_ever_claimed(lgpio, pi5):
    with pytest.raises(DeviceError, match=r"gpiochip0 \(ftdi-cbus\)"), pi5({0: "ftdi-cbus"}).claimed():
        pass
    lgpio.gpio_claim_output.assert_not_called()


def test_a_pin_that_is_taken_is_named():
    factory = MockFactory()
    pins = GpioPins(LockSettings(pin=17, unlock_level="high", exit_pin=27), factory)
    with OutputDevice(27, pin_factory=factory), pytest.raises(DeviceError, match="GPIO 27"), pins.claimed():
        pass
    assert not factory.pin(17).state

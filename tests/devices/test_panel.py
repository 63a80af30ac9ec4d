"""The Wiegand reader and the bell button on gpiozero's mock pins, and the USB keypad on a named pipe."""

import os
import random
import time

import cv2
import numpy as np
import pytest
from gpiozero import OutputDevice
from gpiozero.pins.mock import MockFactory
from hypothesis import given
from hypothesis import strategies as st

from doorward.access.credentials import Credential
from doorward.devices.assembly import Devices
from doorward.devices.bell_button import BellButton
from doorward.devices.usb_keypad import EVIOCGRAB, INPUT_EVENT, UsbKeypad
from doorward.devices.wiegand import NOISY, WiegandReader, decode, frames
from doorward.door.keypad import CardShown, KeyBuffer, KeyPressed
from doorward.errors import InputError
from doorward.store.home import Home
from support.door import eventually

CARD_26 = "1" + "01111011" + "1011001001101110" + "1"
"""Facility 123 and number 45678: the first 12 data bits hold nine ones, and the last 12 six."""


def card_frame(number, length):
    data = f"{number:0{length - 2}b}"
    half = len(data) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[half:].count('1') % 2}"


def test_a_26_bit_card_gives_the_number_that_is_printed_on_it():
    assert decode(CARD_26, 5.0) == CardShown(Credential.card("123,45678"), 5.0)


@given(st.sampled_from([26, 34]), st.integers(1, 2**32 - 1))
def test_a_card_with_any_one_bit_flipped_lost_or_added_is_nothing(length, number):
    number %= 2 ** (length - 2)
    bits = card_frame(number, length)
    assert decode(bits, 0).card.digits == str(number)
    for at, bit in enumerate(bits):
        for instead in (str(1 - int(bit)), "", bit * 2):
            assert decode(bits[:at] + instead + bits[at + 1 :], 0) is None


def test_each_key_has_one_frame_of_4_bits_and_one_of_8():
    for length in range(1, 11):
        events = {f"{n:0{length}b}": decode(f"{n:0{length}b}", 0) for n in range(2**length)}
        keys = {int(bits[-4:], 2): event.key for bits, event in events.items() if event}
        assert keys == (dict(enumerate("0123456789*#")) if length in (4, 8) else {})
        assert sum(map(bool, events.values())) == len(keys)
    assert decode("11100001", 0).key == "1"


def test_frames_are_split_at_pauses_in_the_kernels_order_and_spikes_spoil_theirs():
    key = [(0.000, 0), (0.002, 1), (0.004, 0), (0.006, 1)]
    spiked = [(1.000, 0), (1.002, 1), (1.00201, 0), (1.004, 1)]
    assert list(frames([*spiked, *key[::-1], *((time + 2, bit) for time, bit in key)])) == ["0101", "0101"]


@pytest.mark.parametrize("mean_gap", [0.001, 0.01, 0.03])
def test_noise_hits_on_no_given_card_pin_or_code(mean_gap):
    draw, now, pulses = random.Random(0), 0.0, []
    for _ in range(20_000):
        now += draw.expovariate(1 / mean_gap)
        pulses.append((now, draw.randrange(2)))
    events = [event for bits in frames(pulses) if (event := decode(bits, 0))]
    buffer = KeyBuffer()
    entries = {buffer.press(event) for event in events if isinstance(event, KeyPressed)}
    assert not entries & {"471902", "4719028365"}
    assert CardShown(Credential.card("123,45678"), 0) not in events


class Wires:
    """A reader's two lines, on a clock that moves only when told to."""

    def __init__(self, monkeypatch):
        self.now, self.factory, self.events = 1000.0, MockFactory(), []
        monkeypatch.setattr("gpiozero.pins.mock.monotonic", lambda: self.now)
        self.reader = WiegandReader(5, 6, self.factory, lambda: self.now)

    def send(self, bits):
        for bit in bits:
            self.now += 0.002
            self.factory.pin(5 + int(bit)).drive_low()
            self.factory.pin(5 + int(bit)).drive_high()

    def until(self, condition):
        def rest():
            self.now += 0.02
            return condition()

        eventually(rest)


@pytest.fixture
def wires(monkeypatch):
    wires = Wires(monkeypatch)
    with wires.reader.running(wires.events.append):
        assert wires.reader.opened.wait(60)
        yield wires


def test_pulses_on_the_two_lines_become_keys_and_cards(wires):
    for count, bits in enumerate(("0100", "01001011", CARD_26), 1):
        wires.send(bits)
        wires.until(lambda count=count: len(wires.events) == count)
    four, enter, card = wires.events
    assert (four.key, enter.key, card.card) == ("4", "#", Credential.card("123,45678"))


def test_endless_noise_is_a_fault_until_a_key_gets_through(wires):
    wires.send("01" * 128)
    wires.until(lambda: wires.reader.problem == NOISY)
    assert wires.events == []
    while not wires.events:
        wires.send("0111")
        rested = wires.now + 0.3
        wires.until(lambda rested=rested: wires.now > rested)
    assert {event.key for event in wires.events} == {"7"}
    eventually(lambda: wires.reader.problem is None)


def test_a_pin_that_is_taken_is_a_fault_and_is_tried_again():
    factory, presses = MockFactory(), []
    button, other = BellButton(25, factory), OutputDevice(25, pin_factory=factory)
    with button.running(presses.append):
        assert "GPIO 25" in eventually(lambda: button.problem)
        other.close()
        assert button.opened.wait(60) and button.problem is None
        factory.pin(25).drive_low()
        eventually(lambda: presses)
        assert not button.stopping.wait(0.2) and len(presses) == 1


def test_a_usb_keypad_is_grabbed_read_with_the_kernels_times_and_missed_when_unplugged(tmp_path, monkeypatch):
    grabs, events = [], []
    monkeypatch.setattr("fcntl.ioctl", lambda _, request, on: grabs.append((request, on)))
    keypad = UsbKeypad(str(path := tmp_path / "event-kbd"))
    with keypad.running(events.append):
        assert "plugged in" in eventually(lambda: keypad.problem)
        os.mkfifo(path)
        with path.open("wb", buffering=0) as kernel:
            # Num Lock, the pad's 4, the top row's 0, A, Backspace and Enter: each down, repeated and up.
            for code in (69, 75, 11, 30, 14, 96):
                for kind, value in ((4, 1), (1, 1), (1, 2), (1, 0), (0, 0)):
                    kernel.write(INPUT_EVENT.pack(int(time.time()) - 100, 0, kind, code, value))
            eventually(lambda: len(events) == 4)
            assert keypad.problem is None
            path.unlink()
        eventually(lambda: keypad.problem)
    assert grabs == [(EVIOCGRAB, 1)]
    assert "".join(event.key for event in events) == "40*#"
    assert all(time.monotonic() - event.time >= 99 for event in events)


def test_a_keypad_that_cannot_be_grabbed_is_not_read(tmp_path):
    (path := tmp_path / "not a device").write_bytes(INPUT_EVENT.pack(int(time.time()), 0, 1, 75, 1))
    keypad, events = UsbKeypad(str(path)), []
    with keypad.running(events.append):
        eventually(lambda: keypad.problem)
    assert events == []


def test_the_settings_name_the_devices_and_a_file_opens_none(tmp_path):
    home = Home()
    for wiring, message in (
        ({"wiegand_d0_pin": 5}, "needs both"),
        ({"exit_pin": 5, "bell_pin": 5}, "both GPIO"),
    ):
        with pytest.raises(InputError, match=message):
            home.change_settings("lock", **wiring)
    home.change_settings("lock", wiegand_d0_pin=5, wiegand_d1_pin=6, bell_pin=25)
    home.change_settings("keypad", usb="keypad")
    assert [type(device) for device in Devices.of(home.settings()).panel] == [
        WiegandReader,
        UsbKeypad,
        BellButton,
    ]
    cv2.imwrite(photo := str(tmp_path / "porch.png"), np.zeros((120, 160), np.uint8))
    assert not Devices.of(home.settings(), camera=photo).panel

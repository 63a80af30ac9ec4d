"""The lock, the exit button, the door contact, the LED and the buzzer. Loads no models and no arrays."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from doorward.errors import DeviceError
from doorward.settings import LockSettings

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
"""The kernel's names for the chip behind the 40-pin header: on a Pi 5, a Pi 4, and the earlier ones."""
_CHOOSING_FACTORY = threading.Lock()


class Pins:
    """Simulated pins. Set `pressed` and `door_open` to play the button and the contact."""

    simulated = True

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.pressed = False
        self.door_open: bool | None = None
        self.released = self.buzzing = False
        self.history: deque[tuple[float, bool]] = deque(maxlen=1000)
        """Each move of the lock: when, and whether to released."""

    @contextmanager
    def claimed(self) -> Iterator[None]:
        yield

    def read(self) -> tuple[bool, bool | None]:
        """Whether the exit button is pressed, and whether the door is open (None without a contact)."""
        return self.pressed, self.door_open

    def write(self, released: bool, buzzing: bool) -> None:
        if released != self.released:
            self.history.append((self._clock(), released))
        self.released, self.buzzing = released, buzzing


class _LgpioRelay:
    """gpiozero's lgpio back end claims an output low and sets it afterwards, which opens an active-low
    relay for a moment. So the lock's line is claimed directly, at its locked level, and left at it."""

    def __init__(self, chip: int, pin: int, active_high: bool) -> None:
        import lgpio

        self._lgpio, self._pin, self._active_high = lgpio, pin, active_high
        self._handle = lgpio.gpiochip_open(chip)
        try:
            lgpio.gpio_claim_output(self._handle, pin, int(not active_high))
        except lgpio.error:
            self.close()
            raise

    def on(self) -> None:
        self._lgpio.gpio_write(self._handle, self._pin, int(self._active_high))

    def off(self) -> None:
        self._lgpio.gpio_write(self._handle, self._pin, int(not self._active_high))

    def close(self) -> None:
        self._lgpio.gpiochip_close(self._handle)


def header_chip(devices: Path) -> int:
    """The number of the header's gpiochip. On a Pi 5 it depends on the kernel, and gpiozero only guesses."""
    import lgpio

    labels = {}
    for number in sorted(int(path.name.removeprefix("gpiochip")) for path in devices.glob("gpiochip[0-9]*")):
        try:
            handle = lgpio.gpiochip_open(number)
        except lgpio.error as error:
            labels[number] = str(error)
            continue
        try:
            *_, labels[number] = lgpio.gpio_get_chip_info(handle)
        finally:
            lgpio.gpiochip_close(handle)
        if labels[number] in HEADER_LABELS:
            return number
    found = ", ".join(f"gpiochip{number} ({label})" for number, label in labels.items()) or "none"
    raise DeviceError(f"no gpiochip is a Raspberry Pi's header. Found: {found}")


def _pin_factory(devices: Path) -> Any:
    """lgpio on the header's chip, unless the program or GPIOZERO_PIN_FACTORY has chosen another back end."""
    from gpiozero import Device

    with _CHOOSING_FACTORY:
        if Device.pin_factory is None and os.environ.get("GPIOZERO_PIN_FACTORY", "lgpio").lower() == "lgpio":
            from gpiozero.pins.lgpio import LGPIOFactory

            Device.pin_factory = LGPIOFactory(header_chip(devices))
        Device.ensure_pin_factory()
    return Device.pin_factory


@contextmanager
def _as_device_error(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each back end has exceptions of its own
        raise DeviceError(
            f"can't use {what}: {error}. Check that python3-lgpio is installed, that this user is in the "
            "gpio group, and that no other program holds the pin"
        ) from error


@contextmanager
def claimed_input(pin: int, factory: Any = None) -> Iterator[Any]:
    """A gpiozero input that is pulled up, and active when low."""
    import gpiozero

    with _as_device_error(f"GPIO {pin}"):
        line = gpiozero.InputDevice(pin, pull_up=True, pin_factory=factory or _pin_factory(Path("/dev")))
    with closing(line):
        yield line


class GpioPins(Pins):
    """Real pins, through a gpiozero pin factory: by default lgpio's, on a gpiochip in `devices`."""

    def __init__(self, settings: LockSettings, factory: Any = None, devices: Path = Path("/dev")) -> None:
        super().__init__()
        self.simulated = False
        self._settings, self._factory, self._devices = settings, factory, devices
        self._relay: Any = None
        self._button = self._contact = self._led = self._buzzer = self._relay

    @contextmanager
    def claimed(self) -> Iterator[None]:
        import gpiozero

        settings = self._settings
        with ExitStack() as stack:

            def claim(kind: Any, pin: int | None, **options: Any) -> Any:
                if pin is None:
                    return None
                with _as_device_error(f"GPIO {pin}"):
                    return stack.enter_context(closing(kind(pin, pin_factory=self._factory, **options)))

            self._relay = stack.enter_context(self.relay())
            # Both switches close to ground: a cut wire reads as "not pressed" and as "door open".
            self._button = claim(gpiozero.InputDevice, settings.exit_pin, pull_up=True)
            self._contact = claim(gpiozero.InputDevice, settings.contact_pin, pull_up=True)
            self._led = claim(gpiozero.OutputDevice, settings.led_pin)
            self._buzzer = claim(gpiozero.OutputDevice, settings.buzzer_pin)
            yield

    @contextmanager
    def relay(self) -> Iterator[Any]:
        """The lock's pin alone, claimed locked and left locked."""
        import gpiozero

        pin, active_high = self._settings.pin, self._settings.unlock_level == "high"
        assert pin is not None
        with _as_device_error(f"the lock's pin, GPIO {pin}"):
            if self._factory is None:
                self._factory = _pin_factory(self._devices)
            if any(kind.__name__ == "LGPIOFactory" for kind in type(self._factory).__mro__):
                relay = _LgpioRelay(self._factory.chip, pin, active_high)
            else:
                relay = gpiozero.OutputDevice(pin, active_high=active_high, pin_factory=self._factory)
        with closing(relay):
            try:
                yield relay
            finally:
                relay.off()

    def read(self) -> tuple[bool, bool | None]:
        pressed = self._button is not None and self._button.is_active
        return pressed, None if self._contact is None else not self._contact.is_active

    def write(self, released: bool, buzzing: bool) -> None:
        for output, active in ((self._relay, released), (self._led, released), (self._buzzer, buzzing)):
            if output is not None:
                (output.on if active else output.off)()
        super().write(released, buzzing)


def check(settings: LockSettings) -> None:
    """Claim every configured pin, with the lock locked, and let go again."""
    if settings.pin is not None:
        with GpioPins(settings).claimed():
            pass
    for pin in (settings.bell_pin, settings.wiegand_d0_pin, settings.wiegand_d1_pin):
        if pin is not None:
            with claimed_input(pin):
                pass

"""A USB keypad, read as a Linux input device. python-evdev has no wheel for the Pi, and little is needed."""

import fcntl
import os
import selectors
import struct
import time
from collections.abc import Callable

from doorward.devices.panel import Deliver, PanelDevice
from doorward.door.events import Part
from doorward.door.keypad import CLEAR, ENTER, KeyPressed
from doorward.errors import DeviceError

# From linux/input.h and linux/input-event-codes.h.
INPUT_EVENT = struct.Struct("llHHi")
EVIOCGRAB = 0x40044590
EV_KEY, KEY_DOWN = 1, 1
TOP_ROW = dict(zip(range(2, 12), "1234567890", strict=True))
NUMBER_PAD = dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), "0123456789", strict=True))
ENTER_KEYS = dict.fromkeys((28, 96), ENTER)
CLEAR_KEYS = dict.fromkeys((1, 14, 55, 83), CLEAR)  # Esc, Backspace, and the pad's * and Del
KEY_CODES = TOP_ROW | NUMBER_PAD | ENTER_KEYS | CLEAR_KEYS
WAKE_SECONDS = 0.25


class UsbKeypad(PanelDevice):
    """It is taken for the door alone, or else a PIN would also be typed at the Pi's login prompt."""

    part = Part.USB_KEYPAD

    def __init__(self, path: str, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        self._path = path

    def listen(self, deliver: Deliver) -> None:
        try:
            with (
                os.fdopen(os.open(self._path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as device,
                selectors.PollSelector() as selector,
            ):
                fcntl.ioctl(device, EVIOCGRAB, 1)
                selector.register(device, selectors.EVENT_READ)
                self.ready()
                while not self.stopping.is_set():
                    if selector.select(WAKE_SECONDS):
                        self._deliver(device.read(64 * INPUT_EVENT.size), deliver)
        except OSError as error:
            raise DeviceError(
                f"can't use the USB keypad {self._path}: {error.strerror}. Check that it is plugged in, that "
                "keypad.usb is its event-kbd path under /dev/input/by-id, and that this user is in the input "
                "group"
            ) from error

    def _deliver(self, content: bytes | None, deliver: Deliver) -> None:
        """Each key carries the kernel's time, so one that waited there is seen to be late."""
        if content == b"":
            raise DeviceError(f"the USB keypad {self._path} was unplugged")
        for seconds, microseconds, kind, code, value in INPUT_EVENT.iter_unpack(content or b""):
            if (kind, value) == (EV_KEY, KEY_DOWN) and code in KEY_CODES:
                age = max(0.0, time.time() - seconds - microseconds / 1e6)
                deliver(KeyPressed(KEY_CODES[code], self.clock() - age))

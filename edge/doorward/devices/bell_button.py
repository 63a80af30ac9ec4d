"""The bell's button, on a GPIO line."""

import time
from collections.abc import Callable
from typing import Any

from doorward.devices.panel import Deliver, PanelDevice
from doorward.devices.pins import claimed_input
from doorward.door.events import Part
from doorward.door.keypad import BellPressed

POLL_SECONDS = 0.025


class BellButton(PanelDevice):
    """It closes to ground. A press counts when two polls agree, which a spike on a long wire never does."""

    part = Part.BELL

    def __init__(self, pin: int, factory: Any = None, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        self._pin, self._factory = pin, factory

    def listen(self, deliver: Deliver) -> None:
        with claimed_input(self._pin, self._factory) as button:
            sampled = pressed = button.is_active  # one that is stuck at the start has not been pressed
            self.ready()
            while not self.stopping.wait(POLL_SECONDS):
                before, sampled = sampled, button.is_active
                if before == sampled != pressed:
                    pressed = sampled
                    if pressed:
                        deliver(BellPressed(self.clock()))

"""A Wiegand keypad or card reader. A low pulse on one of its two lines is a 0, and on the other a 1."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from doorward.access.credentials import Credential, CredentialKind
from doorward.devices.panel import Deliver, PanelDevice
from doorward.devices.pins import claimed_input
from doorward.door.events import Part
from doorward.door.keypad import KEYS, CardShown, KeyPressed, PanelEvent

CARD_BITS = (26, 34)
SHORTEST_GAP_SECONDS = 100e-6
"""Pulses that are closer than this are a spike on both lines, or ringing on one."""
FRAME_GAP_SECONDS = 0.025
QUIET_SECONDS = 0.1
"""Pulses reach Python later than the kernel stamps them, so a frame is read only after this long."""
POLL_SECONDS = 0.03
HELD_UP_SECONDS = 1.0
MOST_PULSES = 256
NOISY = "the keypad's lines are noisy: they pulse without a pause. Check its wiring and its ground"

Pulse = tuple[float, int]
"""The kernel's time for a falling edge, and the bit that its line stands for."""


def frames(pulses: Sequence[Pulse]) -> Iterator[str]:
    """Split pulses at their pauses, into strings of bits. A frame with a spike in it is dropped."""
    ordered = sorted(pulses)
    gaps = [later - earlier for (earlier, _), (later, _) in pairwise(ordered)]
    cuts = [0, *(at + 1 for at, gap in enumerate(gaps) if gap > FRAME_GAP_SECONDS), len(ordered)]
    for start, end in pairwise(cuts):
        if all(gap >= SHORTEST_GAP_SECONDS for gap in gaps[start : end - 1]):
            yield "".join(str(bit) for _, bit in ordered[start:end])


def decode(bits: str, now: float) -> PanelEvent | None:
    """A key of 4 bits, or of 8 with its complement first; a card with right parity; or else nothing."""
    if len(bits) == 8 and int(bits[:4], 2) ^ int(bits[4:], 2) == 0b1111:
        bits = bits[4:]
    if len(bits) == 4 and int(bits, 2) < len(KEYS):
        return KeyPressed(KEYS[int(bits, 2)], now)
    half = len(bits) // 2
    if len(bits) in CARD_BITS and (bits[:half].count("1") % 2, bits[half:].count("1") % 2) == (0, 1):
        return CardShown(Credential(CredentialKind.CARD, str(int(bits[1:-1], 2))), now)
    return None


class WiegandReader(PanelDevice):
    """`factory` is a gpiozero pin factory, by default that of the header."""

    part = Part.KEYPAD

    def __init__(
        self, d0_pin: int, d1_pin: int, factory: Any = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__(clock)
        self._pins, self._factory = (d0_pin, d1_pin), factory
        self._turn = threading.Lock()
        self._pulses: list[Pulse] = []
        self._pulsed_at = 0.0
        self._spoilt = False

    def listen(self, deliver: Deliver) -> None:
        with (
            claimed_input(self._pins[0], self._factory) as zeros,
            claimed_input(self._pins[1], self._factory) as ones,
        ):
            self._ticks = zeros.pin_factory
            self._origin = self._ticks.ticks()
            for line, callback in ((zeros, self._zero), (ones, self._one)):
                line.pin.edges = "falling"
                line.pin.when_changed = callback
            polled = self.clock()
            self.ready()
            while not self.stopping.wait(POLL_SECONDS):
                now = self.clock()
                for event in self._take(now, held_up=now - polled > HELD_UP_SECONDS):
                    deliver(event)
                polled = now

    def _zero(self, ticks: float, _: int) -> None:
        self._pulse(ticks, 0)

    def _one(self, ticks: float, _: int) -> None:
        self._pulse(ticks, 1)

    def _pulse(self, ticks: float, bit: int) -> None:
        with self._turn:
            self._pulsed_at = self.clock()
            if len(self._pulses) < MOST_PULSES:
                self._pulses.append((self._ticks.ticks_diff(ticks, self._origin), bit))

    def _take(self, now: float, held_up: bool) -> list[PanelEvent]:
        """What waited in the kernel while this process was held up would look new, so it is dropped."""
        with self._turn:
            if held_up:
                self._spoilt, self._pulsed_at = True, now
            if len(self._pulses) == MOST_PULSES:
                self._spoilt, self.problem = True, NOISY
            if now - self._pulsed_at < QUIET_SECONDS:
                return []
            pulses, self._pulses = [] if self._spoilt else self._pulses, []
            self._spoilt = False
            events = [event for bits in frames(pulses) if (event := decode(bits, self._pulsed_at))]
        if events:  # only now, so that noise that comes and goes is one fault and not thousands
            self.problem = None
        return events

"""Runs the digit network along a stream. Every 40 ms it says which word is heard, and if anyone speaks."""

import numpy as np

from doorward.media.arrays import Floats, NetworkFunction
from doorward.speech.sinc import log_energy
from doorward.speech.stream_buffer import StreamBuffer

STEP = 4
"""Frames to each row of the network's output."""
CONTEXT = 32
"""Frames that the network needs on each side of a step."""
RUN_OUT = 16
"""Frames of silence that follow the newest sound, as they do in training."""


class DigitScanner:
    """`rows` up to `settled` are final. The later ones lack context, and the next scan replaces them."""

    def __init__(self, run: NetworkFunction, frames: int, outputs: int) -> None:
        self._run, self._frames = run, frames
        self.rows = StreamBuffer(outputs)
        self.settled = self._scanned = 0

    def scan(self, power: StreamBuffer) -> None:
        steps, size = -(-power.end // STEP), self._frames // STEP
        last = max(0, steps + RUN_OUT // STEP - size)
        while self._scanned < power.end:
            start = min(max(0, self.settled - CONTEXT // STEP), last)
            window = power.read(start * STEP, (start + size) * STEP)
            if missing := self._frames - len(window):
                window = np.concatenate([window, np.zeros((missing, window.shape[1]), np.float32)])
            rows = self._run(log_energy(window))
            self.rows.write(rows[self.settled - start : steps - start], at=self.settled)
            self.settled = max(self.settled, min(steps, start + size) - CONTEXT // STEP)
            if start == last:
                self._scanned = power.end


def scan(run: NetworkFunction, power: Floats, frames: int, outputs: int) -> Floats:
    """The rows for a whole recording."""
    buffer, scanner = StreamBuffer(power.shape[1]), DigitScanner(run, frames, outputs)
    buffer.write(power)
    scanner.scan(buffer)
    return scanner.rows.read()

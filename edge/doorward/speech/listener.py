"""Follows one utterance as it arrives, so that little work is left when it ends."""

import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats
from doorward.models.bundle import Bundle
from doorward.speech import digits, prompts
from doorward.speech.activity import REACH, speech_steps
from doorward.speech.encoder import VoiceEncoder
from doorward.speech.scanner import STEP, DigitScanner
from doorward.speech.silence import HOP, widen
from doorward.speech.sinc import FRAME_SECONDS, RATE, FrontEnd
from doorward.speech.stream_buffer import StreamBuffer
from doorward.speech.utterance import Utterance

STEP_SECONDS = STEP * FRAME_SECONDS
# Seconds of quiet that end an utterance: the prompt is complete; it isn't; there is no prompt.
COMPLETE_WAIT, INCOMPLETE_WAIT, FREE_WAIT = 0.16, 1.5, 0.8
SCAN_SECONDS = 0.4
MAX_SECONDS = 30
"""A stream is cut off this long after its speech began."""
KEPT_STEPS = 75
"""Of the quiet before the speech. It must exceed the digit network's window."""


class Listener:
    """Not thread-safe: make one for each thread.

    `speaking` and `ended` lag the sound by at most `SCAN_SECONDS`.
    """

    def __init__(self, bundle: Bundle) -> None:
        voice, self._digit_spec = bundle.spec("voice").input, bundle.spec("digits")
        self._encoder = VoiceEncoder(bundle.network("voice"), voice)
        self._digit_network = bundle.network("digits")
        self._max_prompt_cost = float(self._digit_spec.settings["max_doubt"])
        self._waveform = voice["kind"] != "sinc_energy"  # the other kinds start from samples
        banks = [bundle.array("digits_bank")]
        if not self._waveform and not np.array_equal(bundle.array("voice_bank"), banks[0]):
            banks.append(bundle.array("voice_bank"))
        self._fronts = [FrontEnd(bank) for bank in banks]
        self.reset()

    @classmethod
    def of(cls, bundle: Bundle) -> "Listener":
        return cls(bundle)

    def reset(self) -> None:
        """Forget all that was heard, and what was expected."""
        for front in self._fronts:
            front.reset()
        self._encoder.reset()
        self._scanner = DigitScanner(self._digit_network, self._digit_spec.input["frames"], digits.OUTPUTS)
        self._samples, self._powers = StreamBuffer(), [StreamBuffer(front.bands) for front in self._fronts]
        self._filtered = self._encoded = 0  # samples; steps
        self._due = SCAN_SECONDS * RATE
        self._speech: NDArray[np.intp] = np.zeros(0, np.intp)  # steps
        self._expected: str | None = None
        self._cut_off = self.speaking = self.ended = False

    def expect(self, prompt: str) -> None:
        """End promptly once these digits have been said, and allow long pauses until then."""
        self._expected = prompt

    def feed(self, samples: Floats) -> None:
        """Take the next samples, in blocks of any size."""
        if self._cut_off:
            return
        self._samples.write(samples)
        if self._samples.end >= self._due:
            self._catch_up()
            self._due = self._samples.end + self._watch() * RATE
            self._encode_settled()

    def finish(self) -> Utterance:
        """All the speech so far. Feeding may go on afterwards."""
        self._catch_up()
        if not len(self._speech):
            return Utterance()
        first, last = int(self._speech[0]), int(self._speech[-1]) + 1
        return Utterance(
            embedding=self._encoder.embedding(self._voice_frames(self._scanner.rows.end)),
            speech_seconds=min(len(self._voiced()) * STEP_SECONDS, self._samples.end / RATE),
            start=first * STEP_SECONDS,
            end=min(last * STEP_SECONDS, self._samples.end / RATE),
            samples=self._samples.read(first * STEP * HOP, last * STEP * HOP),
            rows=self._scanner.rows.read().copy(),
            max_prompt_cost=self._max_prompt_cost,
            cut_off=self._cut_off,
        )

    def hear(self, samples: Floats) -> Utterance:
        """A whole recording, of any length."""
        self.reset()
        self._samples.write(samples)
        return self.finish()

    def _catch_up(self) -> None:
        if self._filtered == self._samples.end:
            return
        for start in range(self._filtered, self._samples.end, RATE):  # a second stays in the cache
            block = self._samples.read(start, start + RATE)
            if not np.abs(block).max() < 1e6:  # a driver's glitch: NaN would spread to every score
                block[~(np.abs(block) < 1e6)] = 0
            for front, power in zip(self._fronts, self._powers, strict=True):
                power.write(front.feed(block))
        self._filtered = self._samples.end
        self._scanner.scan(self._powers[0])
        self._speech = np.flatnonzero(speech_steps(self._scanner.rows.read())) + self._scanner.rows.first

    def _watch(self) -> float:
        """Update the flags. Returns the seconds until they can next change in a way that matters."""
        if not len(self._speech):
            self.speaking = self.ended = False
            self._forget(self._scanner.settled - KEPT_STEPS)
            return SCAN_SECONDS
        now = self._powers[0].end * FRAME_SECONDS
        quiet = now - float(self._speech[-1] + 1) * STEP_SECONDS
        wait, interval = FREE_WAIT, SCAN_SECONDS
        if self._expected:
            wait, rows = INCOMPLETE_WAIT, self._scanner.rows.read()
            if digits.count_digits(rows) >= len(self._expected) - 2:
                interval = COMPLETE_WAIT
                # After a run, someone who is counting may well go on.
                if (
                    not prompts.is_run(self._expected)
                    and digits.prompt_cost(rows, self._expected) <= self._max_prompt_cost
                ):
                    wait = COMPLETE_WAIT
        self._cut_off = bool(now - self._speech[0] * STEP_SECONDS > MAX_SECONDS)
        self.ended = quiet >= wait - 1e-6 or self._cut_off
        self.speaking = not self.ended
        return interval if self.ended else min(interval, wait - quiet)

    def _forget(self, step: int) -> None:
        self._scanner.rows.forget(step)
        self._samples.forget(step * STEP * HOP)
        for power in self._powers:
            power.forget(step * STEP)

    def _voiced(self) -> NDArray[np.intp]:
        """The steps for the speaker encoder: the speech, and one on each side."""
        rows = self._scanner.rows
        marks = np.zeros(rows.end - rows.first, bool)
        marks[self._speech - rows.first] = True
        return np.flatnonzero(widen(marks, 1)) + rows.first

    def _voice_frames(self, until: int) -> Floats:
        steps = self._voiced()
        steps = steps[(steps >= self._encoded) & (steps < until)]
        power = self._powers[-1]
        frames = (steps[:, None] * STEP + np.arange(STEP)).ravel()
        source = self._samples.read(0, power.end * HOP).reshape(-1, HOP) if self._waveform else power.read()
        return source[frames[frames < power.end] - power.first]

    def _encode_settled(self) -> None:
        until = self._scanner.settled - REACH
        if len(self._speech) and until > self._encoded:
            self._encoder.add(self._voice_frames(until))
            self._encoded = until

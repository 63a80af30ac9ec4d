"""Follows one utterance as it arrives, so that little work is left when it ends."""

import math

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
# Seconds of quiet that end an utterance: it is the prompt; its beginning; something else; there is no prompt.
COMPLETE_WAIT, PAUSE_WAIT, WRONG_WAIT, FREE_WAIT = 0.16, 4.0, 1.5, 0.8
QUIET_SHARE = 1e-3
"""Sound is quiet below this share of the last second's greatest power."""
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
        self._filtered = 0  # samples
        self._encoded: NDArray[np.intp] = np.zeros(0, np.intp)  # the steps that the encoder has
        self._due = SCAN_SECONDS * RATE
        self._speech: NDArray[np.intp] = np.zeros(0, np.intp)  # steps
        self._expected: str | None = None
        self._reply: tuple[int, int, float] | None = None  # good until the next scan
        self._cut_off = self._near_end = self.speaking = self.ended = False
        self.digit_count = 0

    def expect(self, prompt: str) -> None:
        """End promptly once these digits have been said, and allow long pauses until then.

        Other words before and after the digits are then no part of the utterance. So they do not spoil the
        reply, and a recording of them lends its voice to nobody's digits.
        """
        self._expected, self._reply = prompt, None

    def feed(self, samples: Floats) -> None:
        """Take the next samples, in blocks of any size."""
        if self._cut_off:
            return
        self._samples.write(samples)
        if self._samples.end < self._due:
            return
        # A scan just after the last word could end nothing yet, so it is put off until it can.
        if self._near_end and self._samples.end - self._filtered < SCAN_SECONDS * RATE:
            enough = COMPLETE_WAIT + STEP_SECONDS  # a word's last step runs past its sound
            if 0 < (quiet := self._quiet_seconds()) < enough - FRAME_SECONDS:
                self._due = self._samples.end + (enough - quiet) * RATE
                return
        self._catch_up()
        self._due = self._samples.end + self._watch() * RATE
        if not self.ended:
            self._encode_settled()

    def finish(self) -> Utterance:
        """All the speech so far. Feeding may go on afterwards."""
        self._catch_up()
        rows = self._scanner.rows
        start, end, cost = self._find_reply()
        speech = self._speech[(self._speech >= start) & (self._speech < end)]
        if not len(speech):
            return Utterance()
        first, last = int(speech[0]), int(speech[-1]) + 1
        voiced = self._voiced(start, end)
        return Utterance(
            embedding=self._encoder.embedding(self._new_frames(voiced)),
            speech_seconds=min(len(voiced) * STEP_SECONDS, self._samples.end / RATE),
            start=first * STEP_SECONDS,
            end=min(last * STEP_SECONDS, self._samples.end / RATE),
            samples=self._samples.read(first * STEP * HOP, last * STEP * HOP),
            rows=rows.read(start, end).copy(),
            known_costs={self._expected: cost} if self._expected else {},
            max_prompt_cost=self._max_prompt_cost,
            cut_off=self._cut_off,
        )

    def hear(self, samples: Floats, prompt: str | None = None) -> Utterance:
        """A whole recording, of any length. `prompt` is as for `expect`."""
        self.reset()
        self._expected = prompt if prompt and prompt.isascii() and prompt.isdigit() else None
        self._samples.write(samples)
        return self.finish()

    def _catch_up(self) -> None:
        if self._filtered == self._samples.end:
            return
        for start in range(self._filtered, self._samples.end, RATE):  # a second stays in the cache
            block = self._samples.read(start, start + RATE)
            if not np.vdot(block, block) < 1e12:  # a driver's glitch: NaN would spread to every score
                block[~(np.abs(block) < 1e6)] = 0
            for front, power in zip(self._fronts, self._powers, strict=True):
                power.write(front.feed(block))
        self._filtered = self._samples.end
        self._scanner.scan(self._powers[0])
        self._reply = None
        self._speech = np.flatnonzero(speech_steps(self._scanner.rows.read())) + self._scanner.rows.first

    def _quiet_seconds(self) -> float:
        """How long the level has been low. This costs far less than a scan, but noise blinds it."""
        end = self._samples.end
        recent = self._samples.read(end - min(RATE, (end - self._samples.first) // HOP * HOP))
        frames = recent.reshape(-1, HOP)
        power = np.einsum("ij,ij->i", frames, frames)
        return float((power[::-1] > QUIET_SHARE * power.max()).argmax()) * FRAME_SECONDS

    def _find_reply(self) -> tuple[int, int, float]:
        """The reply's first step, the one after its last, and the cost of taking it for the prompt."""
        rows = self._scanner.rows
        if not self._expected or not len(self._speech):
            return rows.first, rows.end, math.inf
        if self._reply is None:
            heard = rows.read()
            start, end = digits.digit_span(heard)
            cost = digits.prompt_cost(heard[start:end], self._expected)
            self._reply = rows.first + start, rows.first + end, cost
            # What was cut off as another word may be a digit in a strong accent.
            if cost > self._max_prompt_cost and end - start < len(heard):
                cost = digits.prompt_cost(heard, self._expected)
                self._reply = (rows.first, rows.end, cost) if cost <= self._max_prompt_cost else self._reply
        return self._reply

    def _watch(self) -> float:
        """Update the flags. Returns the seconds until they can next change in a way that matters."""
        if not len(self._speech):
            self.speaking = self.ended = False
            self._forget(self._scanner.settled - KEPT_STEPS)
            return SCAN_SECONDS
        now = self._powers[0].end * FRAME_SECONDS
        quiet = now - float(self._speech[-1] + 1) * STEP_SECONDS
        wait = self._wait(self._expected, quiet) if self._expected else FREE_WAIT
        self._cut_off = bool(now - self._speech[0] * STEP_SECONDS > MAX_SECONDS)
        self.ended = quiet >= wait - 1e-6 or self._cut_off
        self.speaking = not self.ended
        interval = COMPLETE_WAIT if self._near_end and quiet < SCAN_SECONDS else SCAN_SECONDS
        return interval if self.ended else min(interval, wait - quiet)

    def _wait(self, prompt: str, quiet: float) -> float:
        """The seconds of quiet that end the utterance, after what has been said."""
        rows = self._scanner.rows
        self.digit_count = digits.count_digits(rows.read())
        self._near_end = self.digit_count >= len(prompt) - 2
        if self._near_end and self._find_reply()[2] <= self._max_prompt_cost:
            # After a run, someone who is counting may well go on.
            return WRONG_WAIT if prompts.is_run(prompt) else COMPLETE_WAIT
        if 0 < self.digit_count <= len(prompt) // 2:
            return PAUSE_WAIT
        if quiet >= WRONG_WAIT - 1e-6:
            said = rows.read(*self._find_reply()[:2])
            beginnings = (prompt[:length] for length in range(1, len(prompt)))
            if any(digits.prompt_cost(said, part) <= self._max_prompt_cost for part in beginnings):
                return PAUSE_WAIT
        return WRONG_WAIT

    def _forget(self, step: int) -> None:
        self._scanner.rows.forget(step)
        self._samples.forget(step * STEP * HOP)
        for power in self._powers:
            power.forget(step * STEP)

    def _voiced(self, start: int, end: int) -> NDArray[np.intp]:
        """The steps of that range for the speaker encoder: the speech, and one on each side."""
        marks = np.zeros(end - start, bool)
        marks[self._speech[(self._speech >= start) & (self._speech < end)] - start] = True
        return np.flatnonzero(widen(marks, 1)) + start

    def _new_frames(self, steps: NDArray[np.intp]) -> Floats:
        """The frames of those steps that the encoder lacks. It starts anew if it holds any other."""
        if not np.array_equal(steps[: len(self._encoded)], self._encoded):
            self._encoder.reset()
            self._encoded = steps[:0]
        power = self._powers[-1]
        frames = (steps[len(self._encoded) :, None] * STEP + np.arange(STEP)).ravel()
        source = self._samples.read(0, power.end * HOP).reshape(-1, HOP) if self._waveform else power.read()
        return source[frames[frames < power.end] - power.first]

    def _encode_settled(self) -> None:
        if not len(self._speech) or (self._expected and not self.digit_count):
            return
        steps = self._voiced(*self._find_reply()[:2])
        steps = steps[steps < self._scanner.settled - REACH]
        if len(steps) - len(self._encoded) >= self._encoder.size // STEP:  # less would only wait there
            self._encoder.add(self._new_frames(steps))
            self._encoded = steps

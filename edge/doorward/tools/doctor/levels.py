"""Judges a microphone by its levels, in dB below full scale."""

import time
from statistics import median

from doorward.daemon.control.client import ControlClient
from doorward.tools.doctor import parts
from doorward.tools.doctor.finding import Finding

SILENT_DB, LOUD_DB = -85, -12
SPEECH_RISE_DB = 10
"""Speech is at least this much louder than the pauses in it."""
POLL_SECONDS = 0.05


def listen(door: ControlClient, seconds: float) -> list[float]:
    """Reads the level of a running door's microphone for so long."""
    levels, start = [], time.monotonic()
    while time.monotonic() - start < seconds:
        levels.append(door.look().status["level"])
        time.sleep(POLL_SECONDS)
    return levels


def microphone(levels: list[float], problem: str | None, spoken: bool = False) -> Finding:
    """`spoken` says that someone was asked to speak at the door meanwhile."""
    if problem or not levels:
        return parts.finding("microphone", problem or "no sound")
    usual, loudest = median(levels), max(levels)
    found = f"usually {usual:.0f} dBFS, at most {loudest:.0f} dBFS"
    if loudest < SILENT_DB:
        return Finding(
            "microphone", "failed", f"silent: {found}", "Unmute it and raise its gain in alsamixer"
        )
    if usual > LOUD_DB:
        return Finding("microphone", "warning", f"too loud: {found}", "Lower its gain in alsamixer")
    if spoken and loudest - min(levels) < SPEECH_RISE_DB:
        mend = "Try again, speaking at the door. If you did, uncover the microphone or move it closer"
        return Finding("microphone", "warning", f"no voice stood out from the background: {found}", mend)
    return Finding("microphone", "ok", f"it hears you: {found}" if spoken else found)

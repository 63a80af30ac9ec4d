"""What the figures were measured on, and how warm and busy it was."""

import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2
import numpy as np

THROTTLING = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")
"""The Pi firmware's bits 0 to 3; bits 16 to 19 say the same of any time since the boot."""


def _read(root: Path, pattern: str) -> str:
    try:
        return next(root.glob(pattern)).read_text().strip("\0\n ")
    except (StopIteration, OSError):
        return ""


def _throttled() -> str:
    """The firmware's flags in hexadecimal, or nothing off a Pi."""
    try:
        answer = subprocess.run(
            ["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return found[1] if (found := re.match(r"throttled=0x([0-9a-f]+)", answer)) else ""


def describe(root: Path = Path("/")) -> dict[str, Any]:
    processor = re.search(r"model name\s*: (.+)", _read(root, "proc/cpuinfo"))
    runtimes = (d for name in ("ai-edge-litert", "tflite-runtime") for d in metadata.distributions(name=name))
    return {
        "model": _read(root, "proc/device-tree/model") or (processor[1] if processor else platform.machine()),
        "cores": os.cpu_count(),
        "system": platform.platform(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "runtime": next((f"{runtime.name} {runtime.version}" for runtime in runtimes), None),
    }


def condition(root: Path = Path("/")) -> dict[str, Any]:
    """None for what this device doesn't report."""
    heat = _read(root, "sys/class/thermal/thermal_zone0/temp")
    flags = _throttled()
    bits = int(flags or "0", 16)
    throttling = [
        name if bits >> bit & 1 else f"{name} earlier"
        for bit, name in enumerate(THROTTLING)
        if bits >> bit & 0x10001
    ]
    return {
        "celsius": int(heat) / 1000 if heat else None,
        "throttling": throttling if flags else None,
        "load": round(os.getloadavg()[0], 2),
    }

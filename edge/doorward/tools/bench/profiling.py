"""The share of CPU time that goes to Python itself, and not to LiteRT, NumPy or OpenCV.

A profiler written in Python would add to the very time that it measures, and can't see `a @ b` as a call.
The C library's `profil` counts where the program counter is, a hundred times a second, at no cost.
"""

import ctypes
import os
import time
from collections.abc import Callable
from pathlib import Path

BYTES_PER_BIN = 4096
SCALE = 2 * 65536 // BYTES_PER_BIN


def python_share(call: Callable[[], object], seconds: float) -> float | None:
    """Repeats `call` for `seconds` of CPU. None where the C library has no `profil`."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "profil") or not Path("/proc/self/maps").exists():
        return None
    libc.profil.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_uint
    start, end = _python_code()
    bins = (ctypes.c_ushort * ((end - start) // BYTES_PER_BIN))()
    began = time.process_time()
    libc.profil(bins, ctypes.sizeof(bins), start, SCALE)
    try:
        while time.process_time() - began < seconds:
            call()
    finally:
        libc.profil(None, 0, 0, 0)
    return round(sum(bins) / ((time.process_time() - began) * os.sysconf("SC_CLK_TCK")), 3)


def _python_code() -> tuple[int, int]:
    """The addresses of CPython's machine code: the mapping that holds its bytecode loop."""
    inside = ctypes.cast(ctypes.pythonapi.PyEval_EvalCode, ctypes.c_void_p).value or 0
    spans = (line.split()[0].split("-") for line in Path("/proc/self/maps").read_text().splitlines())
    return next(
        (int(low, 16), int(high, 16)) for low, high in spans if int(low, 16) <= inside < int(high, 16)
    )

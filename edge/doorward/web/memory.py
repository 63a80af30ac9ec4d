"""Keeps what one heavy job has freed from counting against the next."""

import ctypes
import gc


def give_back() -> None:
    """glibc keeps freed memory in a heap for each thread, and the next job runs on another thread."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)

"""Timing calls, and summing the times up."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

WARM_UP = 5

Summary = dict[str, float]
"""p50, p90 and p99 in milliseconds, and the count behind them."""


def summary(seconds: Sequence[float]) -> Summary:
    ranks = (50, 90, 99)
    values = 1000 * np.percentile(seconds, ranks)
    return {f"p{rank}": round(float(ms), 4) for rank, ms in zip(ranks, values, strict=True)} | {
        "count": len(seconds)
    }


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def in_turns(calls: Mapping[str, Callable[[], object]], runs: int, turn: int = 10) -> dict[str, Summary]:
    """Time each call `runs` times after a warm-up. They take turns, so that heat or load slows all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for call in calls.values():
        for _ in range(min(runs, WARM_UP)):
            call()
    for done in range(0, runs, turn):
        for name, call in calls.items():
            seconds[name] += [timed(call) for _ in range(min(turn, runs - done))]
    return {name: summary(taken) for name, taken in seconds.items()}


class StageTimer:
    """Splits each run of a pipeline into its stages."""

    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = {}
        self.start()

    def start(self) -> None:
        self._last = time.perf_counter()

    def __call__(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds.setdefault(stage, []).append(now - self._last)
        self._last = now


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Hold OpenCV and BLAS to `count` threads. An interpreter is given its own when it is made."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        cv2.setNumThreads(before)

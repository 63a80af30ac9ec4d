"""The real daemon: its start, its memory, its CPU, and the time from the last digit to the pin."""

import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from doorward.daemon.core import Daemon
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.door.events import Event
from doorward.door.visitors import AWAY_SECONDS
from doorward.errors import CheckFailed
from doorward.tools.bench import timing
from doorward.tools.bench.scene import Scene
from doorward.tools.staging.stage import Stage, Wait

PATIENCE_SECONDS = 30


def peak_megabytes(pid: int) -> float:
    """0 once the process has ended. `ru_maxrss` would count the memory of the process that started it."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return round(int(peak[1]) * 1024 / 1e6, 1) if peak else 0.0


def start_and_watch(command: Sequence[str | Path], environment: dict[str, str]) -> tuple[float, float]:
    """Run a program to its end. Gives the seconds until its first line, and its peak memory."""
    began, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=os.environ | environment
    ) as process:
        assert process.stdout
        process.stdout.readline()
        ready = time.perf_counter() - began
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.01)
    if process.returncode:
        raise CheckFailed(f"{' '.join(map(str, command))} ended with exit code {process.returncode}")
    return ready, peak


def start(scene: Scene) -> tuple[float, float]:
    """`doorward run` in a new process, which says "started" with its models loaded, and plays the files."""
    media = ["--camera", str(scene.frame_file), "--microphone", str(scene.speech_file)]
    # A bench started by a service must not speak to systemd in its name.
    environment = {"DOORWARD_HOME": str(scene.home.path), "NOTIFY_SOCKET": ""}
    return start_and_watch([sys.executable, "-m", "doorward", "run", "--json", *media], environment)


def starts(run: Callable[[], tuple[float, float]], count: int) -> dict[str, Any]:
    seconds, peaks = zip(*(run() for _ in range(count)), strict=True)
    return {"cold_start": timing.summary(seconds), "peak_megabytes": max(peaks)}


class _Stage(Stage):
    """Knows its own CPU time: drawing the visitor is not the door's work."""

    def __init__(self) -> None:
        super().__init__()
        self._clocks = [time.CLOCK_THREAD_CPUTIME_ID]

    def capture(self, sensors: SensorBuffer) -> None:
        self._clocks.append(time.pthread_getcpuclockid(threading.get_ident()))
        super().capture(sensors)

    def door_cpu(self) -> float:
        return time.process_time() - sum(map(time.clock_gettime, self._clocks))


class _Meter:
    """The CPU time of the door, and the wall time, since it was made."""

    def __init__(self, stage: _Stage) -> None:
        self._stage = stage
        self._cpu, self._wall = stage.door_cpu(), time.monotonic()

    def read(self) -> tuple[float, float]:
        return self._stage.door_cpu() - self._cpu, time.monotonic() - self._wall


def visits(scene: Scene, count: int, idle_seconds: float, progress: Callable[[str], None]) -> dict[str, Any]:
    """Staged visits at their real pace, with a simulated lock. One that does not open fails the bench."""
    scene.home.change_settings("lock", hold_seconds=0.5)
    stage, waits, costs = _Stage(), list[Wait](), []
    with Daemon(scene.home, stage.devices) as daemon:
        events: list[Event] = []
        daemon.subscribe(events.append)
        stage.wait(1)
        meter = _Meter(stage)
        stage.wait(idle_seconds)
        idle_cpu, idle_wall = meter.read()
        for number in range(count):
            progress(f"visit {number + 1} of {count}")
            meter = _Meter(stage)
            stage.enter(scene.actor)
            if not (stage.wait(PATIENCE_SECONDS, stage.last_wait) and (wait := stage.last_wait())):
                daemon.flush()
                raise CheckFailed(
                    f"staged visit {number + 1} of {count} did not open the door in {PATIENCE_SECONDS} s. "
                    f"The last event: {events[-1].reason if events else 'none'}"
                )
            costs.append(meter.read())
            waits.append(wait)
            stage.leave()
            stage.wait(AWAY_SECONDS + 1.2 if number + 1 < count else 0)
        daemon.stop()
    cpu, wall = zip(*costs, strict=True)
    parts = [*(field.name for field in fields(Wait)), "whole"]
    return {
        "visits": count,
        "opened": len(waits),
        "idle_cpu_percent": round(100 * idle_cpu / idle_wall, 2),
        "last_digit_to_pin": timing.summary([wait.end_of_speech for wait in waits]),
        "visit_cpu": timing.summary(cpu),
        "visit_cpu_percent": round(100 * sum(cpu) / sum(wall), 2),
        "visit_seconds": round(statistics.median(wait.whole for wait in waits), 1),
        "wait": {
            part.replace("_", " "): timing.summary([getattr(wait, part) for wait in waits]) for part in parts
        },
    }

"""Time doorward against face_recognition and Resemblyzer: same media, same run, one thread, taking turns.

The peers need an environment of their own; docs/performance.md says how to make it.
"""

import json
import os
import subprocess
from pathlib import Path

import click

from doorward.models.bundle import Bundle
from doorward.tools.bench import device, door, timing
from doorward.tools.bench.decision import Pipeline
from doorward.tools.bench.scene import Scene, staged

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
STAGES = ("peers: HOG at 320 px", "peers: face encoding", "peers: Resemblyzer")
TURN = 5


def decisions(scene: Scene, command: list[str | Path], runs: int) -> dict[str, timing.Summary]:
    pipeline = Pipeline(scene)
    ours: list[float] = []
    theirs: list[list[float]] = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD
    ) as peers:
        assert peers.stdin and peers.stdout
        peers.stdout.readline()
        while len(ours) < runs + TURN:  # the first turn is the warm-up
            print(TURN, file=peers.stdin, flush=True)
            theirs += json.loads(peers.stdout.readline())
            ours += [timing.timed(pipeline) for _ in range(TURN)]
    columns = dict(zip(STAGES, zip(*theirs[TURN:], strict=True), strict=True))
    totals = {"peers": [sum(row) for row in theirs[TURN:]], "doorward": ours[TURN:]}
    return {name: timing.summary(seconds) for name, seconds in (columns | totals).items()}


@click.command(help=__doc__)
@click.argument("python", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--runs", default=100, type=click.IntRange(1), show_default=True)
@click.option("--starts", default=5, type=click.IntRange(1), show_default=True)
def main(python: Path, runs: int, starts: int) -> None:
    with timing.threads(1), staged(Bundle.open()) as scene:
        script = Path(__file__).with_name("peers_process.py")
        command: list[str | Path] = [
            python.absolute(),
            "-W",
            "ignore",
            script,
            scene.frame_file,
            scene.speech_file,
        ]
        # One start of each fills its caches. pip compiles bytecode as it installs, and uv does not.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        door.start_and_watch(command, ONE_THREAD)
        door.start(scene)
        times = decisions(scene, command, runs)
        theirs = door.starts(lambda: door.start_and_watch(command, ONE_THREAD), starts)
        ours = door.starts(lambda: door.start(scene), starts)
    record = {
        "device": device.describe(),
        "condition": device.condition(),
        "decision_ms": times,
        "process": {"peers": theirs, "doorward": ours},
        "times_faster": round(times["peers"]["p50"] / times["doorward"]["p50"], 1),
        "memory_share": round(ours["peak_megabytes"] / theirs["peak_megabytes"], 3),
        "cold_start_share": round(ours["cold_start"]["p50"] / theirs["cold_start"]["p50"], 3),
    }
    click.echo(json.dumps(record, indent=1))


if __name__ == "__main__":
    main()

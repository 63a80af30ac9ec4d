"""Many staged visits through the real daemon and models, faster than real time. Fails on a leak.

    python tests/campaigns/soak.py --visits 10000

Needs the `demo` extra. The home is a temporary folder, and the lock is simulated.
"""

import gc
import itertools
import json
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click
import psutil

from doorward.daemon.core import Daemon
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import Actor
from doorward.tools.staging.stage import Stage

MOST_GROWTH_MB = 5
FPS = 10


def footprint() -> dict[str, float]:
    gc.collect()
    process = psutil.Process()
    return {
        "memory_mb": process.memory_info().rss / 1e6,
        "threads": process.num_threads(),
        "descriptors": process.num_fds(),
    }


def soak(stage: Stage, daemon: Daemon, visitors: Sequence[tuple[Actor, bool]], visits: int) -> dict[str, Any]:
    """`visitors` take turns; each comes with whether they may enter. Growth is counted after a warm-up."""
    counts: Counter[str] = Counter()
    warm_up = min(visits // 2, 10 * len(visitors))
    began, staged_began = time.monotonic(), stage.clock()
    for number, (actor, welcome) in zip(range(visits), itertools.cycle(visitors)):
        if number == warm_up:
            before = footprint()
        outcome = stage.visit(daemon, actor, 2 if welcome else 1)
        counts[
            f"{'residents' if welcome else 'impostors'}_{'admitted' if outcome.opened else 'refused'}"
        ] += 1
        counts["faults"] += sum(event.kind == "fault" for event in outcome.events)
        if welcome and not outcome.opened:
            stage.skip(15 * 60)  # or the prompt budget would refuse all that follows
        if number % 500 == 499:
            click.echo(f"{number + 1} visits: {footprint()}", err=True)
    growth = {key: round(value - before[key], 2) for key, value in footprint().items()}
    leaked = growth["memory_mb"] >= MOST_GROWTH_MB or growth["threads"] > 0 or growth["descriptors"] > 0
    return {
        "visits": visits,
        **counts,
        "growth": growth,
        "seconds": round(time.monotonic() - began),
        "staged_seconds": round(stage.clock() - staged_began),
        "ok": not (leaked or counts["impostors_admitted"] or counts["faults"] or stage.devices.pins.released),
    }


@click.command(help=__doc__)
@click.option("--visits", type=click.IntRange(2), default=10_000, show_default=True)
def main(visits: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, stage = Home(folder), Stage(lockstep=True, fps=FPS)
        resident, stranger = cast.hopper(home.bundle()), cast.astronaut(home.bundle())
        cast.enrol(home, "Resident", resident)
        visitors = [(resident, True), (stranger, False), (replace(resident, voice=stranger.voice), False)]
        with Daemon(home, stage.devices) as daemon:
            result = soak(stage, daemon, visitors, visits)
    click.echo(json.dumps(result))
    raise SystemExit(not result["ok"])


if __name__ == "__main__":
    main()

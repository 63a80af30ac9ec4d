"""The long campaigns on the daemon, at a small size."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

from doorward.daemon.core import Daemon
from doorward.tools.staging.stage import Stage
from support import door as toy

SCRIPTS = Path(__file__).parent


def run(script, *arguments):
    result = subprocess.run([sys.executable, SCRIPTS / script, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_visits_in_the_toy_world_leak_nothing():
    """All but the networks is real, and a visit costs far less. SOAK_VISITS sets how many there are."""
    soak, visits = runpy.run_path(str(SCRIPTS / "soak.py"))["soak"], int(os.environ.get("SOAK_VISITS", 60))
    stage = Stage(lockstep=True, fps=10)
    visitors = [
        (toy.actor(toy.ANNA), True),
        (toy.actor(toy.STRANGER), False),
        (toy.actor(toy.ANNA, toy.STRANGER), False),
    ]
    with Daemon(toy.household(), stage.devices, load=lambda _: toy.models()) as daemon:
        result = soak(stage, daemon, visitors, visits)
    print(result)
    assert result["ok"] and "residents_refused" not in result


def test_visits_leak_nothing():
    result = run("soak.py", "--visits", "24")
    assert (result["impostors_refused"], result["growth"]["threads"], result["growth"]["descriptors"]) == (
        16,
        0,
        0,
    )
    assert result["residents_admitted"] >= 7


def test_real_faces_and_voices_get_in_within_two_prompts(samples):
    kinds = ["--kind", "on cue", "--kind", "chatty", "--kind", "impostor: a housemate's voice"]
    result = run("admission.py", samples / "faces", samples / "digits", "--people", "6", "--json", *kinds)
    *residents, impostors = result.values()
    assert [row["visits"] for row in result.values()] == [6, 6, 6]
    # The digits are random, and this is a small sample.
    assert sum(row["within_two_prompts"] for row in residents) >= 8
    assert impostors["within_two_prompts"] == 0

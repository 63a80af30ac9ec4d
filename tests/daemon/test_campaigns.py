"""The long campaigns of firmware_scripts, at a small size."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "firmware_scripts"


def run(script, *arguments):
    result = subprocess.run([sys.executable, SCRIPTS / script, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_visits_leak_nothing():
    result = run("soak.py", "--visits", "24")
    assert (result["impostors_refused"], result["growth"]["threads"], result["growth"]["descriptors"]) == (
        16,
        0,
        0,
    )
    assert result["residents_admitted"] >= 7


def test_real_faces_and_voices_get_in_within_two_prompts(samples):
    result = run("admission.py", samples / "faces", samples / "digits", "--people", "6")
    assert result["visits"] == 12
    assert result["within_two_prompts"] >= 8  # the digits are random, and this is a small sample
    assert result["impostors_admitted"] == 0

"""The scripts and the unit in firmware_scripts. rehearse_install.sh runs the installer itself."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPTS = ROOT / "firmware_scripts"
CAMPAIGNS = ROOT / "tests" / "campaigns"
UNIT = SCRIPTS / "doorward.service"


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    done = subprocess.run([program, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_scripts_pass_shellcheck():
    assert run("shellcheck", "--external-sources", *SCRIPTS.glob("*.sh"), *CAMPAIGNS.glob("*.sh")) == ""


def test_systemd_knows_every_line_of_the_unit(tmp_path):
    (tmp_path / UNIT.name).write_text(
        UNIT.read_text().replace("/opt/doorward/current/bin/doorward", "/bin/true")
    )
    assert run("systemd-analyze", "verify", "--recursive-errors=no", tmp_path / UNIT.name) == ""


def test_the_units_exposure_is_at_most_3():
    report = run("systemd-analyze", "security", "--offline=true", UNIT)
    assert float(re.search(r"Overall exposure level for .*: ([\d.]+)", report)[1]) <= 3.0


def test_the_unit_locks_after_any_end_and_is_watched():
    lines = UNIT.read_text().splitlines()
    assert {"Type=notify", "User=doorward", "WatchdogSec=10", "Restart=always"} <= set(lines)
    assert "ExecStopPost=/opt/doorward/current/bin/doorward lock" in lines


def test_a_short_crash_campaign_loses_nothing():
    results = json.loads(run(sys.executable, CAMPAIGNS / "crash_campaign.py", "--kills", "6"))
    assert [results[activity]["kills"] for activity in ("enrol", "log", "install")] == [2, 2, 2]

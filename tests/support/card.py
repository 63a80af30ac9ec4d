"""A small file system of a test's own, which stands in for the SD card."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def survives_on_card(script, card, mount_options="defaults"):
    """Runs `script` with a tmpfs mounted on `card`, its one argument. It must print that it survived."""
    mount = f'mount -t tmpfs -o {mount_options} card "$0" && "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, card]
    card.mkdir()
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare, and leave to mount a tmpfs in a user namespace")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run([*mounted, sys.executable, script, card], env=environment, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"survived\n"), done.stderr.decode()

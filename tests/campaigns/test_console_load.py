import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parent / "console_load.py"


def test_the_load_script_floods_its_own_console_through_a_visit():
    command = [sys.executable, SCRIPT, "--visits", "1", "--load", "flood", "--json"]
    flood = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["flood"]
    assert flood["visits"] == 1 and flood["exchanges"] > 0
    # The visit runs at the real pace, so a busy machine may miss it. An opened door must have relocked.
    assert not flood["opened"] or flood["relock_late_worst_ms"] is not None

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from doorward.errors import CheckFailed
from doorward.models.bundle import DEFAULT
from doorward.tools.bench import device, door, profiling, report, timing
from doorward.tools.bench.scene import staged
from support.visitors import doorward

SCRIPTS = Path(__file__).parents[2] / "campaigns"


def test_a_run_covers_every_stage_and_the_daemon_and_leaves_the_home_alone(home, tmp_path):
    out, plot = tmp_path / "run.json", tmp_path / "run.png"
    result = doorward("bench", "--runs", 1, "--visits", 1, "--threads", 2, "--out", out, "--plot", plot)
    assert result.exit_code == 0, result.stderr
    record = json.loads(out.read_text())
    timings, figures = record["timings"], record["figures"]
    *stages, whole = (row["p50"] for row in timings["decision"].values())
    assert sum(stages) == pytest.approx(whole, abs=0.01)
    assert timings.keys() == report.GROUPS.keys() and figures.keys() == report.FIGURES.keys()
    assert list(timings["threads"]) == ["1", "2"]
    assert figures["opened"] == 1 and timings["daemon"]["last digit to pin"]["p50"] > 0
    *parts, wait = (row["p50"] for row in timings["wait"].values())
    assert {"claim", "prompt", "gap", "reply", "end of speech"} < timings["wait"].keys()
    assert sum(parts) == pytest.approx(wait, abs=0.01) and timings["wait"]["gap"]["p50"] == pytest.approx(400)
    assert "whole decision" in result.stdout
    with Image.open(plot) as image:
        assert image.format == "PNG"
    assert not home.exists()


def test_a_visit_that_does_not_open_fails_the_bench(bundle, monkeypatch):
    monkeypatch.setattr(door, "PATIENCE_SECONDS", 0.1)
    with staged(bundle) as scene, pytest.raises(CheckFailed, match="visit 1 of 2 did not open"):
        door.visits(scene, 2, 0.1, lambda _: None)


def test_any_model_is_timed_and_two_records_are_compared(tmp_path):
    model, before, after = DEFAULT / "face.tflite", tmp_path / "a.json", tmp_path / "b.json"
    assert doorward("bench", "--model", model, "--runs", 2, "--threads", 1, "--out", before).exit_code == 0
    record = json.loads(before.read_text())
    record["timings"]["networks"][str(model)]["p50"] *= 2
    after.write_text(json.dumps(record))
    rows = json.loads(doorward("bench", "--compare", before, after, "--json").stdout)
    assert [row["ratio"] for row in rows] == [2, 1]
    assert "2.00x" in doorward("bench", "--compare", before, after, "--plot", tmp_path / "a.svg").stdout
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_bad_input_is_named_before_anything_is_timed(tmp_path):
    (junk := tmp_path / "junk").write_text('{"format": 1}')
    (newer := tmp_path / "newer").write_text('{"format": 2}')
    for message, arguments in {
        "not a TFLite model": ("--model", junk),
        "not a record": ("--compare", junk, junk),
        "bench format 2": ("--compare", newer, newer),
        "there is no folder": ("--out", tmp_path / "absent" / "a.json"),
        "ends in .png": ("--plot", tmp_path / "a.doc"),
        "not a bundle": ("--bundle", tmp_path),
    }.items():
        result = doorward("bench", *arguments)
        assert result.exit_code == 2 and message in result.stderr


def test_percentiles_are_in_milliseconds():
    assert timing.summary(np.arange(101) / 1000) == {"p50": 50, "p90": 90, "p99": 99, "count": 101}


def test_python_time_is_told_from_kernel_time():
    matrix = np.ones((300, 300), np.float32)
    with timing.threads(1):
        loop = profiling.python_share(lambda: sum(n * n for n in range(10_000)), 0.5)
        if loop is None:
            pytest.skip("needs the C library's profil")
        assert profiling.python_share(lambda: matrix @ matrix, 0.5) < 0.2 < 0.4 < loop


def test_peak_memory_is_the_childs_own():
    script = "import time; print(flush=True); len(b'x' * {}); time.sleep(0.5)"
    small, large = (door.start_and_watch([sys.executable, "-c", script.format(n)], {})[1] for n in (1, 10**8))
    assert small < 40 and large - small == pytest.approx(100, abs=5)


def test_a_pis_name_heat_and_throttling_are_read(tmp_path, monkeypatch):
    for name, content in {
        "proc/device-tree/model": "Raspberry Pi 4 Model B Rev 1.4\0",
        "sys/class/thermal/thermal_zone0/temp": "81300\n",
        "bin/vcgencmd": "#!/bin/sh\necho throttled=0x50004\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "bin/vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert device.describe(tmp_path)["model"] == "Raspberry Pi 4 Model B Rev 1.4"
    state = device.condition(tmp_path)
    assert (state["celsius"], state["throttling"]) == (81.3, ["under-voltage earlier", "throttled"])


def test_the_scale_script_reaches_commands_api_and_console():
    command = [sys.executable, SCRIPTS / "bench_scale.py", "--size", "0.01", "--runs", "1"]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["0.01x"]
    assert {"enroll", "evaluate", "log verify", "Gallery.check", "GET /events.csv"} <= found.keys()

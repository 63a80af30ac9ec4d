"""The edge install, made as a user makes it: outside the checkout, and without TensorFlow."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.visitors import hopper, write_reply, write_samples

ROOT = Path(__file__).parents[2]
SOURCES = ("pyproject.toml", "README.md", ".gitignore", "edge", "training", "converters")

pytestmark = pytest.mark.skipif(not (shutil.which("uv") and shutil.which("git")), reason="needs uv and git")


def run(*command, cwd, expected=0):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == expected, done.stdout + done.stderr
    return done.stdout + done.stderr if expected else done.stdout


def wheel(folder):
    run("uv", "build", "--wheel", "--out-dir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """The working tree as git would commit it, so that a needed file which is ignored shows."""
    git = "git", f"--git-dir={folder / 'copy.git'}", "-c", "user.name=Test", "-c", "user.email=test@localhost"
    run(*git, "init", "--bare", cwd=folder)
    run(*git, f"--work-tree={ROOT}", "add", *SOURCES, cwd=ROOT)
    run(*git, f"--work-tree={ROOT}", "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy", cwd=ROOT)
    return f"git+{(folder / 'copy.git').as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_enroll_check_and_run_work_when_installed(source, tmp_path):
    python, doorward = (tmp_path / "venv" / "bin" / name for name in ("python", "doorward"))
    run("uv", "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run("uv", "pip", "install", "--python", python, source(tmp_path), cwd=tmp_path)
    installed = run("uv", "pip", "freeze", "--python", python, cwd=tmp_path)
    assert not any(name in installed for name in ("tensorflow", "keras", "scikit-image"))

    folder = write_samples(tmp_path / "grace", hopper())
    video = write_reply(tmp_path / "reply.mp4", hopper(), "4719")
    run(doorward, "enroll", "Grace", "--face", folder, "--voice", folder, cwd=tmp_path)
    decision = json.loads(
        run(doorward, "check", "--video", video, "--digits", "4719", "--json", cwd=tmp_path)
    )
    assert decision["identity"] == "Grace" and decision["granted"]

    lines = run(
        doorward, "run", "--camera", video, "--microphone", video, "--json", cwd=tmp_path
    ).splitlines()
    kinds = [json.loads(line)["kind"] for line in lines]
    assert kinds[0] == "started" and "prompt" in kinds
    if source is wheel:
        record = run(doorward, "bench", "--runs=1", "--threads=1", "--visits=0", "--json", cwd=tmp_path)
        assert json.loads(record)["timings"]["decision"]["whole decision"]["p50"] > 0

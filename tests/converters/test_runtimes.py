"""The shipped bundle decides alike on the Pi's ARM build, and on the runtime of Raspberry Pi OS Bookworm."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import doorward
from doorward.media.photo import read_image
from doorward.media.sound import RATE, read_sound
from support import decide

RUNTIMES = {"old": ["x86_64", "tflite_runtime", "1"], "arm": ["aarch64", "ai_edge_litert", "2"]}


@pytest.fixture(scope="module")
def visits(samples, tmp_path_factory):
    def says(speaker, digits, take):
        paths = [sorted(speaker.glob(f"{digit}_*.wav"))[take] for digit in digits]
        clips = [np.pad(read_sound(path), 1200) for path in paths]
        sound = np.concatenate(clips)[: 6 * RATE]
        return np.pad(sound, (0, 6 * RATE - len(sound)))

    people, speakers = (sorted((samples / kind).iterdir())[:3] for kind in ("faces", "digits"))
    path = tmp_path_factory.mktemp("visits") / "visits.npz"
    np.savez(
        path,
        frames=[[read_image(photo) for photo in sorted(person.iterdir())] for person in people],
        sounds=[[says(speaker, "0592837461", 0), says(speaker, "4719", 1)] for speaker in speakers],
    )
    return path


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_another_runtime_decides_the_same(visits, runtime):
    if "DOORWARD_RUNTIMES" not in os.environ:
        pytest.skip("set DOORWARD_RUNTIMES to a folder made by tests/campaigns/other_runtimes.sh")
    environment = {**os.environ, "PYTHONPATH": str(Path(doorward.__file__).parents[1])}
    command = [Path(os.environ["DOORWARD_RUNTIMES"], runtime), "-P", decide.__file__, visits]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    there, here = json.loads(ran.stdout), decide.decide(visits)
    assert there["runtime"] == RUNTIMES[runtime]
    assert set(here["identities"]) == {"0", "1", None}
    assert set(here["digits"]) == {True, False}
    for decision in ("identities", "digits", "textures"):
        assert there[decision] == here[decision]
    assert there["scores"] == pytest.approx(here["scores"], abs=1.0)


def test_the_shipped_bundle_is_whole_and_small(bundle):
    assert set(bundle.models) == {"detector", "landmarks", "face", "voice", "digits", "liveness"}
    assert sum(path.stat().st_size for path in bundle.path.iterdir()) <= 5_000_000

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from doorward.errors import InputError
from doorward.vision import align
from doorward_training import liveness
from doorward_training.liveness import backdrops, camera, data, lipfit, nuaa, recapture
from doorward_training.manifest import is_held_out
from support.portraits import NAMES, portrait

SCRIPT = Path(__file__).parents[1] / "campaigns" / "measure_liveness.py"


@pytest.fixture
def videos(tmp_path, monkeypatch):
    """Laid out as NUAA is. The prints are blurred and washed out."""
    monkeypatch.setenv("DOORWARD_CACHE", str(tmp_path / "cache"))
    root = tmp_path / "nuaa"
    for kind, folder in (("client", "ClientRaw"), ("imposter", "ImposterRaw")):
        for part, session in (("train", "01"), ("test", "03")):
            lines = ["0018\\not in the database.jpg"]
            for person, name in zip(("0001", "0004"), NAMES, strict=True):
                grey, face = portrait(name)
                grey = align.crop(grey, face.landmarks, align.CropGeometry(240, 50, 100))
                (root / folder / person).mkdir(parents=True, exist_ok=True)
                for number in range(0, 40, 5):
                    lines.append(f"{person}/{person}_00_00_{session}_{number}.jpg")
                    shown = grey if kind == "client" else camera.blur(grey, 1.5) // 2 + 90
                    cv2.imwrite(str(root / folder / lines[-1]), np.roll(shown, number // 5, 1))
            (root / f"{kind}_{part}_raw.txt").write_text("\n".join(lines))
    return root


@pytest.mark.parametrize("named", ["", "index.csv"])
def test_training_never_reads_the_test_lists(videos, named):
    samples = data.read([videos / named])
    assert len(samples) == 32
    assert {sample.path.stem.split("_")[3] for sample in samples} == {"01"}
    assert all((s.session == "print") == ("ImposterRaw" in s.path.parts) for s in samples)


def test_windows_keep_videos_apart_and_frames_in_order(videos):
    windows = nuaa.windows(nuaa.read(videos, "test")[::-1], 1.0)
    assert [[nuaa.time(frame) % 1 for frame in window] for window in windows] == [[0, 0.25, 0.5, 0.75]] * 8
    assert all(len({frame.path.parent for frame in window}) == 1 for window in windows)


def test_a_few_printed_people_leave_nobody_to_validate_on(videos):
    with pytest.raises(InputError, match="too few people"):
        data.prepare([videos])


def test_training_learns_and_validates_on_other_people(videos, tmp_path):
    from doorward_training import checkpoint
    from doorward_training.loop import Budget

    names = [f"person{n}" for n in range(12)]
    for name in names:
        (tmp_path / "portraits" / name).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "portraits" / name / "1.png"), portrait()[0])
    sources = [videos, tmp_path / "portraits"]
    figures = liveness.train(sources, tmp_path / "run", Budget(steps=80))
    assert figures["loss"] < 0.45
    held_out = liveness.held_out(tmp_path / "run", sources)
    run = checkpoint.as_run(checkpoint.load(tmp_path / "run").model)
    assert set(held_out.people) == {
        p for name in names if is_held_out(p := f"portraits/{name}", data.VALIDATION_SHARE)
    }
    assert len(held_out.measure(run)) == len(held_out.people)
    assert held_out.settings(run)["threshold"] == pytest.approx(figures["threshold"], abs=0.01)


def test_the_measuring_script(videos):
    faces = videos / "ClientRaw"
    command = [sys.executable, SCRIPT, "--nuaa", videos, "--faces", faces, "--clips", faces]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    counts = {line[:42].strip(): " ".join(line[42:].split()[:3]) for line in output.splitlines()}
    for name, total in (("texture: ClientRaw", 32), ("texture: nuaa live", 4)):
        passed, trials = map(int, counts[name].split(" of "))
        assert trials == total and passed >= total / 2
    assert counts["motion: nuaa print"] == counts["motion: photo shifted"] == "0 of 2"
    assert counts["motion: opened mouth"] == "2 of 2"


def test_a_backdrop_passes_behind_the_person_and_not_over_them():
    rng, side = np.random.default_rng(0), recapture.STAGE.size
    matte = np.zeros((1, side, side), np.uint8)
    matte[:, 20:, 34:94] = 255
    studio = recapture.Studio(np.full_like(matte, 110), backdrops.make(40, np.zeros(0, np.uint8), rng), matte)
    crops = np.array([studio.on_a_porch(0, rng) for _ in range(40)], np.float32)
    edges = np.abs(np.diff(crops, axis=2)).max(axis=1)
    assert np.median(edges[:, :10].max(axis=1)) > 15
    assert np.median(np.abs(np.diff(crops[:, 20:45, 26:38], axis=2)).max(axis=(1, 2))) < 8


def test_the_lip_fit_finds_the_measure_that_follows_the_sound():
    rng = np.random.default_rng(0)
    seen, heard = rng.normal(size=(2000, 7)), rng.normal(size=(2000, 9))
    heard[:, 4] += 2 * seen[:, 0]
    weights = lipfit.fit([(seen, heard)])
    assert (weights["LIP_WEIGHTS"][0].argmax(), weights["BAND_WEIGHTS"][0].argmax()) == (0, 4)
    assert weights["SHARES"][0] > 0.9

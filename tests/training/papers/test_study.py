"""`doorward study` at its quick size on real media, and the second paper on made-up people."""

import json
import stat
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("keras")

from doorward.cli import main
from doorward.errors import InputError
from doorward.media.photo import read_image
from doorward_training import imaging
from doorward_training.papers import changed
from doorward_training.papers.protocol import Plan, Take
from doorward_training.papers.systems import SYSTEMS, Eigenfaces, measure
from doorward_training.sound.recordings import Recording, to_pcm
from support import virtual


@pytest.fixture(scope="module")
def faces(samples, tmp_path_factory):
    """Six people, each photo and a tilted copy, all of one session."""
    root = tmp_path_factory.mktemp("faces")
    for person in sorted((samples / "faces").iterdir())[:6]:
        (root / person.name).mkdir()
        for photo in person.iterdir():
            for degrees in (0, 6):
                tilted = imaging.rotate(read_image(photo), degrees)
                cv2.imwrite(str(root / person.name / f"{photo.stem}-{degrees}.png"), tilted)
    return root


@pytest.fixture
def study(samples, faces, tmp_path, monkeypatch):
    monkeypatch.setenv("DOORWARD_CACHE", str(tmp_path / "cache"))

    def run(*more):
        sources = ["--faces", faces, "--voices", samples / "speech", "--noise", samples / "noise"]
        arguments = ["study", "--quick", *sources, "--out", tmp_path / "study", *more]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


def test_the_quick_study_runs_every_system_and_resumes(study, tmp_path):
    out = tmp_path / "study"
    assert study("--system", "eigenfaces", "--latency").exit_code == 0
    assert json.loads((out / "report.json").read_bytes())["latency_ms"]["eigenfaces"] > 0
    first = {path: path.stat().st_mtime_ns for path in out.glob("*.npz")}

    found = json.loads(study("--json").stdout)["splits"]["recording"]
    assert first == {path: path.stat().st_mtime_ns for path in first}
    assert list(found["systems"]) == list(SYSTEMS)
    assert all(np.shape(system["eer"]) == (3, 3) for system in found["systems"].values())
    assert found["systems"]["bnet-weighted"]["p"] != 0.5
    assert found["systems"]["bundle"]["accuracy"][0][0] == 1
    assert found["changed_faces"]["all changes"]["fused"] > 0.7
    report = (out / "report.md").read_text(encoding="utf-8")
    assert all(f"Table {number}" in report for number in (4, 5, 6, 7))
    assert "(91.5)" in report
    assert cv2.imread(str(out / "roc-recording.png")).size
    assert stat.S_IMODE(out.stat().st_mode) == 0o700

    refused = study("--seed", "1")
    assert (refused.exit_code, "began with seed 0" in refused.stderr) == (2, True)
    (out / "sincnet.recording.npz").write_bytes(b"PK")
    assert "sincnet.recording.npz can't be read" in study().stderr


def test_too_few_people_are_refused_and_nothing_is_left(study, tmp_path):
    result = study("--users", "45")
    assert result.exit_code == 2
    assert "needs 47 people" in result.stderr
    assert not (tmp_path / "study").exists()


def test_a_folder_of_other_files_is_left_alone(study, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "report.md").write_text("mine")
    assert study().exit_code == 2
    assert (tmp_path / "study" / "report.md").read_text() == "mine"


@pytest.mark.parametrize(("condition", "snr_db"), [(1, 0), (2, 5)])
def test_the_noise_is_as_loud_as_stated(condition, snr_db):
    data = virtual.crowd(2, 1)
    clean, noisy = data.voice(Take(0)), data.voice(Take(0, condition, 3))
    assert 10 * np.log10(clean.var() / (noisy - clean).var()) == pytest.approx(snr_db, abs=0.01)


def test_the_linear_systems_tell_made_up_people_apart():
    data, plan = virtual.crowd(4, 2), Plan(users=4, impostors=2, trials=40)
    split = data.split_by_lighting(0)
    result = measure(SYSTEMS["eigenfaces"], Eigenfaces(data, split), split, plan)
    assert (result.accuracy(0, 0), result.eer(0, 0)) == (1, 0)
    assert result.eer(2, 0) > 0
    assert set(changed.rates(changed.scores(data, split, plan))["unchanged"].values()) == {1}


def test_commands_are_matched_by_their_codebooks():
    rng = np.random.default_rng(0)
    takes = [
        Recording(Path(word, f"{n}.wav"), word, "", "words", to_pcm(virtual.voice(timbre, rng, 0.3)))
        for timbre, word in enumerate(["open", "close", "stop"])
        for n in range(7)
    ]
    assert changed.match_commands(takes, 0) == {"speakers": 1, "words": 3, "trials": 6, "accuracy": 1}
    with pytest.raises(InputError, match="two words"):
        changed.match_commands(takes[:7], 0)

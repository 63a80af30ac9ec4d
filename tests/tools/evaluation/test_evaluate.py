import csv
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner

from doorward.cli import main
from doorward.errors import InputError
from doorward.identity import metrics
from doorward.identity.evidence import View, VoiceSample
from doorward.media.photo import read_image
from doorward.tools.evaluation import embedding, results
from doorward.tools.evaluation.embedding import EmbeddedSample
from doorward.tools.evaluation.trial_list import Sample, TrialList
from doorward.vision.advice import Advice
from support.calibrated import toy_bundle

HEADER = "role,person,face,voice\n"


@pytest.fixture
def read(tmp_path):
    for name in "abcd":
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "list.csv").write_text(text)
        return TrialList.read(tmp_path / "list.csv", tmp_path)

    return read


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


def test_rows_are_numbered_as_a_csv_reader_numbers_them(read, tmp_path):
    trials = read(HEADER + 'enroll,Ada,,"a#t=0.4,3.4"\n,,,\n\nprobe,Ada,,a#t=5\n')
    assert trials.traits == ("voice",)
    assert trials.probes[0].row == 3
    assert trials.samples("voice") == {Sample(tmp_path / "a", 0.4, 3.4), Sample(tmp_path / "a", 5, math.inf)}


def test_a_name_composed_another_way_is_no_stranger(read):
    trials = read(HEADER + "enroll,Zo\u00eb,a,b\nprobe,Zoe\u0308,c,d\n")
    assert trials.probes[0].person == trials.enrolments[0].person


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,person\na,Ada\n", "no column named role"),
        (HEADER, "names no files"),
        (HEADER + "enroll,Ada,a,b\n", "no probe rows"),
        (HEADER + "probe,Ada,a,b\n", "no enroll rows"),
        (HEADER + "enroll,Ada,a,b\ntest,Ada,a,b\n", "line 3: the role is 'test'"),
        (HEADER + "enroll,,a,b\n", "line 2: the person is empty"),
        (HEADER + "enroll,Ada,a,gone\n", "line 2: there is no file .*gone.*--root"),
        (HEADER + "enroll,Ada,a,b\nprobe,Ada,a,\n", "line 3: it names no voice file"),
        (HEADER + "enroll,Ada,a,\nprobe,Ada,a,b\n", "enrols 'Ada' without a voice"),
        (HEADER + 'enroll,Ada,a,"b#t=3,1"\n', "not a span of seconds"),
        (HEADER + "enroll,Ada,a,b#t=nan\n", "not a span of seconds"),
        (HEADER + "enroll,Ada,a,b#t=0.4,3.4\n", "quotes"),
    ],
)
def test_a_bad_list_is_explained(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_unusable_and_poor_probes_are_never_admitted(read, tmp_path):
    rows = ["enroll,Ada,a,a", "enroll,Ben,b,b", *(f"probe,Ada,{face},a" for face in "acd"), "probe,Eve,b,b"]
    ada, ben = np.eye(64)[:2]
    faces = [
        *map(EmbeddedSample, (View(ada), View(ben), View(ada, Advice.BLURRED))),
        EmbeddedSample(problem="no face"),
    ]
    voices = [EmbeddedSample(VoiceSample(vector, 2)) for vector in (ada, ben)]
    embedded = {
        trait: {Sample(tmp_path / name): each for name, each in zip("abcd", known, strict=False)}
        for trait, known in (("face", faces), ("voice", voices))
    }
    found = results.score(toy_bundle(), read(HEADER + "\n".join(rows)), embedded)
    assert [(row, person) for row, person, _, accepted in found.rows() if accepted] == [
        (3, "Ada"),
        (6, "Ben"),
    ]
    assert {row for row, *_ in found.rows()} == {3, 4, 6}
    assert found.problems == ["row 5: no face"]
    summary = found.summary()
    assert (summary["unscored"], summary["admitted_percent"], summary["wrongly_admitted"]) == (1, 33.33, 1)


def test_the_list_is_never_overwritten(read, tmp_path):
    text = HEADER + "enroll,Ada,a,b\nprobe,Ada,c,d\n"
    read(text)
    result = evaluate(tmp_path / "list.csv", "--scores", tmp_path / "list.csv")
    assert (result.exit_code, (tmp_path / "list.csv").read_text()) == (2, text)


@pytest.mark.parametrize("traits", [("face", "voice"), ("face",), ("voice",)])
def test_real_people_are_scored_and_each_file_is_read_once(samples, tmp_path, monkeypatch, traits):
    rows = []
    faces, speakers = (sorted((samples / kind).iterdir()) for kind in ("faces", "speech"))
    for person, (face, speaker) in enumerate(zip(faces, speakers, strict=False)):
        photos = dict(zip(("enroll", "probe"), sorted(face.iterdir()), strict=True))
        for clip in sorted(speaker.iterdir()):
            if (role := clip.name.split("_")[0]) == "probe" or person < 8:
                files = {"face": photos[role], "voice": f"{clip}#t=0,3"}
                rows.append({"role": role, "person": person} | {trait: files[trait] for trait in traits})
    rows.append({**rows[-1], traits[0]: "missing"})
    with (tmp_path / "list.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, HEADER.strip().split(","))
        writer.writeheader()
        writer.writerows(rows)
    opened = []
    monkeypatch.setattr(embedding, "read_image", lambda path: opened.append(path) or read_image(path))

    result = evaluate(tmp_path / "list.csv", "--scores", tmp_path / "scores.csv", "--json")
    assert result.exit_code == 0, result.output
    figures = json.loads(result.stdout)
    assert len(opened) == len(set(opened))
    assert (figures["people"], figures["unscored"]) == (8, 1)
    assert (tmp_path / "scores.det.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "scores.csv").open(newline="") as file:
        scores = list(csv.DictReader(file))
    same = np.array([str(rows[int(score["row"]) - 1]["person"]) == score["person"] for score in scores])
    values, accepted = (np.array([float(score[key]) for score in scores]) for key in ("score", "accepted"))
    impostor = [*values[~same], *[-np.inf] * 8]  # the missing file was a stranger's
    assert 100 * metrics.eer(values[same], impostor) == pytest.approx(figures["eer_percent"], abs=0.01)
    assert figures["eer_percent"] < (2 if len(traits) == 2 else 8)
    assert not accepted[~same].any()
    assert accepted[same].mean() > 0.75 if len(traits) == 2 else not accepted.any()

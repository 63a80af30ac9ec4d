import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from doorward import Gallery
from doorward.store.home import Home
from doorward.tools.staging import cast
from support.twins import write_sound, write_video
from support.visitors import astronaut, check, doorward, filmed, hopper, write_reply, write_samples

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    for name, actor in (("grace", hopper()), ("stranger", astronaut())):
        cv2.imwrite(str(folder / f"{name}.png"), actor.frame())
        write_sound(folder / f"{name}.wav", actor.reply("4719"))
    write_reply(folder / "grace.mov", hopper(), "4719", rotation=90)
    return folder


@pytest.fixture
def grace(home, media, monkeypatch):
    cast.enrol(Home(), "Grace", hopper())
    monkeypatch.chdir(media)


def outcome(decision):
    return decision["identity"], decision["digits"], decision["live"], decision["granted"]


def test_stills_name_a_resident_but_are_never_granted(grace):
    stills = "--face", "grace.png", "grace.png", "--voice", "grace.wav"
    assert outcome(check(*stills)) == ("Grace", None, None, False)
    assert outcome(check(*stills, "--digits", "4719")) == ("Grace", True, None, False)
    assert outcome(check(*stills, "--digits", "2853")) == ("Grace", False, None, False)
    assert "identity  Grace" in doorward("check", *stills).stdout


@pytest.mark.parametrize(
    "face, voice", [("stranger", "stranger"), ("grace", "stranger"), ("stranger", "grace")]
)
def test_a_stranger_or_a_borrowed_trait_gets_no_name(grace, face, voice):
    decision = check("--face", f"{face}.png", "--voice", f"{voice}.wav", "--digits", "4719")
    assert decision["identity"] is None and not decision["granted"]
    assert "Grace" not in str(decision)


def test_a_video_is_granted_only_with_its_digits_and_leaves_no_event(grace):
    with Home().store() as store:
        before = store.log.query()
        assert outcome(check("--video", "grace.mov", "--digits", "4719")) == ("Grace", True, True, True)
        assert outcome(check("--video", "grace.mov", "--digits", "4718")) == ("Grace", False, True, False)
        assert outcome(check("--video", "grace.mov")) == ("Grace", None, True, False)
        assert store.log.query() == before


def test_a_video_of_a_still_photo_is_not_live(grace, tmp_path):
    path = write_reply(tmp_path / "a.mp4", replace(hopper(), poses=hopper().poses[:1]), "4719")
    assert outcome(check("--video", path, "--digits", "4719")) == ("Grace", True, False, False)


def test_a_picture_that_lags_its_sound_is_followed_to_the_end(grace, tmp_path):
    frames, sound = filmed(hopper(), "4719")
    path = write_video(tmp_path / "a.mp4", frames[:12] + frames, sound, fps=15)
    assert outcome(check("--video", path, "--digits", "4719")) == ("Grace", True, True, True)


def test_a_face_that_is_swapped_or_leaves_midway_is_not_granted(grace, tmp_path):
    frames, sound = filmed(hopper(), "4719")
    others = filmed(replace(astronaut(), voice=hopper().voice), "4719")[0]
    middle = len(frames) // 2
    for rest in (others[middle:], [0 * frames[0]] * middle, []):
        path = write_video(tmp_path / "a.mp4", frames[:middle] + rest, sound, fps=15)
        assert not check("--video", path, "--digits", "4719")["granted"]


def test_an_open_gallery_follows_suspension_and_removal(grace):
    with Gallery() as gallery:
        assert gallery.check(video="grace.mov", digits="4 7 1 9").granted
        doorward("people", "suspend", "Grace")
        decision = gallery.check(video="grace.mov", digits="4719")
        assert (decision.identity, decision.granted, decision.reason) == (
            "Grace",
            False,
            "access is suspended",
        )
        gallery.remove("Grace")
        assert gallery.check(video="grace.mov", digits="4719").reason == "nobody is enrolled"


def test_each_bad_input_has_its_own_message(grace, tmp_path):
    cv2.imwrite(str(wall := tmp_path / "wall.png"), np.full((480, 640), 128, np.uint8))
    silence = write_sound(tmp_path / "silence.wav", np.zeros(32_000))
    for message, arguments in {
        f"no face was found in {wall}": ("--face", wall, "--voice", "grace.wav"),
        f"no speech was heard in {silence}": ("--face", "grace.png", "--voice", silence),
        "can't read grace.wav: it is not a photo": ("--face", "grace.wav", "--voice", "grace.wav"),
        "can't read gone.wav: No such file": ("--face", "grace.png", "--voice", "gone.wav"),
        "digits must be": ("--video", "grace.mov", "--digits", "four"),
        "either photos and a recording": ("--face", "grace.png"),
        "or a video": ("--face", "grace.png", "--video", "grace.mov"),
    }.items():
        result = doorward("check", *arguments, "--json")
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


def test_the_examples_run(media, tmp_path):
    def run(script, *arguments):
        command = [sys.executable, EXAMPLES / script, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    write_samples(tmp_path / "household" / "Grace", hopper())
    assert run("enrol.py", tmp_path / "household").startswith("Grace: enrolled")
    assert run("check.py", media / "grace.mov", "4719").startswith("Grace: face, voice, digits and liveness")


def test_help_loads_no_heavy_library():
    script = "import sys, doorward.cli.check, doorward.cli.enroll, doorward.cli.bench; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert not {"numpy", "cv2", "av", "PIL", "matplotlib"} & set(loaded.split())

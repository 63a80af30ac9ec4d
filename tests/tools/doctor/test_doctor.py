import numpy as np
import pytest
from PIL import Image

from doorward.daemon.services import services
from doorward.settings import LockSettings
from doorward.store.home import Home
from doorward.tools.doctor import sensors, system
from doorward.tools.staging import cast
from doorward.vision.detect import FaceFinder
from support import door as toy
from support.command import doorward
from support.twins import write_sound


def states(status):
    return {check["check"]: check["state"] for check in doorward("doctor", "--json", status=status)["checks"]}


@pytest.fixture
def wired(tmp_path, bundle):
    home, grace = Home(), cast.hopper(bundle)
    cast.enrol(home, "Grace", grace)
    Image.fromarray(grace.frame()).save(tmp_path / "door.png")
    write_sound(tmp_path / "door.wav", grace.reply("4719"))
    home.change_settings("camera", source=str(tmp_path / "door.png"))
    home.change_settings("microphone", source=str(tmp_path / "door.wav"))
    home.change_settings("lock", pin=17, unlock_level="low")
    doorward("clock", "confirm")
    return home


def test_a_sound_installation_passes_every_check(wired):
    found = states(0)
    assert {"camera", "light", "microphone", "pins", "clock", "bundle", "permissions"} <= set(found)
    assert {check for check, state in found.items() if state != "ok"} <= {"disk"}


def test_faults_are_each_named_with_a_mend(wired, tmp_path):
    (wired.path / "store.key").chmod(0o644)
    Image.new("L", (640, 480), 5).save(tmp_path / "door.png")
    with wired.store() as store:
        store.database.run("DELETE FROM events WHERE id = 1")
    report = doorward("doctor", status=1)
    for words in ("Mend: sudo chmod go=", "the picture is dark", "event 1 is missing"):
        assert words in report


def test_a_bad_setting_is_the_only_finding():
    Home().write_private("doorward.toml", b"[lock]\npinn = 17")
    assert states(1) == {"settings": "failed"}


def test_beside_a_running_door_it_asks_the_daemon_and_touches_no_pin():
    home = toy.household()
    with toy.running(home, toy.Stage(lockstep=False, fps=10)) as door, services(door.daemon):
        toy.eventually(lambda: not any(door.daemon.health().values()))
        assert next(sensors.examine(home, home.settings())).state == "ok"
        assert door.moves() == []


def test_an_infrared_picture_is_judged_by_its_face(bundle):
    frame = cast.hopper(bundle).frame()
    finder = FaceFinder.of(bundle)
    x, y, width, height = map(round, finder.find(frame)[0].box)
    night = frame // 16
    night[y : y + height, x : x + width] = frame[y : y + height, x : x + width]
    assert sensors.light(night, finder).found.startswith("a face is in view, and good")
    assert sensors.light(np.full_like(frame, 255), finder).state == "warning"


@pytest.mark.parametrize(
    ("levels", "state"),
    [([], "failed"), ([-100] * 9, "failed"), ([-60, -60, -20], "ok"), ([-3] * 9, "warning")],
)
def test_microphone_levels(levels, state):
    assert sensors.microphone(levels, None).state == state


def test_the_boot_line_must_hold_the_locked_level(tmp_path):
    (config := tmp_path / "config.txt").write_text("gpio=17=op,dl\n#gpio=17=op,dh\n")
    assert list(system.boot_level(LockSettings(17, "high"), config)) == []
    [finding] = system.boot_level(LockSettings(17, "low"), config)
    assert "gpio=17=op,dh" in finding.mend

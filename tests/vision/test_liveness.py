import copy
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from doorward.errors import BundleError
from doorward.staging.actor import mouth_opening
from doorward.vision import texture
from doorward.vision.align import Pose
from doorward.vision.detect import FaceFinder
from doorward.vision.face import Face
from doorward.vision.inputs import standardised
from doorward.vision.liveness import KEPT, Liveness
from doorward_training import manifest
from doorward_training.liveness import clips
from doorward_training.liveness.measure import RATES, Meter
from support.portraits import NAMES, portrait, staged

STILL, FEW = "the mouth did not move during the reply", "the face was in too few frames during the reply"


def watch(frames, skin=1.0):
    liveness = Liveness(lambda _: np.array([skin]), 0.0)
    for frame in frames:
        liveness.add(*frame)
    return liveness


def acted(talking, seconds=6.0, fps=15):
    """Frames of a face that opens its mouth in every other frame, whenever `talking(time)`."""
    poses, face = staged().poses, portrait()[1]
    return [(poses[-(n % 2 and talking(n / fps))], face, n / fps) for n in range(round(seconds * fps))]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("handling", clips.HANDLINGS)
def test_a_photo_fails_however_it_is_moved(handling, fps):
    for name in NAMES:
        clip = clips.film(*portrait(name), clips.HANDLINGS[handling], fps, np.random.default_rng(fps))
        verdict = watch(clip).verdict(0, clips.SECONDS)
        assert (verdict.live, verdict.reason) == (False, STILL)


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("mouth", clips.MOUTHS)
def test_a_talking_face_passes(mouth, fps):
    clip = clips.film(
        *portrait("astronaut"), clips.HEAD, fps, np.random.default_rng(fps), clips.MOUTHS[mouth]
    )
    verdict = watch(clip).verdict(0, clips.SECONDS)
    assert (verdict.live, verdict.reason) == (True, "")


def test_a_frozen_frame_has_no_motion():
    verdict = watch(acted(lambda _: False)).verdict(1, 3)
    assert (verdict.live, verdict.motion) == (False, 0)


def test_only_motion_during_the_reply_counts():
    liveness = watch(acted(lambda time: not 2 < time < 4))
    assert liveness.verdict(0.5, 2).live
    assert liveness.verdict(2.3, 3.7).reason == STILL


def test_pauses_between_the_digits_are_allowed():
    assert watch(acted(lambda time: time % 1.4 < 0.4)).verdict(0, 4.6).live


@pytest.mark.parametrize("odd", range(20, 26))
def test_one_odd_frame_is_not_talk(odd):
    frames = acted(lambda _: False, fps=10)
    frames[odd] = (staged().poses[-1], *frames[odd][1:])
    assert watch(frames).verdict(1.8, 2.8).reason == STILL


@pytest.mark.parametrize("skin", [-0.1, np.nan])
def test_a_talking_print_fails(skin):
    verdict = watch(acted(lambda _: True), skin).verdict(1, 3)
    assert (verdict.live, verdict.reason) == (False, "the face looks like a print or a screen")


def test_without_frames_of_the_reply_it_fails():
    assert watch([]).verdict(0, 2).reason == FEW
    assert watch(acted(lambda _: True)[:2]).verdict(0, 2).reason == FEW
    liveness = watch(acted(lambda _: True))
    assert liveness.verdict(7, 9).reason == FEW
    liveness.reset()
    assert liveness.verdict(1, 3).reason == FEW


@pytest.mark.parametrize("levels", [(0, 1), (255, 256), (0, 256)])
@pytest.mark.parametrize("centre", [50 + 50j, 99 + 0j, -900j])
def test_blank_pictures_and_noise_fail(levels, centre):
    rng, face = np.random.default_rng(0), Face(Pose(centre, 24).landmarks)
    frames = [(rng.integers(*levels, (100, 100), np.uint8), face, n / 15) for n in range(30)]
    assert watch(frames).verdict(0, 2).reason == (STILL if centre == 50 + 50j else FEW)


def test_memory_is_bounded():
    grey, face = portrait()
    liveness = watch((grey, face, n / 10) for n in range(KEPT))
    tracemalloc.start()
    for n in range(KEPT, KEPT + 300):
        liveness.add(grey, face, n / 10)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 400_000
    assert liveness.verdict(0, 20).reason == FEW


def test_the_texture_input_ignores_exposure():
    grey, face = portrait()
    crop = texture.crop(grey, face.pose)
    assert np.abs(standardised(crop) - standardised(crop // 2)).mean() < 0.05


@pytest.mark.parametrize("change", [{"settings": {}}, {"settings": {"threshold": -np.inf}}, {"input": {}}])
def test_a_bundle_that_does_not_fit_is_refused(bundle, change):
    described = copy.deepcopy(bundle.manifest)
    described["models"]["liveness"].update(change)
    with pytest.raises(BundleError, match="liveness"):
        Liveness.of(replace(bundle, manifest=described))


def test_the_shipped_model_is_small(bundle):
    assert len(bundle.files["liveness.tflite"]) <= 100_000


@pytest.mark.parametrize("fps", [5, 15, 30])
@pytest.mark.parametrize("name", NAMES)
def test_the_demo_is_live_only_while_it_talks(bundle, name, fps):
    actor, face, finder, liveness = (
        staged(name),
        portrait(name)[1],
        FaceFinder.of(bundle),
        Liveness.of(bundle),
    )
    reply = actor.reply("4719")
    for time in np.arange(0, 6, 1 / fps):
        grey = actor.frame(time, mouth_opening(reply, time))
        face = finder.follow(grey, face)
        liveness.add(grey, face, time)
    assert liveness.verdict(0, len(reply) / 16000).live
    assert liveness.verdict(4.5, 6).reason == STILL


def test_real_faces_pass_the_texture_check(bundle, samples):
    passed = Meter(FaceFinder.of(bundle), Liveness.of(bundle)).stills(manifest.read([samples / "faces"]))
    assert np.mean(passed) >= 0.97

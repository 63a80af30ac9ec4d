import copy
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from doorward.errors import BundleError
from doorward.tools.staging.actor import mouth_opening
from doorward.vision import texture
from doorward.vision.advice import NotLive
from doorward.vision.align import Pose
from doorward.vision.detect import FaceFinder
from doorward.vision.face import Face
from doorward.vision.inputs import standardised
from doorward.vision.lipsync import KEPT
from doorward.vision.liveness import Liveness
from doorward_training import manifest
from doorward_training.liveness import clips
from doorward_training.liveness.measure import RATES, LivenessMeter
from support.portraits import NAMES, portrait, staged

STILL, FEW = NotLive.STILL_MOUTH, NotLive.TOO_FEW_FRAMES
OUT_OF_STEP, PRINT = NotLive.OUT_OF_STEP, NotLive.PRINT


def hum(opening, start, end):
    """A sound that is as loud as the mouth is open."""
    times = np.arange(start, end, 1 / 16000)
    level = np.interp(times, times[::80], [opening(time) for time in times[::80]])
    return (np.random.default_rng(0).normal(0, 0.1, len(times)) * 30 ** (level - 1)).astype(np.float32)


def chatter(time):
    """Syllables of uneven length."""
    return int(np.sin(17 * time + 2.5 * np.sin(4.3 * time)) > 0)


def heard(liveness, start, end, opening=chatter, **more):
    return liveness.verdict(start, end, hum(opening, start, end), **more)


def watch(frames, skin=1.0):
    liveness = Liveness(lambda _: np.array([skin]), 0.0)
    for frame in frames:
        liveness.add(*frame)
    return liveness


def acted(talking, seconds=6.0, fps=15):
    """Frames of a face that chatters whenever `talking(time)`."""
    poses, face = staged().poses, portrait()[1]
    return [
        (poses[-(talking(n / fps) and chatter(n / fps))], face, n / fps) for n in range(round(seconds * fps))
    ]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("handling", clips.HANDLINGS)
def test_a_photo_fails_however_it_is_moved(handling, fps):
    for name in NAMES:
        clip = clips.film(*portrait(name), clips.HANDLINGS[handling], fps, np.random.default_rng(fps))
        liveness = watch(clip)
        verdict = heard(liveness, 0, clips.SECONDS)
        assert (verdict.live, verdict.reason) == (False, STILL)
        assert not liveness.silent_verdict(0, clips.SECONDS).live


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("mouth", clips.MOUTHS)
def test_a_talking_face_passes(mouth, fps):
    rng = np.random.default_rng(fps)
    opening = clips.syllables(np.random.default_rng(fps))
    clip = clips.film(*portrait("astronaut"), clips.HEAD, fps, rng, clips.MOUTHS[mouth], opening)
    verdict = heard(watch(clip), 0, clips.SECONDS, opening)
    assert (verdict.live, verdict.reason) == (True, None)


def test_a_frozen_frame_has_no_motion():
    verdict = heard(watch(acted(lambda _: False)), 1, 3)
    assert (verdict.live, verdict.motion) == (False, 0)


def test_only_motion_during_the_reply_counts():
    liveness = watch(acted(lambda time: not 2 < time < 5.9, seconds=8))
    assert heard(liveness, 0.5, 2).live
    assert heard(liveness, 2.5, 3.9).reason == STILL


@pytest.mark.parametrize("pace", [1.4, 2.8])
def test_pauses_between_the_digits_are_allowed(pace):
    liveness = watch(acted(lambda time: time % pace < 0.4, seconds=3 * pace + 1))
    assert heard(liveness, 0, 3 * pace + 0.4, lambda time: time % pace < 0.4 and chatter(time)).live


@pytest.mark.parametrize("delay", [-0.15, 0, 0.4, 0.9, 1.5])
def test_a_late_picture_is_waited_for_and_its_delay_measured(delay):
    frames = [(grey, face, time + delay) for grey, face, time in acted(lambda time: 2 < time < 3.6)]
    liveness = watch(frame for frame in frames if frame[2] < 3.8)
    if delay > 1:
        assert heard(liveness, 2, 3.6).pending
    verdict = heard(watch(frames), 2, 3.6)
    assert (verdict.live, verdict.pending) == (True, False)
    assert verdict.delay == pytest.approx(delay, abs=0.05)


def test_a_refusal_is_pending_only_until_the_latest_picture_would_have_come():
    frames = acted(lambda _: False)
    assert heard(watch(frames[: 15 * 4]), 1, 3).pending
    assert not heard(watch(frames[: 15 * 5]), 1, 3).pending


@pytest.mark.parametrize("opening", [lambda _: 1, lambda time: time % 2.5 < 1.2])
def test_a_mouth_that_moves_to_another_rhythm_fails(opening):
    assert heard(watch(acted(lambda _: True)), 0.5, 4, opening).reason == OUT_OF_STEP


@pytest.mark.parametrize("samples", [[], [0.0] * 32000, [np.nan] * 32000, [np.inf] * 32000])
def test_a_talking_face_does_not_pass_with_no_sound(samples):
    assert watch(acted(lambda _: True)).verdict(1, 3, np.float32(samples)).reason == OUT_OF_STEP


@pytest.mark.parametrize("name", NAMES)
def test_a_silent_visitor_is_live_after_a_blink_and_their_photo_never(name):
    actor, face = staged(name), portrait(name)[1]
    times = np.arange(0, 3, 1 / 15).tolist()
    frames = [(actor.frame(time), face, time) for time in times]
    early = watch(frames).silent_verdict(0, 1.5)
    assert (early.live, early.pending) == (False, True)
    assert watch(frames).silent_verdict(0, 3).live
    printed = watch(frames, skin=-1).silent_verdict(0, 3)
    assert (printed.live, printed.pending, printed.reason) == (False, False, PRINT)
    photo = replace(actor, poses=actor.poses[:1])
    assert not watch((photo.frame(time), face, time) for time in times).silent_verdict(0, 3).live


def test_a_silent_visitor_may_move_the_mouth_instead():
    assert watch(acted(lambda _: True)).silent_verdict(0, 2).live
    assert watch([]).silent_verdict(0, 2).reason == FEW


@pytest.mark.parametrize("odd", range(20, 26))
def test_one_odd_frame_is_not_talk(odd):
    frames = acted(lambda _: False, fps=10)
    frames[odd] = (staged().poses[-1], *frames[odd][1:])
    assert heard(watch(frames), 1.8, 2.8).reason == STILL


@pytest.mark.parametrize("skin", [-0.1, np.nan])
def test_a_talking_print_fails(skin):
    verdict = heard(watch(acted(lambda _: True), skin), 1, 3)
    assert (verdict.live, verdict.reason) == (False, PRINT)


def test_without_frames_of_the_reply_it_fails():
    assert heard(watch([]), 0, 2).reason == FEW
    assert heard(watch(acted(lambda _: True)[:2]), 0, 2).reason == FEW
    liveness = watch(acted(lambda _: True))
    assert heard(liveness, 7, 9).reason == FEW
    liveness.reset()
    assert heard(liveness, 1, 3).reason == FEW


@pytest.mark.parametrize("levels", [(0, 1), (255, 256), (0, 256)])
@pytest.mark.parametrize("centre", [50 + 50j, 99 + 0j, -900j])
def test_blank_pictures_and_noise_fail(levels, centre):
    rng, face = np.random.default_rng(0), Face(Pose(centre, 24).landmarks)
    frames = [(rng.integers(*levels, (100, 100), np.uint8), face, n / 15) for n in range(30)]
    assert heard(watch(frames), 0, 2).reason == (STILL if centre == 50 + 50j else FEW)


def test_memory_is_bounded():
    grey, face = portrait()
    liveness = watch((grey, face, n / 10) for n in range(KEPT))
    tracemalloc.start()
    for n in range(KEPT, KEPT + 300):
        liveness.add(grey, face, n / 10)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 400_000
    assert heard(liveness, 0, 20).reason == FEW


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
    assert liveness.verdict(0, len(reply) / 16000, reply).live
    assert heard(liveness, 4.5, 6).reason == STILL


def test_real_faces_pass_the_texture_check(bundle, samples):
    passed = LivenessMeter(FaceFinder.of(bundle), Liveness.of(bundle)).stills(
        manifest.read([samples / "faces"])
    )
    assert np.mean(passed) >= 0.97

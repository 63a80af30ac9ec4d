import numpy as np

from doorward.vision.motion_gate import MotionGate
from doorward.vision.track import MOST_TRACKS, FaceTracker
from support.door import FakeFaceModels, scene


def test_sensor_noise_is_not_motion_and_a_small_face_is():
    random, gate = np.random.default_rng(0), MotionGate()
    frames = [random.normal(60, 8, (480, 640)).clip(0).astype(np.uint8) for _ in range(21)]
    frames[-1][200:250, 300:340] += 40
    assert [gate.moved(frame) for frame in frames] == [True] + 19 * [False] + [True]


def test_a_slow_change_adds_up():
    gate = MotionGate()
    assert sum(gate.moved(np.full((480, 640), level, np.uint8)) for level in range(30)) == 3


def test_an_empty_scene_is_seldom_searched_and_an_arrival_at_once():
    eyes = FakeFaceModels()
    tracker = FaceTracker(eyes)
    for frame in range(15 * 10):
        assert tracker.see(scene(), frame / 15) == []
    assert eyes.searches <= 4
    assert len(tracker.see(scene((1, 20, 40, 0)), 10)) == 1


def test_a_face_keeps_its_track_while_it_moves_and_through_a_blink_but_not_a_jump():
    tracker = FaceTracker(FakeFaceModels())
    (track,) = tracker.see(scene((1, 0, 40, 0)), 0)
    for step in range(1, 20):
        assert tracker.see(scene() if step in (9, 10) else scene((1, 5 * step, 40, 0)), step / 10) == [track]
    for step in range(20, 35):
        tracks = tracker.see(scene((1, 0, 40, 0)), step / 10)
    assert len(tracks) == 1 and track not in tracks


def test_a_gap_in_the_frames_ends_the_track():
    tracker = FaceTracker(FakeFaceModels())
    assert tracker.see(scene((1, 0, 40, 0)), 0) != tracker.see(scene((1, 0, 40, 0)), 2)


def test_in_a_crowd_the_nearest_are_tracked():
    tracks = FaceTracker(FakeFaceModels()).see(scene(*((1, 25 * n, 10 + 2 * n, 0) for n in range(6))), 0)
    assert sorted(track.face.box[2] for track in tracks) == [14, 16, 18, 20][:MOST_TRACKS]

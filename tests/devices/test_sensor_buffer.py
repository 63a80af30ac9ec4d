import numpy as np

from doorward.devices.sensor_buffer import QUEUED_SOUNDS, SensorBuffer
from doorward.media.captured import Frame, Sound


def test_only_the_newest_frame_is_taken_and_only_once():
    sensors = SensorBuffer()
    for time in range(5):
        sensors.put(Frame(np.zeros((2, 2), np.uint8), time))
    assert sensors.take(0)[0].time == 4
    assert sensors.take(0) == (None, [])


def test_sound_is_bounded_and_a_loss_is_marked():
    sensors = SensorBuffer()
    for time in range(QUEUED_SOUNDS + 3):
        sensors.put(sound=Sound(np.zeros(320, np.float32), time))
    _, sounds = sensors.take(0)
    assert (len(sounds), sounds[0].time) == (QUEUED_SOUNDS, 3)
    assert [sound.time for sound in sounds if sound.after_gap] == [3]


def test_a_sensor_whose_read_never_returns_is_lost():
    now = [0]
    sensors = SensorBuffer(lambda: now[0])
    sensors.put(Frame(np.zeros((2, 2), np.uint8), 0), Sound(np.zeros(320, np.float32), 0))
    assert not sensors.problems()
    now[0] = 2
    assert set(sensors.problems()) == {"camera", "microphone"}

import sys
from unittest.mock import MagicMock

import numpy as np
import pytest

from doorward.devices.camera import OpenCvCamera, PiCamera, prepare
from doorward.devices.senses import Senses
from doorward.errors import DeviceError
from doorward.settings import CameraSettings
from support.bench_rig import Mjpeg
from support.door import eventually


def test_a_frozen_stream_is_reported_without_its_password_and_picked_up_again(capfd):
    senses = Senses()
    with Mjpeg(lambda: np.full((720, 1280), 99, np.uint8)) as stream:
        source = stream.url.replace("//", "//door:hunter2@")
        with OpenCvCamera(CameraSettings(source=source)).running(senses):
            assert eventually(lambda: senses.take(1)[0]).grey.shape == (360, 640)
            stream.frozen = True
            eventually(lambda: "127.0.0.1" in senses.problems().get("camera", ""))
            assert "hunter2" not in senses.problems()["camera"] + capfd.readouterr().err
            stream.frozen = False
            eventually(lambda: "camera" not in senses.problems())


def test_a_missing_device_says_what_to_check(tmp_path):
    with pytest.raises(DeviceError, match=r"can't open the camera .*camera\.source"):
        next(OpenCvCamera(CameraSettings(source=str(tmp_path / "video9"))).images())


def test_rotation_is_clockwise():
    image = np.array([[1, 2], [3, 4]], np.uint8)
    assert prepare(image, CameraSettings(rotate=90)).tolist() == [[3, 1], [4, 2]]


def test_the_pi_camera_gives_the_y_plane_without_padding_and_never_waits_for_ever(monkeypatch):
    planes = np.zeros((450, 448), np.uint8)
    planes[:300, :400] = 7
    module = MagicMock()
    camera = module.Picamera2.return_value
    camera.camera_configuration.return_value = {"main": {"size": (400, 300)}}
    camera.capture_array.side_effect = [planes, TimeoutError]
    monkeypatch.setitem(sys.modules, "picamera2", module)
    images = PiCamera(CameraSettings(source="picamera", width=400, height=300)).images()
    assert np.array_equal(next(images), np.full((300, 400), 7))
    with pytest.raises(DeviceError, match="stopped sending"):
        next(images)
    assert camera.capture_array.call_args.kwargs["wait"] == 2
    camera.close.assert_called_once()

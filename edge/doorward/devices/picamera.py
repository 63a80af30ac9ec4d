"""The Pi's own camera, through picamera2."""

import os
from contextlib import closing
from typing import Any

from doorward.devices.camera import READ_SECONDS, Camera, Images
from doorward.errors import DeviceError
from doorward.settings import CameraSettings

WHOLE = 0.99
"""The share of the widest mode's area that counts as all of it. Binning loses a few rows."""


class PiCamera(Camera):
    def images(self) -> Images:
        with closing(_open()) as camera:
            camera.configure(_configuration(camera, self.settings))
            width, height = camera.camera_configuration()["main"]["size"]
            camera.start()
            while True:
                try:
                    planes = camera.capture_array("main", wait=float(READ_SECONDS))
                except TimeoutError:
                    camera.cancel_all_and_flush()  # or closing would queue behind the capture that hangs
                    raise DeviceError(
                        "the Pi camera stopped sending frames. Check its ribbon cable"
                    ) from None
                yield planes[:height, :width]  # the Y plane, without the padding of its rows


def _open() -> Any:
    try:
        from picamera2 import Picamera2
    except ImportError as error:
        raise DeviceError(f"{error}. Run: sudo apt install python3-picamera2") from error

    if not Picamera2.global_camera_info():
        raise DeviceError("no Pi camera was found. Check its ribbon cable with: rpicam-hello --list-cameras")
    # The constructor opens a pipe first, and leaves it open if it then fails to get the camera. Calling it
    # in two steps keeps the half-made object within reach.
    camera = Picamera2.__new__(Picamera2)
    try:
        camera.__init__()
    except RuntimeError as error:
        if not camera.is_open:
            camera.notifymeread.close()
            os.close(camera.notifyme_w)
        raise DeviceError(
            f"can't open the Pi camera: {error.__context__ or error}. Check that no other program uses it"
        ) from error
    return camera


def _configuration(camera: Any, settings: CameraSettings) -> Any:
    """The whole field of view, in full-range Y. Left alone, picamera2 gives neither."""
    from libcamera import ColorSpace

    size, sensor = (settings.width, settings.height), {}
    if modes := [mode for mode in camera.sensor_modes if "crop_limits" in mode]:  # a USB camera has none
        mode = _whole_view(modes, settings)
        sensor = {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}
        # A picture of another shape than the sensor's would be cropped from it.
        scale = min(1, max(size) / max(mode["size"]))
        size = (2 * round(mode["size"][0] * scale / 2), 2 * round(mode["size"][1] * scale / 2))
    return camera.create_video_configuration(
        {"size": size, "format": "YUV420"},
        sensor=sensor,
        colour_space=ColorSpace.Sycc(),
        controls={"FrameRate": settings.fps},
    )


def _whole_view(modes: list[dict[str, Any]], settings: CameraSettings) -> dict[str, Any]:
    """Of the uncropped sensor modes, the smallest that is fast enough and large enough."""

    def area(mode: dict[str, Any]) -> int:
        _, _, width, height = mode["crop_limits"]
        return int(width * height)

    widest = max(map(area, modes))
    return min(
        (mode for mode in modes if area(mode) >= WHOLE * widest),
        key=lambda mode: (
            max(0, settings.fps - mode["fps"]),
            max(0, max(settings.width, settings.height) - max(mode["size"])),
            mode["size"],
            -mode["bit_depth"],
        ),
    )

"""What all cameras share, and USB cameras."""

import math
import os
from abc import abstractmethod
from collections.abc import Generator
from contextlib import closing

import cv2
import numpy as np

from doorward.devices.feed import SensorFeed
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.errors import DeviceError
from doorward.media.arrays import Grey
from doorward.media.captured import Frame
from doorward.settings import CameraSettings

LONGEST = 1920
"""Frames keep their size up to this, since a distant face needs every pixel."""
READ_SECONDS = 2
LOG_LEVEL_SILENT = 0

Images = Generator[cv2.typing.MatLike, None, None]


def prepare(image: cv2.typing.MatLike, settings: CameraSettings) -> Grey:
    """Grey, upright, and no longer than `LONGEST` or the configured size."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = max(LONGEST, settings.width, settings.height) / max(image.shape)
    if scale < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(np.rot90(image, -settings.rotate // 90), np.uint8)


class Camera(SensorFeed):
    """Reads every frame, so that none goes stale in a buffer, and passes on `fps` of them."""

    sensor = "camera"

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__()
        self.settings, self._due = settings, -math.inf

    @abstractmethod
    def images(self) -> Images:
        """Raises instead of waiting for ever."""

    def capture(self, sensors: SensorBuffer) -> None:
        with closing(self.images()) as images:
            for image in images:
                if self.stopping.is_set():
                    return
                if self.is_due(now := sensors.clock()):
                    self.deliver(sensors, image, now)

    def is_due(self, time: float) -> bool:
        """Whether a frame of this time is one of the `fps` a second that are passed on."""
        return time >= self._due - 0.5 / self.settings.fps

    def deliver(self, sensors: SensorBuffer, image: cv2.typing.MatLike, time: float) -> None:
        self._due = max(self._due + 1 / self.settings.fps, time)
        sensors.put(Frame(prepare(image, self.settings), time))


class UsbCamera(Camera):
    """A V4L2 device, by index or path."""

    def images(self) -> Images:
        source = self.settings.source
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(READ_SECONDS))
        # OpenCV's own warnings would repeat at each retry. Where this call lives depends on its version.
        getattr(cv2.utils, "logging", cv2).setLogLevel(LOG_LEVEL_SILENT)
        capture = cv2.VideoCapture(int(source) if source.isdecimal() else source, cv2.CAP_V4L2)
        try:
            if not capture.isOpened():
                raise DeviceError(f"can't open the camera {source}. Check its cable, and camera.source")
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.settings.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.settings.height)
            capture.set(cv2.CAP_PROP_FPS, self.settings.fps)
            while True:
                read, image = capture.read()
                if not read:
                    raise DeviceError(f"the camera {source} stopped sending frames")
                yield image
        finally:
            capture.release()

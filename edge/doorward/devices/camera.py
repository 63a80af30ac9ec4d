"""USB cameras, network streams and the Pi's own camera."""

import os
import time
from abc import abstractmethod
from collections.abc import Generator
from contextlib import closing
from urllib.parse import urlsplit

import cv2
import numpy as np

from doorward.arrays import Grey
from doorward.devices.feed import Feed
from doorward.devices.senses import Frame, Senses
from doorward.errors import DeviceError
from doorward.settings import CameraSettings

SCHEMES = ("http", "https", "rtsp", "rtsps")
READ_SECONDS = 2
OPEN_SECONDS = 4
FFMPEG_OPTIONS = "rtsp_flags;prefer_tcp|fpsprobesize;0"
"""Without the second, FFmpeg spends seconds of each reconnection on measuring the frame rate."""

Images = Generator[cv2.typing.MatLike, None, None]


def prepare(image: cv2.typing.MatLike, settings: CameraSettings) -> Grey:
    """Grey, upright, and no longer than the configured size."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = max(settings.width, settings.height) / max(image.shape)
    if scale < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(np.rot90(image, -settings.rotate // 90), np.uint8)


class Camera(Feed):
    """Reads every frame, so that none goes stale in a buffer, and passes on `fps` of them."""

    sensor = "camera"

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__()
        self.settings = settings

    @abstractmethod
    def images(self) -> Images:
        """Raises instead of waiting for ever."""

    def capture(self, senses: Senses) -> None:
        period, due = 1 / self.settings.fps, senses.clock()
        with closing(self.images()) as images:
            for image in images:
                if self.stopping.is_set():
                    return
                now = senses.clock()
                if now >= due - period / 2:
                    due = max(due + period, now)
                    senses.put(Frame(prepare(image, self.settings), now))


class OpenCvCamera(Camera):
    """A V4L2 device by index or path, or an MJPEG or RTSP stream."""

    def images(self) -> Images:
        source = self.settings.source
        # OpenCV's own messages repeat at each retry, and quote the URL with its password.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", FFMPEG_OPTIONS)
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(READ_SECONDS))
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        if (url := urlsplit(source)).scheme in SCHEMES:
            name = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
            options = [
                *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * OPEN_SECONDS),
                *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * READ_SECONDS),
                *(cv2.CAP_PROP_N_THREADS, 1),  # each further decoding thread holds a frame back
            ]
            capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, options)
        else:
            name = source
            capture = cv2.VideoCapture(int(source) if source.isdecimal() else source, cv2.CAP_V4L2)
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.settings.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.settings.height)
            capture.set(cv2.CAP_PROP_FPS, self.settings.fps)
        try:
            if not capture.isOpened():
                raise DeviceError(
                    f"can't open the camera {name}. Check its cable or address, and camera.source"
                )
            streaming = False
            while True:
                began = time.monotonic()
                read, image = capture.read()
                # When an RTSP read times out, OpenCV hands over the stale frame that its decoder held.
                if not read or (streaming and time.monotonic() - began >= READ_SECONDS):
                    raise DeviceError(f"the camera {name} stopped sending frames")
                streaming = True
                yield image
        finally:
            capture.release()


class PiCamera(Camera):
    def images(self) -> Images:
        try:
            from picamera2 import Picamera2
        except ImportError as error:
            raise DeviceError(f"{error}. Run: sudo apt install python3-picamera2") from error

        camera = Picamera2()
        try:
            wanted = {"size": (self.settings.width, self.settings.height), "format": "YUV420"}
            camera.configure(
                camera.create_video_configuration(wanted, controls={"FrameRate": self.settings.fps})
            )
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
        finally:
            camera.close()

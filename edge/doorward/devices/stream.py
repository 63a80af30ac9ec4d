"""MJPEG and RTSP cameras, through PyAV."""

import time

import av
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from doorward.devices.address import HOW_TO_WRITE, stream_url
from doorward.devices.camera import READ_SECONDS, Camera, Images
from doorward.devices.feed import LoginRefused
from doorward.errors import DeviceError
from doorward.settings import CameraSettings

OPEN_SECONDS = 4
KEY_FRAME_SECONDS = 12
"""How long packets may arrive without giving a picture. Decoding can only begin at a key frame."""
QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
"""Without these, FFmpeg spends seconds of each reconnection on measuring the stream."""
TCP = {"rtsp_flags": "prefer_tcp"}
SELF_SIGNED = {"tls_verify": "0"}
"""Cameras sign their own certificates."""
OPTIONS = {"http": {}, "https": SELF_SIGNED, "rtsp": TCP, "rtsps": TCP | SELF_SIGNED}


class StreamCamera(Camera):
    """A URL that can't be one is refused on construction."""

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        self._url = stream_url(settings.source)

    def images(self) -> Images:
        # PyAV's errors quote the URL, so only their `strerror` is passed on, and they are never chained.
        with self._open() as container:
            try:
                yield from _pictures(container)
            except (av.FFmpegError, OSError):
                raise DeviceError("the camera's stream stopped sending frames") from None

    def _open(self) -> InputContainer:
        options = QUICK_START | OPTIONS[self._url.partition(":")[0]]
        try:
            return av.open(self._url, container_options=options, timeout=(OPEN_SECONDS, READ_SECONDS))
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            raise LoginRefused(
                f"the camera refused the user name or password in camera.source. {HOW_TO_WRITE}"
            ) from None
        except av.HTTPNotFoundError:
            raise DeviceError("the camera has no stream at the path in camera.source") from None
        except (av.FFmpegError, OSError) as error:
            why = "no answer" if isinstance(error, av.ExitError) else error.strerror
            raise DeviceError(
                f"can't open the camera's stream: {why}. Check its network, and camera.source. {HOW_TO_WRITE}"
            ) from None


def _pictures(container: InputContainer) -> Images:
    """Full-size grey pictures, from 0 to 255 whatever the stream's range."""
    if not container.streams.video:
        raise DeviceError("the stream at camera.source has no picture")
    video, reformatter = container.streams.video[0], VideoReformatter()
    video.codec_context.thread_type = "SLICE"  # each frame thread would hold a frame back
    pictured = time.monotonic()
    for packet in container.demux():  # of every stream, or sound alone would keep this waiting for ever
        if not packet.size or time.monotonic() - pictured > KEY_FRAME_SECONDS:
            break  # what the decoder still holds is stale
        if packet.stream_index != video.index:
            continue
        try:
            frames = video.decode(packet)
        except av.InvalidDataError:
            continue  # one damaged packet is not worth a reconnection
        for frame in frames:
            pictured = time.monotonic()
            yield reformatter.reformat(frame, format="gray", dst_color_range=ColorRange.JPEG).to_ndarray()
    raise DeviceError("the camera's stream stopped sending frames")

"""MJPEG and RTSP cameras, through PyAV."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from doorward.devices.address import HOW_TO_WRITE, stream_url
from doorward.devices.camera import READ_SECONDS, Camera, Images
from doorward.devices.feed import LoginRefused
from doorward.errors import DeviceError
from doorward.media.arrays import Grey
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


class Stream:
    """The URL in the `source` setting of a sensor. One that can't be a URL is refused on construction.

    PyAV's errors quote the URL, so only their `strerror` is passed on, and they are never chained.
    """

    def __init__(self, source: str, sensor: str) -> None:
        self._setting = f"{sensor}.source"
        self._url = stream_url(source, self._setting)
        self._stopped = f"the camera's stream stopped sending {'frames' if sensor == 'camera' else 'sound'}"

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        with self._open() as container:
            try:
                yield container
            except (av.FFmpegError, OSError):
                raise DeviceError(self._stopped) from None

    def frames(
        self, container: InputContainer, *tracks: av.VideoStream | av.AudioStream
    ) -> Iterator[av.VideoFrame | av.AudioFrame]:
        """Those tracks, decoded, for as long as the first of them gives any."""
        by_index, decoded = {track.index: track for track in tracks}, time.monotonic()
        for packet in container.demux():  # of every track, or another alone would keep this waiting for ever
            if not packet.size or time.monotonic() - decoded > KEY_FRAME_SECONDS:
                break  # what the decoder still holds is stale
            if (track := by_index.get(packet.stream_index)) is None:
                continue
            try:
                frames = track.decode(packet)
            except av.InvalidDataError:
                continue  # one damaged packet is not worth a reconnection
            if frames and track is tracks[0]:
                decoded = time.monotonic()
            yield from frames
        raise DeviceError(self._stopped)

    def _open(self) -> InputContainer:
        options, setting = QUICK_START | OPTIONS[self._url.partition(":")[0]], self._setting
        try:
            return av.open(self._url, container_options=options, timeout=(OPEN_SECONDS, READ_SECONDS))
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            raise LoginRefused(
                f"the camera refused the user name or password in {setting}. {HOW_TO_WRITE}"
            ) from None
        except av.HTTPNotFoundError:
            raise DeviceError(f"the camera has no stream at the path in {setting}") from None
        except (av.FFmpegError, OSError) as error:
            why = "no answer" if isinstance(error, av.ExitError) else error.strerror
            raise DeviceError(
                f"can't open the camera's stream: {why}. Check its network, and {setting}. {HOW_TO_WRITE}"
            ) from None


class StreamCamera(Camera):
    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        self.stream, self._reformatter = Stream(settings.source, "camera"), VideoReformatter()

    def images(self) -> Images:
        with self.stream.opened() as container:
            for frame in self.stream.frames(container, self.video_of(container)):
                assert isinstance(frame, av.VideoFrame)
                yield self.grey(frame)

    def video_of(self, container: InputContainer) -> av.VideoStream:
        if not container.streams.video:
            raise DeviceError("the stream at camera.source has no picture")
        video = container.streams.video[0]
        video.codec_context.thread_type = "SLICE"  # each frame thread would hold a frame back
        return video

    def grey(self, frame: av.VideoFrame) -> Grey:
        """At full size, and from 0 to 255 whatever the stream's range."""
        grey = self._reformatter.reformat(frame, format="gray", dst_color_range=ColorRange.JPEG)
        return np.asarray(grey.to_ndarray(), np.uint8)

"""Sound as it comes back from the codecs of doorbells, phones and messengers."""

import io
from dataclasses import dataclass, field

import av
import numpy as np

from doorward.media.arrays import Floats
from doorward.speech.sinc import RATE


@dataclass(frozen=True)
class Codec:
    name: str
    container: str
    """One that records the encoder's delay, so that the sound comes back in step."""
    rate: int
    kilobits: tuple[int, int] = (0, 0)
    """The range of bit rates, for a codec that has a choice."""
    options: dict[str, str] = field(default_factory=dict)

    def round_trip(self, samples: Floats, quality: float) -> Floats:
        """Encode and decode samples that peak under 1. `quality` runs from 0 to 1 over the bit rates."""
        file, (low, high) = io.BytesIO(), self.kilobits
        with av.open(file, "w", format=self.container) as container:
            stream = container.add_stream(self.name, self.rate, dict(self.options), layout="mono")
            assert isinstance(stream, av.AudioStream)
            stream.codec_context.bit_rate = 1000 * round(low + quality * (high - low))
            frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, RATE // 10))[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(stream.encode(frame) + stream.encode(None))
        file.seek(0)
        resampler = av.AudioResampler("flt", "mono", RATE, frame_size=len(samples))
        with av.open(file, "r", format=self.container) as coded:
            parts = [part for frame in coded.decode(audio=0) for part in resampler.resample(frame)]
        return np.asarray(parts[0].to_ndarray()[0], np.float32)


CODECS = (
    Codec("libmp3lame", "mp4", RATE, (14, 42), {"compression_level": "7"}),
    Codec("libmp3lame", "mp4", 22_050, (20, 50), {"compression_level": "7"}),
    Codec("aac", "mp4", RATE, (14, 40), {"aac_coder": "fast"}),
    Codec("libopus", "ogg", RATE, (8, 28), {"compression_level": "1"}),
    Codec("pcm_mulaw", "wav", 8000),
)

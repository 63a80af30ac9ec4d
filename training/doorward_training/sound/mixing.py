"""Adding noise and limiting the band."""

import numpy as np

from doorward.media.arrays import Floats


def add_noise(speech: Floats, noise: Floats, snr_db: float) -> Floats:
    """Each row of samples or of a spectrum gets this ratio. The noise is repeated or cut to fit."""
    noise = np.resize(noise, speech.shape)
    speech_power, noise_power = (sound.var(axis=-1, keepdims=True) for sound in (speech, noise))
    gain = np.sqrt(speech_power / (noise_power + 1e-12) / 10 ** (snr_db / 10))
    return (speech + gain * noise).astype(np.complex64 if np.iscomplexobj(speech) else np.float32)


def narrow_band(samples: Floats) -> Floats:
    """As if recorded at 8 kHz."""
    from scipy.signal import resample_poly

    return resample_poly(resample_poly(samples, 1, 2), 2, 1)[: len(samples)].astype(np.float32)

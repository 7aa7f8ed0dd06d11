"""Writing audio."""

import io
import wave

import numpy as np

from eigenturn.numeric.arrays import Floats


def encode_wav(samples: Floats, rate: int) -> bytes:
    """Mono, 16 bits."""
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return content.getvalue()

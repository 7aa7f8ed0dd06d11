"""Writing audio."""

import io
import wave
from collections.abc import Iterable
from typing import IO

import numpy as np

from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Floats

FULL_SCALE = 32768
MOST_SAMPLES = 2**31 - 32  # its header counts the bytes in 32 bits


def as_pcm(samples: Floats) -> bytes:
    """16 bits. Samples that were read from 16 bits come back as they were."""
    return np.round(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()


def write_wav(file: IO[bytes], blocks: Iterable[Floats], rate: int, source: str) -> None:
    """Mono, 16 bits."""
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        for block in blocks:
            if wav.tell() + len(block) > MOST_SAMPLES:
                raise EigenturnError(f"{source}: too long for one WAV file, which holds 4 GB")
            wav.writeframesraw(as_pcm(block))


def encode_wav(samples: Floats, rate: int) -> bytes:
    content = io.BytesIO()
    write_wav(content, [samples], rate, "audio")
    return content.getvalue()

"""Samples to come back to."""

import weakref
from tempfile import SpooledTemporaryFile

import numpy as np

from eigenturn.audio.readers import IN_MEMORY
from eigenturn.audio.sources import read_samples
from eigenturn.errors import blaming
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds


class Spool:
    """Mono. Beyond a few minutes the samples go to a nameless temporary file, not memory."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, block: Floats) -> None:
        with blaming("the temporary folder"):
            self._file.write(np.ascontiguousarray(block, np.float32).data)

    def read(self, start: Seconds, end: Seconds, rate: int) -> Floats:
        first, stop = (round(time * self._rate) for time in (start, end))
        self._file.seek(4 * first)
        return read_samples(np.frombuffer(self._file.read(4 * (stop - first)), np.float32), rate, self._rate)

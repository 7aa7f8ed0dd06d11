"""Audio that is still arriving."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from eigenturn.audio.decoding import open_file
from eigenturn.audio.samples import Audio, as_floats, channels_first, mono, whole_rate
from eigenturn.audio.sources import name_of
from eigenturn.errors import EigenturnError, blaming
from eigenturn.numeric.arrays import Floats, slices
from eigenturn.turns import Seconds


def open_live_audio(source: Path | IO[bytes], raw_rate: int | None = None) -> AbstractContextManager[Audio]:
    """Open a file or pipe so that each block comes as soon as it has arrived. Raw audio is 16-bit mono."""
    if raw_rate is not None:
        return _open_raw(source, whole_rate(raw_rate, "--raw-rate"))
    finished = isinstance(source, Path) and source.is_file()
    return open_file(getattr(source, "raw", source), name_of(source), live=not finished)


@contextmanager
def _open_raw(source: Path | IO[bytes], rate: int) -> Iterator[Audio]:
    name = name_of(source)
    with blaming(name), source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        reads = iter(lambda: file.read(2 * (rate // 50)), b"")
        yield Audio(
            name,
            rate,
            (as_floats(np.frombuffer(x, "<i2", len(x) // 2)[None], name) for x in reads if len(x) > 1),
        )


class Chunks:
    """Samples in chunks of any size, to mono blocks of one size."""

    def __init__(self, sample_rate: int, block: Seconds) -> None:
        self.rate = whole_rate(sample_rate, "audio")
        self._size = int(block * self.rate)
        self._pending: list[Floats] = []
        self._count = 0

    def feed(self, samples: ArrayLike) -> list[Floats]:
        chunk = channels_first(samples, time_first=True)
        if chunk.size:
            if self._pending and len(chunk) != len(self._pending[0]):
                raise EigenturnError(f"audio: a chunk has {len(chunk)} channel(s), and earlier ones did not")
            self._pending.append(as_floats(chunk, "audio").copy())  # recorders use their buffers again
            self._count += chunk.shape[1]
        return self._take(self._count // self._size * self._size)

    def finish(self) -> list[Floats]:
        return self._take(self._count)

    def _take(self, count: int) -> list[Floats]:
        if not count:
            return []
        samples = np.concatenate(self._pending, axis=1)
        self._pending, self._count = [samples[:, count:].copy()], self._count - count
        return [mono(samples[:, part]) for part in slices(count, self._size)]

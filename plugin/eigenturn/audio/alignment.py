"""Putting files that were recorded side by side on one clock.

Where one microphone picks up another's speaker, that bleed gives the files' offset and drift. Without bleed
there is only the way that people take turns, which gives a rough offset.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from eigenturn.audio.samples import BLOCK, Audio
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import TINY, Bools, Floats, Ints, slices
from eigenturn.turns import FrameClock, Seconds

RATE, HOP = 8000, 80  # Hz and samples, of envelopes
CLOCK = FrameClock(HOP / RATE)

# In seconds.
WINDOW = 30.0
IN_STEP = 0.03  # sound takes this long to cross a large room
MOST_SLIP = 0.1  # from a steady drift
MOST_ECHO = 0.4  # of a loudspeaker, in a call
SYLLABLE = 0.2
SAME_LENGTH = 0.1
LEAST_TALK = 2.0  # a file with less has no turns to go by
CHANCE_OVERLAP = 1.0  # by which one lag may do better than another by luck
ROUGH = 4.0  # the span of the lags that fit the turns, up to which they are one answer

MOST_WINDOWS = 24
MOST_DRIFT = 0.002  # video that is pulled down drifts by 0.001, and a recorder by a tenth of that
CLEAR_PEAK = 9  # standard deviations; unrelated speech reaches 6
RIVAL_PEAK = 0.8  # of the highest, which a replayed sound reaches too
MOST_RISE = 0.5  # of log power from frame to frame, so that a few onsets do not decide
DYNAMIC_RANGE = 1e6  # of power; what is fainter still is digital silence
SPEECH_RANGE, OVER_BACKGROUND = 30, 10  # of power: speech lies this near the loudest, and this far over noise
TAKES_TURNS = 0.6  # of the overlap that chance would give
AS_GOOD = 1.5  # times the least overlap
LEAST_SHARED = 0.5  # of the shorter file, that must lie beside the others


class Placement(NamedTuple):
    """A file's time t is `start + pace * t` in the recording."""

    start: Seconds = 0.0
    pace: float = 1.0

    def apply(self, blocks: Iterator[Floats], rate: int) -> Iterator[Floats]:
        """From mono blocks to blocks of one channel. Drift drops or repeats a sample now and then."""
        for part in slices(round(self.start * rate), BLOCK):
            yield np.zeros((1, part.stop - part.start), np.float32)
        first = 0
        for block in blocks:
            if self.pace != 1:
                edges = np.ceil(np.arange(first, first + len(block) + 1) * self.pace).astype(int)
                first, block = first + len(block), np.repeat(block, np.diff(edges))
            if len(block):
                yield block[None]


@dataclass(frozen=True)
class Envelope:
    """A file's power in each frame."""

    name: str
    power: Floats

    @classmethod
    def of(cls, audio: Audio) -> Self:
        frames, rest = [np.zeros(0, np.float32)], np.zeros(0, np.float32)
        for block in audio.blocks(RATE):
            samples = np.concatenate([rest, block])
            whole, rest = np.split(samples, [len(samples) // HOP * HOP])
            frames.append(np.square(np.diff(whole.reshape(-1, HOP))).mean(1))  # the difference removes hum
        return cls(audio.name, np.concatenate(frames))

    @cached_property
    def rises(self) -> Floats:
        logs = np.log(self.power + self.power.max(initial=0) / DYNAMIC_RANGE + TINY)
        return np.diff(logs, prepend=logs[:1]).clip(-MOST_RISE, MOST_RISE)

    @cached_property
    def loud(self) -> Bools:
        """Stands in for a VAD."""
        power = uniform_filter1d(self.power, CLOCK.frames(SYLLABLE))
        background, loudest = np.percentile(power, [5, 99.5])
        return np.asarray(power > max(loudest / SPEECH_RANGE, background * OVER_BACKGROUND, TINY))

    @property
    def has_talk(self) -> bool:
        return bool(self.loud.sum() >= CLOCK.frames(LEAST_TALK))


def align(envelopes: Sequence[Envelope], warnings: list[str]) -> list[Placement]:
    """The file that starts first starts at 0. `warnings` is told of each file that is moved."""
    first, *waiting = sorted(envelopes, key=lambda x: (not x.has_talk, -len(x.power)))
    placed = {first.name: Placement()}
    spare = max(len(envelope.power) for envelope in envelopes) - len(first.power)
    rises, loud = np.pad(first.rises, (0, spare)), np.pad(first.loud, (0, spare))
    while waiting:
        # A microphone may have bleed only from one that is not yet placed.
        by_bleed = ((own, place) for own in waiting if (place := _by_bleed(own, rises)))
        envelope, placement = next(by_bleed, None) or (waiting[0], None)
        waiting = [own for own in waiting if own is not envelope]
        placed[envelope.name] = placement = placement or _by_turns(envelope, loud, waiting, warnings)
        frames = np.arange(len(envelope.power)) * placement.pace + placement.start / CLOCK.hop
        rises = rises + np.interp(np.arange(len(rises)), frames, envelope.rises, 0, 0)
        loud = loud | (np.interp(np.arange(len(loud)), frames, envelope.loud, 0, 0) > 0)
    earliest = min(placement.start for placement in placed.values())
    placed = {x.name: Placement(placed[x.name].start - earliest, placed[x.name].pace) for x in envelopes}
    for name, (start, pace) in placed.items():
        if start > IN_STEP:
            warnings.append(f"{name} starts {start:.2f} s into the recording, and was moved there")
        if pace != 1:
            warnings.append(f"{name} drifts by {3600 * (pace - 1):+.2f} s an hour, which was corrected")
    return list(placed.values())


def _by_bleed(envelope: Envelope, others: Floats) -> Placement | None:
    """A line through the lags of those windows of the file that the others clearly hold too."""
    size = min(CLOCK.frames(WINDOW), len(envelope.power))
    windows = min(int(np.ceil(len(envelope.power) / size)), MOST_WINDOWS)
    found = []
    for first in np.linspace(0, len(envelope.power) - size, windows).astype(int):
        window = envelope.rises[first : first + size]
        products = _correlation(others, window)
        spreads = np.sqrt(_correlation(others**2, window**2).clip(0) + 1)
        peaks = products / spreads
        if peaks.max() > CLEAR_PEAK:
            is_peak = (peaks == maximum_filter1d(peaks, CLOCK.frames(1))) & (peaks > RIVAL_PEAK * peaks.max())
            rivals = np.flatnonzero(is_peak) - (size - 1) - first
            found.append((first + size / 2, rivals[np.abs(rivals).argmin()]))
    if not found:
        return None
    times, lags = CLOCK.hop * np.transpose(found)
    if np.abs(lags).max() <= (MOST_ECHO if _goes_both_ways(lags) else IN_STEP):
        return Placement()
    drift, start = np.polyfit(times, lags, 1) if np.ptp(lags) > IN_STEP else (0, np.median(lags))
    if abs(drift) > MOST_DRIFT or np.abs(start + drift * times - lags).max() > MOST_SLIP:
        jump = np.abs(np.diff(lags)).argmax()
        raise EigenturnError(
            f"{envelope.name}: slips by {abs(lags[jump + 1] - lags[jump]):.2f} s against the other files "
            f"between {times[jump]:.0f} and {times[jump + 1]:.0f} s; was it paused or cut?"
        )
    return Placement(float(start), 1 + float(drift))


def _goes_both_ways(lags: Floats) -> bool:
    """As the echoes at both ends of a call do, and a drift does not."""
    return bool(np.count_nonzero(np.diff(lags[np.abs(lags) > IN_STEP] > 0)) > 1)


def _by_turns(
    envelope: Envelope, placed: Bools, waiting: Sequence[Envelope], warnings: list[str]
) -> Placement:
    """Unmoved if its turns fit between all the others' so, or else where they fit between those `placed`."""
    if not envelope.has_talk:
        return Placement()
    is_as_long = len(placed) - len(envelope.loud) <= CLOCK.frames(SAME_LENGTH)
    everyone = np.any([placed, *(np.pad(x.loud, (0, len(placed) - len(x.loud))) for x in waiting)], axis=0)
    fitting = _fitting_lags(envelope.loud, everyone)
    if 0 in fitting or not everyone.any():
        if not is_as_long and not _are_one_answer(fitting):
            warnings.append(f"{envelope.name} has no bleed, and was taken to start with the other files")
        return Placement()
    if _are_one_answer(fitting := _fitting_lags(envelope.loud, placed)):
        warnings.append(f"{envelope.name} has no bleed, so it was placed by its turns, to about a second")
        return Placement(CLOCK.hop * float(np.median(fitting)))
    cause = f"{envelope.name}: neither bleed nor turn-taking shows how it lies beside the other files"
    if not is_as_long:
        raise EigenturnError(f"{cause}; give them one start and length in an editor, or leave it out")
    warnings.append(f"{cause}; it has their length, so it was taken to start with them")
    return Placement()


def _fitting_lags(own: Bools, others: Bools) -> Ints:
    """Those at which the two talk at once about least, if that is far less than by chance."""
    own_span, their_span = np.ones(len(own)), np.ones(len(others))
    shared = _correlation(their_span, own_span)
    by_chance = _correlation(others, own_span) * _correlation(their_span, own) / shared
    slack = CLOCK.frames(CHANCE_OVERLAP)
    shares = (_correlation(others, own) + slack) / (by_chance + slack)
    shares[shared < LEAST_SHARED * len(own)] = np.inf
    return np.flatnonzero(shares <= min(AS_GOOD * shares.min(), TAKES_TURNS)) + 1 - len(own)


def _are_one_answer(lags: Ints) -> bool:
    return bool(len(lags) and np.ptp(lags) <= CLOCK.frames(ROUGH))


def _correlation(long: Floats | Bools, short: Floats | Bools) -> Floats:
    """For each lag of `short` from 1 - len(short) on. Importing scipy.signal would take a second."""
    length = len(long) + len(short) - 1
    size = scipy.fft.next_fast_len(length, real=True)
    return scipy.fft.irfft(scipy.fft.rfft(long, size) * scipy.fft.rfft(short[::-1], size), size)[:length]

"""Which of a recording's channels hold its speech, and which of those hold something of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d

from eigenturn.audio.samples import Channel
from eigenturn.numeric.arrays import TINY, Bools, Floats
from eigenturn.speech.channels import Signal, is_steady, likeness, power_ratio, rises
from eigenturn.speech.microphones import idle_channels

CENTRE = "FC"

# In seconds.
TURN_PRIOR = 0.5  # of chance overlap, so that a few false alarms in a pause are not turns
SLACK = 0.3  # by which two channels' VADs may differ on one sound
MOST_DELAY = 5.0
AUDIBLE_DELAY = 0.04  # from which a copy smears the mix
DELAY_SAMPLE = 600.0

# In dB.
NOISIER, MUCH_NOISIER = 4, 10  # less contrast than the others have
LEAD = 10  # over the other channels, from which a sound is a channel's own
EVEN = 3  # between the levels of two copies
DEAD = 15  # below its own background, where a channel has dropped out

TAKES_TURNS = 0.5  # of the overlap that chance would give
MUSIC_SHARE = 0.4  # the VAD accepts up to 0.1 of the loudest frames of music, and from 0.5 of shouting
CLUTTERED = 0.8  # of the others' share of speech
BLURRED = 0.7  # sharpness
MOSTLY, CONTAINED, WHOLLY = 0.7, 0.9, 0.99  # of a copy's speech is also the other channels'
SAME_SOUND = 0.4  # mean likeness
OTHER_SOUND = 0.2  # unrelated talk has 0
SAME_TIMES = 0.5  # the correlation between the VAD's decisions on a dub and on its original


class LeftOut(StrEnum):
    NO_SPEECH = "no speech"
    MUSIC = "music or noise"
    SURROUND = "surround"
    COPY = "poorer copy"
    DUB = "dub"
    IDLE = "only bleed"


@dataclass(frozen=True)
class Selection:
    """Channels by their numbers. `distinct` are those of `kept` that may each hold a party."""

    kept: list[int]
    distinct: list[int] = field(default_factory=list)
    left_out: dict[int, LeftOut] = field(default_factory=dict)


def with_speech(signals: Sequence[Signal]) -> Selection:
    """Leaves out only the channels that have none, unless all are such."""
    live = [signal.number for signal in signals if signal.has_speech]
    if not live:
        return Selection([signal.number for signal in signals])
    silent = [signal.number for signal in signals if not signal.has_speech]
    return Selection(live, live, dict.fromkeys(silent, LeftOut.NO_SPEECH))


def in_use(signals: Sequence[Signal]) -> Selection:
    """Of channels that are each said to be somebody's, leaves out those that are nobody's."""
    live = with_speech(signals)
    idle = idle_channels([signals[number] for number in live.distinct])
    left_out = dict(sorted((live.left_out | dict.fromkeys(idle, LeftOut.IDLE)).items()))
    kept = [number for number in live.kept if number not in idle]
    return Selection(kept, kept if live.distinct else [], left_out)


def are_copies(signals: Sequence[Signal]) -> bool:
    """As the two sides of a mono recording are. Bleed alone would be fainter."""
    if not all(signal.has_speech for signal in signals):
        return False
    levels = [signal.level for signal in signals]
    is_even = max(levels) < power_ratio(EVEN) * min(levels)
    return is_even and all(_are_twins(signals[0], other) for other in signals[1:])


def select(signals: Sequence[Signal], layout: Sequence[Channel]) -> Selection:
    """Leaves out what would only harm. A channel that takes turns with the others is always kept."""
    live = with_speech(signals)
    if len(live.distinct) < 2:
        return live
    left_out = dict(live.left_out)

    # One of each set of twins stands for all: a centre, or else the first.
    twins: dict[Signal, list[int]] = {}
    for number in sorted(live.kept, key=lambda number: layout[number].name != CENTRE):
        first = next((other for other in twins if _are_twins(signals[number], other)), signals[number])
        twins.setdefault(first, []).append(number)

    def is_surround(signal: Signal, others: Sequence[Signal]) -> bool:
        centre = Channel(CENTRE, layout[signal.number].track)
        return any(layout[other.number] == centre for other in others)

    # For each reason, the likeliest channel is asked first, so that the best one is left.
    for reason, applies, order in (
        (LeftOut.MUSIC, _is_music, lambda signal: signal.speech_share),
        (LeftOut.SURROUND, is_surround, lambda signal: signal.number),
        (LeftOut.COPY, _is_poorer_copy, lambda signal: signal.contrast),
        (LeftOut.DUB, _is_dub, lambda signal: -signal.number),
    ):
        for signal in sorted(twins, key=order):
            others = [other for other in twins if other is not signal]
            if others and not _takes_turns(signal.loud_speech, others) and applies(signal, others):
                left_out |= dict.fromkeys(twins.pop(signal), reason)

    kept = [number for number in live.kept if number not in left_out]
    return Selection(kept, sorted(signal.number for signal in twins), dict(sorted(left_out.items())))


@dataclass(frozen=True)
class _Comparison:
    """Of a channel's speech with the other channels, at the delay at which they agree best."""

    delay: float  # the seconds by which it comes later
    likeness: float
    sharpness: float  # how fast it rises and falls, against the others
    contained: float  # the share of it that is speech in the others too
    leading: float  # the share of its loud part that is far louder than the others

    @classmethod
    def of(cls, signal: Signal, others: Sequence[Signal]) -> Self:
        clock = signal.clock
        together = np.sum([other.energy / other.level for other in others], axis=0)
        ours, theirs = rises(signal.energy, clock), rises(together, clock)
        first = int(signal.speech.argmax())
        sample = slice(first, first + clock.frames(DELAY_SAMPLE))
        lag = _best_lag(ours[sample], theirs[sample], clock.frames(MOST_DELAY))
        together = np.roll(together, lag)
        their_speech = np.roll(np.any([other.near_speech(SLACK) for other in others], axis=0), lag)
        their_peaks = maximum_filter1d(together, 2 * clock.frames(SLACK) + 1)
        leads = signal.energy / signal.level > power_ratio(LEAD) * their_peaks
        return cls(
            clock.seconds(lag),
            float(likeness(signal.energy, together, clock)[signal.speech].mean()),
            float(ours[signal.speech].std() / (np.roll(theirs, lag)[signal.speech].std() + TINY)),
            float(their_speech[signal.speech].mean()),
            float(leads[signal.loud_speech].mean()),
        )


def _takes_turns(frames: Bools, others: Sequence[Signal]) -> bool:
    """In these frames the others are far quieter than by chance, as under no music, copy or commentary."""
    busy = np.any([other.loud for other in others], axis=0)
    prior = others[0].clock.frames(TURN_PRIOR)
    return bool(busy[frames].sum() + prior < TAKES_TURNS * (busy.mean() * frames.sum() + prior))


def _is_music(signal: Signal, others: Sequence[Signal]) -> bool:
    """A party's channel may hold mostly ringing and hold music too, but then those take turns."""
    best = max(other.speech_share for other in others)
    return signal.speech_share < MUSIC_SHARE * best and not _takes_turns(signal.loudest_sound, others)


def _is_poorer_copy(signal: Signal, others: Sequence[Signal]) -> bool:
    """It has the speech that the others have, but under noise, music or echo, or late, or in part."""
    comparison = _Comparison.of(signal, others)
    if comparison.likeness < SAME_SOUND:
        return False
    shortfall = min(other.contrast for other in others) - signal.contrast
    if comparison.contained < CONTAINED:
        # Under loud music, the VAD's false alarms look like speech that the others lack.
        return comparison.contained >= MOSTLY and shortfall > MUCH_NOISIER
    cluttered = signal.speech_share < CLUTTERED * min(other.speech_share for other in others)
    late = comparison.delay >= AUDIBLE_DELAY and comparison.leading < 1 - CONTAINED
    drops_out = comparison.contained >= WHOLLY and _drops_out(signal, others)
    return shortfall > NOISIER or comparison.sharpness < BLURRED or cluttered or late or drops_out


def _drops_out(signal: Signal, others: Sequence[Signal]) -> bool:
    their_speech = np.any([other.speech for other in others], axis=0)
    dead = signal.energy[their_speech] < signal.background / power_ratio(DEAD)
    return bool(dead.mean() > 1 - WHOLLY)


def _is_dub(signal: Signal, others: Sequence[Signal]) -> bool:
    """It has other sounds than an earlier channel, but at the same times, as another language would."""
    return any(
        other.number < signal.number
        and _correlation(signal.speech, other.speech) > SAME_TIMES
        and _Comparison.of(signal, [other]).likeness < OTHER_SOUND
        for other in others
    )


def _are_twins(first: Signal, second: Signal) -> bool:
    """As the two sides of a mono sound track are."""
    loud = first.loud_speech | second.loud_speech
    return abs(first.contrast - second.contrast) < NOISIER and is_steady(
        first.energy[loud] / second.energy[loud]
    )


def _correlation(first: Bools, second: Bools) -> float:
    spread = first.std() * second.std()
    return float(((first & second).mean() - first.mean() * second.mean()) / spread) if spread else 0.0


def _best_lag(later: Floats, earlier: Floats, reach: int) -> int:
    size = scipy.fft.next_fast_len(len(later) + reach + 1, real=True)
    correlation = scipy.fft.irfft(scipy.fft.rfft(later, size) * scipy.fft.rfft(earlier, size).conj(), size)
    lags = np.arange(-reach, reach + 1)
    return int(lags[correlation[lags].argmax()])

"""Learning from labelled conversations as they were recorded, where the others simulate theirs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import binary_erosion
from torch import Tensor

from eigenturn.audio import read_samples
from eigenturn.data.acoustics import SOUND_LENGTH, Sounds, any_of
from eigenturn.data.datasets import Item
from eigenturn.data.noises import log_uniform
from eigenturn.data.simulation import Conversation
from eigenturn.data.speakers import recording_and_label
from eigenturn.data.voices import RATE, TICK, Voice
from eigenturn.errors import EigenturnError
from eigenturn.features import Filterbank
from eigenturn.numeric.arrays import TINY, Bools, Floats, Ints
from eigenturn.speech.trained import detector_inputs, relative_levels
from eigenturn.training.detector import CROP_FRAMES, UNLABELLED
from eigenturn.training.speaker_batches import PAIRS, Setting, SpeakerBatches, is_long_enough
from eigenturn.training.validation import spectrogram_of
from eigenturn.turns import FrameClock, Seconds, Turn

TICKS = FrameClock(TICK / RATE)
MARGIN = 15  # ticks at each end of a pause, which may hold the echo of speech
MOST_LOADED = 100  # recordings
EXCERPT = (20, 400)  # seconds
CONTEXT = 300  # frames on each side of a crop, against which its levels are taken


@dataclass(frozen=True)
class Recordings:
    """`casts` has each item's voices. Those of one name are one person."""

    items: Sequence[Item]
    casts: Sequence[Sequence[Voice]]
    wide_share: float

    @cached_property
    def backgrounds(self) -> list[Floats]:
        """What is heard in each recording's pauses, at unit power."""
        found = []
        for item in self.items[:MOST_LOADED]:
            ticks = _ticks(item)
            speech, labelled = speech_and_labelled(item, TICKS, len(ticks))
            pauses = ticks[binary_erosion(labelled & ~speech, iterations=MARGIN)].ravel()[:SOUND_LENGTH]
            if len(pauses) > RATE and pauses.any():
                found.append(pauses / (pauses.std() + TINY))
        return found


def casts_by_recording(
    voices: Sequence[Voice], recurring: bool | str | Sequence[str]
) -> dict[str, list[Voice]]:
    """The voices that were found in references. Those whose label is `recurring` get it as their name.

    True means every label, and text is a pattern such as `agent*`.
    """
    patterns = {True: ["*"], False: []}[recurring] if isinstance(recurring, bool) else np.ravel(recurring)
    casts, labels = defaultdict(list), set()
    for voice in voices:
        recording, label = recording_and_label(voice.name)
        labels.add(label)
        recurs = any(fnmatchcase(label, str(pattern)) for pattern in patterns)
        casts[recording].append(replace(voice, name=label) if recurs else voice)
    for pattern in patterns:
        if not any(fnmatchcase(label, str(pattern)) for label in labels):
            raise EigenturnError(f"recurring_speakers: no reference has a speaker `{pattern}`")
    return dict(casts)


def speech_and_labelled(item: Item, clock: FrameClock, n_frames: int) -> tuple[Bools, Bools]:
    labelled = np.ones(n_frames, bool) if item.scored is None else clock.mask(item.scored, n_frames)
    return clock.mask(item.speech, n_frames), labelled


class Excerpts:
    """Takes a simulator's place, and gives a random part of a recording, less what has no labels."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.conversations = [_labelled_part(item) for item in items[:MOST_LOADED]]

    def __call__(self, voices: Sequence[Voice], sounds: Sounds, rng: Generator) -> Conversation:
        whole = self.conversations[rng.integers(len(self.conversations))]
        duration = len(whole.samples) / RATE
        seconds = min(log_uniform(rng, *EXCERPT), duration)
        start = rng.uniform(0, duration - seconds)
        turns = (Turn(max(t.start - start, 0), min(t.end - start, seconds), t.speaker) for t in whole.turns)
        samples = whole.samples[round(start * RATE) :][: round(seconds * RATE)].astype(np.float32)
        return Conversation(samples, tuple(turn for turn in turns if turn.duration > 0))


def _labelled_part(item: Item) -> Conversation:
    ticks = _ticks(item)
    labelled = speech_and_labelled(item, TICKS, len(ticks))[1]
    kept_before = np.cumulative_sum(labelled, include_initial=True)

    def moved(time: Seconds) -> Seconds:
        return TICKS.seconds(kept_before[min(TICKS.frames(time), len(ticks))])

    turns = tuple(Turn(moved(turn.start), moved(turn.end), turn.speaker) for turn in item.reference or [])
    return Conversation(ticks[labelled].ravel().astype(np.float16), turns)


def _ticks(item: Item) -> Floats:
    samples = read_samples(item.path, RATE)
    return samples[: len(samples) // TICK * TICK].reshape(-1, TICK)


class RecordedSpeakerBatches(SpeakerBatches):
    """A crop's rivals are the other people of its recording, so that the channel gives nobody away.

    The crops already have their room, noise and line. So only a share of scenes, `noisy`, gets more
    noise, which comes from the recordings' pauses.
    """

    def __init__(
        self,
        recordings: Recordings,
        sounds: Sounds,
        filterbank: Filterbank,
        scenes: int,
        pairs_per_scene: int,
        max_warp: float,
        pitch_jitter: float,
        noisy: float,
    ) -> None:
        casts = [[voice for voice in cast if is_long_enough(voice)] for cast in recordings.casts]
        voices = [voice for cast in casts for voice in cast]
        sounds = replace(sounds, stationary_noises=recordings.backgrounds or sounds.stationary_noises)
        sizes = (scenes, pairs_per_scene, max_warp, pitch_jitter)
        super().__init__(voices, sounds, filterbank, *sizes, moves=0, telephone=0)
        self.wide = min(self.wide, recordings.wide_share)
        self.noisy = noisy
        self.recording_of = np.repeat(np.arange(len(casts)), [len(cast) for cast in casts])

    def _cast(self, rng: Generator) -> tuple[Ints, Ints]:
        warps = rng.integers(-self.max_warp, self.max_warp + 1, self.pairs_per_scene // PAIRS)
        anchors = rng.choice(self.recording_of, (len(warps), PAIRS), p=self.odds / self.odds.sum())
        groups = [
            np.concatenate([rng.permutation(np.flatnonzero(self.recording_of == one)) for one in own])[:PAIRS]
            for own in anchors
        ]
        return warps, np.array(groups)

    def _setting(self, telephone: bool, rng: Generator) -> Setting:
        noise = (any_of(self.sounds.stationary_noises, rng), rng.uniform(3, 18))
        return Setting(None, [noise] if rng.random() < self.noisy else [], np.ones_like(self.centres, "f"))


class RecordedDetectorBatches:
    """Crops as `DetectorBatches` gives them. A share, `noisy`, has the noise of some pauses added.

    That hides speech which is known to be there, so the VAD learns to find more than its labeller did.
    """

    def __init__(
        self, recordings: Recordings, sounds: Sounds, filterbank: Filterbank, batch_size: int, noisy: float
    ) -> None:
        self.batch_size, self.noisy = batch_size, noisy
        bands = filterbank.narrow_bands
        backgrounds = recordings.backgrounds or sounds.stationary_noises
        self.noises = [filterbank.power(noise, RATE)[:, :bands] for noise in backgrounds]
        self.powers, self.labels = [], []
        for item in recordings.items:
            power = spectrogram_of(item, filterbank).power[:, :bands]
            speech, labelled = speech_and_labelled(item, filterbank.clock, len(power))
            repeated = np.arange(max(len(power), CROP_FRAMES)) % len(power)
            self.powers.append(power[repeated])
            self.labels.append(np.where(labelled, speech, UNLABELLED).astype(np.float32)[repeated])

    def __call__(self, rng: Generator) -> Tensor:
        lengths = np.array([len(power) for power in self.powers])
        picks = rng.choice(len(lengths), self.batch_size, p=lengths / lengths.sum())
        return torch.from_numpy(np.stack([self._crop(index, rng) for index in picks]))

    def _crop(self, index: int, rng: Generator) -> Floats:
        start = int(rng.integers(len(self.powers[index]) - CROP_FRAMES + 1))
        before = min(start, CONTEXT)
        power = self.powers[index][start - before : start + CROP_FRAMES + CONTEXT]
        if rng.random() < self.noisy:
            noise = any_of(self.noises, rng)
            noise = noise[(rng.integers(len(noise)) + np.arange(len(power))) % len(noise)]
            power = power + noise * float(power.mean() / noise.mean() * 10 ** (-rng.uniform(0, 15) / 10))
        inputs = detector_inputs(power, relative_levels(power.sum(1)))[before : before + CROP_FRAMES]
        return np.column_stack([inputs, self.labels[index][start : start + CROP_FRAMES]])

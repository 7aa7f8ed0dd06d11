"""Diarizing a recording whose channels hold different people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenturn.activity import NOBODY, Activity
from eigenturn.clustering.constraints import count_names
from eigenturn.clustering.shared_voices import count_voices
from eigenturn.confidence.doubts import Cause
from eigenturn.diarizers.edit import Edit
from eigenturn.diarizers.frames import LabelledFrames, hints_by_speaker
from eigenturn.diarizers.method import Labelling, Method, enough_speech
from eigenturn.diarizers.overlap import OverlapHandling
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.speech.channels import Signal
from eigenturn.speech.overlap import Overlap
from eigenturn.turns import SpeakerCount, Turn

# In log odds, for a second person on a channel: from that channel alone, and from the whole talk.
CHANNEL_CAUTION = 4.0
ONE_MORE_CAUTION = 2.0
LEAST_PERSON = 2.0  # seconds; a smaller cluster is mostly scraps from the edit's cuts
OWN_PERSON = 0.25  # of a cluster's speech on a second channel, from which that is a person and not mistakes
AT_HOME = 0.9  # of a given speaker's speech on one channel, from which that is their own


@dataclass(frozen=True)
class Parties:
    """`own` is each channel's own speech, (n_channels, n_frames). Every channel has some."""

    method: Method
    signals: Sequence[Signal]
    own: Bools

    @property
    def fewest_speakers(self) -> int:
        """Each name that a channel's hints have, or else one for the channel."""
        return sum(max(count_names(signal.spectrogram.hints), 1) for signal in self.signals)

    def share_voices(self, count: SpeakerCount) -> bool:
        """Whether a voice is on two channels. A count or hints may say that like voices are not."""
        names = count_names(self._edit.spectrogram.hints)
        if names < sum(count_names(signal.spectrogram.hints) for signal in self.signals):
            return True
        scatter = self._together.scatter
        if scatter is None:
            return False
        speakers = self._edit.gather(_numbered(self._apart))[scatter.frames]
        voices, repeated = count_voices(scatter.vectors, speakers, self._edit.channels[scatter.frames])
        return repeated > 0 and max(voices, len(self.signals)) - repeated >= max(count.least, names)

    def channels_of(self, turns: Sequence[Turn]) -> dict[str, int]:
        """The channel of each speaker of given turns, or nothing unless each keeps to one."""
        activity = self.signals[0].clock.activity(turns, self.own.shape[1])
        channels = {}
        for number, speaker in enumerate(dict.fromkeys(turn.speaker for turn in turns)):
            own = self.own[:, activity.frames[activity.speakers == number]]
            home = own.sum(1).argmax()
            if own[home].sum() < AT_HOME * own.any(0).sum():
                return {}
            channels[speaker] = self.signals[home].number
        return channels

    def are_crowded(self) -> bool:
        """Whether some channel clearly holds several people."""
        if any(labelling.labels.any() for labelling in self._apart):
            return True
        extra = self._extra_speakers(self._together)
        if extra == 1:
            edit = self._edit
            extra = self._extra_speakers(
                self.method.cautiously(edit.spectrogram, edit.speech, ONE_MORE_CAUTION)
            )
        return extra > 0

    def label(self, count: SpeakerCount, crowded: bool, handling: OverlapHandling) -> LabelledFrames:
        """The count must allow the `fewest_speakers`."""
        if self.fewest_speakers > len(self.signals):
            count = replace(count, least=max(count.least, self.fewest_speakers))
        several = count.least > len(self.signals) or (crowded and count.most != len(self.signals))
        if several:
            channels = zip(self.signals, self.own, strict=True)
            overlaps = [handling.detect(signal.spectrogram, speech) for signal, speech in channels]
            alone = replace(self, own=np.stack([overlap.alone for overlap in overlaps]))
            if enough_speech(alone._edit.spectrogram, alone._edit.speech):
                whole = self.method.label(alone._edit.spectrogram, alone._edit.speech, count)
                return alone._frames(whole, alone._divided(whole, count), overlaps, handling)
        whole, no_overlaps = self._together, list(map(Overlap.none, self.own))
        if count.most != len(self.signals) and self._extra_speakers(whole):
            checked = self.method.recheck(self._edit.spectrogram, self._edit.speech, count, ONE_MORE_CAUTION)
            if checked and checked.neural_seconds:
                if self._extra_speakers(checked):
                    return self._frames(checked, self._divided(checked, count), no_overlaps, handling)
                whole = replace(whole, neural_seconds=checked.neural_seconds, warnings=checked.warnings)
        labellings = [self._lone(index) for index in range(len(self.signals))]
        return self._frames(_vouched_for(whole, labellings, count), labellings, no_overlaps, handling)

    @cached_property
    def _edit(self) -> Edit:
        return Edit.of(self.signals, self.own)

    @cached_property
    def _apart(self) -> list[Labelling]:
        channels = zip(self.signals, self.own, strict=True)
        return [
            self.method.cautiously(signal.spectrogram, speech, CHANNEL_CAUTION) for signal, speech in channels
        ]

    @cached_property
    def _together(self) -> Labelling:
        """A channel alone hides how its people take turns, by which they are told apart too."""
        edit = self._edit
        labelling = self.method.cautiously(edit.spectrogram, edit.speech, 0)
        if labelling.scatter is None and enough_speech(edit.spectrogram, edit.speech):
            return replace(labelling, scatter=self.method.scatter(edit.spectrogram, edit.speech))
        return labelling

    def _extra_speakers(self, whole: Labelling) -> int:
        """Beyond one on each channel."""
        seconds = self._seconds_by_cluster(whole.labels)
        homes = seconds.argmax(0)[seconds.max(0) >= LEAST_PERSON]
        return len(homes) - len(np.unique(homes))

    def _lone(self, channel: int) -> Labelling:
        if not self._apart[channel].labels.any():
            return self._apart[channel]
        return self.method.label(self.signals[channel].spectrogram, self.own[channel], SpeakerCount(1, 1))

    def _seconds_by_cluster(self, labels: Ints) -> Floats:
        """(n_channels, n_clusters), from labels for the edit's speech."""
        frames = np.zeros((len(self.signals), labels.max(initial=0) + 1), int)
        np.add.at(frames, (self._edit.channels, labels), 1)
        return frames * self._edit.spectrogram.clock.hop

    def _divided(self, whole: Labelling, count: SpeakerCount) -> list[Labelling]:
        """Each channel's part of the whole talk's clusters. It can mend their mistakes, and adds none."""
        seconds = self._seconds_by_cluster(whole.labels)
        hinted = np.zeros(seconds.shape, bool)
        if (hints := self._edit.spectrogram.hints) is not None:
            is_hinted = hints[self._edit.speech] != NOBODY
            hinted[self._edit.channels[is_hinted], whole.labels[is_hinted]] = True
        people = _people(seconds, hinted, count)
        labellings = []
        for channel, clusters in enumerate(people):
            numbers = np.where(clusters, np.cumsum(clusters) - 1, NOBODY)
            known = self._edit.scatter_to(channel, numbers[whole.labels], NOBODY)
            labelling = self.method.complete(self.signals[channel].spectrogram, self.own[channel], known)
            if not labelling.labels.any() and not self._apart[channel].labels.any():
                labelling = self._apart[channel]
            elif (errors := whole.error_probability) is not None:
                labelling = replace(
                    labelling, error_probability=self._edit.scatter_to(channel, errors, errors.mean())
                )
            labellings.append(labelling)
        return labellings

    def _frames(
        self,
        whole: Labelling,
        labellings: Sequence[Labelling],
        overlaps: Sequence[Overlap],
        handling: OverlapHandling,
    ) -> LabelledFrames:
        labels = _numbered(labellings)
        errors = _error_probabilities(labellings)
        embeddings = [own.speaker_embeddings for own in labellings if own.speaker_embeddings is not None]
        whole = replace(
            whole,
            labels=self._edit.gather(labels),
            error_probability=None if errors is None else self._edit.gather(errors),
            speaker_embeddings=np.concatenate(embeddings) if embeddings else None,
        )
        parts: list[Activity] = []
        for index, (signal, overlap, own) in enumerate(zip(self.signals, overlaps, labellings, strict=True)):
            own = replace(own, error_probability=None if errors is None else errors[index])
            part = handling.activities(signal.spectrogram, overlap, own)[0]
            parts.append(replace(part, speakers=part.speakers + (parts[-1].n_speakers if parts else 0)))
        activity = Activity.union(parts)
        apart = activity.n_speakers == len(self.signals)
        overlap_probability = np.max([overlap.probability for overlap in overlaps], axis=0)
        numbers = [signal.number for signal in self.signals]
        channel_of_speaker = np.repeat(numbers, [own.labels.max() + 1 for own in labellings])
        spectrogram = self._edit.spectrogram
        hints = tuple(
            hint
            for signal, speech, own in zip(self.signals, self.own, labellings, strict=True)
            for hint in hints_by_speaker(signal.spectrogram, speech, own)
        )
        return LabelledFrames(
            activity,
            whole,
            spectrogram.clock,
            spectrogram.duration,
            channel_of_speaker,
            hint_of_speaker=hints,
            purity=handling.purity(activity, overlap_probability, spectrogram.clock, apart),
        )


def _vouched_for(whole: Labelling, channels: Sequence[Labelling], count: SpeakerCount) -> Labelling:
    """With one person on each channel, the count is right unless one of them hides another."""
    chances = [own.count_probability for own in channels if own.count_probability is not None]
    probability = math.prod(chances) if chances and count.least != count.most else None
    return replace(whole, count_probability=probability, causes=(Cause.MERGED,))


def _numbered(labellings: Sequence[Labelling]) -> list[Ints]:
    """The labels, with each channel's speakers after those of the one before."""
    firsts = np.cumsum([0, *(labelling.labels.max() + 1 for labelling in labellings[:-1])])
    return [labelling.labels + first for labelling, first in zip(labellings, firsts, strict=True)]


def _people(seconds: Floats, hinted: Bools, count: SpeakerCount) -> Bools:
    """Which clusters are a person on each channel, from their seconds there as (n_channels, n_clusters).

    Every channel has those that are `hinted` on it, or else its largest. Then, as the count allows, a cluster
    is one where most of it lies, and where much of it does.
    """
    largest = seconds.argmax(1)[:, None] == np.arange(seconds.shape[1])
    sure = np.where(hinted.any(1, keepdims=True), hinted, largest)
    home = (seconds.argmax(0) == np.arange(len(seconds))[:, None]) & (seconds > 0)
    likely = sure | ((home | (seconds > OWN_PERSON * seconds.sum(0))) & (seconds >= LEAST_PERSON))
    ranked = np.lexsort([-seconds.ravel(), ~home.ravel(), ~likely.ravel(), ~sure.ravel()])
    possible = int((sure | (seconds > 0)).sum())
    people = np.zeros(seconds.size, bool)
    people[ranked[: min(count.clamp(int(likely.sum())), possible)]] = True
    return people.reshape(seconds.shape)


def _error_probabilities(labellings: Sequence[Labelling]) -> list[Floats] | None:
    """Speech that is too short to judge has its channel to vouch for it."""
    if all(labelling.error_probability is None for labelling in labellings):
        return None
    return [
        np.zeros(len(labelling.labels))
        if labelling.error_probability is None
        else labelling.error_probability
        for labelling in labellings
    ]

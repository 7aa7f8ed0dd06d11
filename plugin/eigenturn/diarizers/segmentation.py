"""Diarizing with a neural segmentation, which says when people speak and how many at once, but not who.

Within a chunk it often takes two similar voices for one local speaker, so those never decide an identity.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_cdt

from eigenturn.activity import NOBODY, Activity
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.frames import LabelledFrames
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, runs
from eigenturn.turns import Seconds, SpeakerCount

DISAGREEMENT = 1.0  # seconds; where the VAD differs from the segmentation for longer, it gives way
PRIOR_FRAMES = 5  # so that a local speaker with very few labelled frames counts for little
# Beside the local speakers' votes, which are at most 1.
OWN_WEIGHT = 2
NEAREST_WEIGHT = 0.05


@dataclass(frozen=True)
class Segmentation:
    """`masks` is (n_chunks, n_local_speakers, n_frames), from the frames `starts` on. Chunks overlap."""

    starts: Ints
    masks: Bools
    n_frames: int

    @cached_property
    def talkers(self) -> Ints:
        """How many speak in each frame."""
        return np.rint(self._mean_over_chunks(np.ones((*self.masks.shape[:2], 1)))[:, 0]).astype(int)

    def identify(
        self, diarizer: Diarizer, spectrogram: Spectrogram, vad: Bools, count: SpeakerCount
    ) -> LabelledFrames:
        """The diarizer's own result, corrected for speech that its VAD is plainly wrong about.

        The VAD's edges and short pauses stay, because the merge model and resegmentation rely on them.
        """
        differs = vad != (self.talkers > 0)
        starts, stops = runs(differs)
        lasts = np.repeat(stops - starts > spectrogram.clock.frames(DISAGREEMENT), stops - starts)
        speech = vad ^ (differs & lasts)
        if not (speech & ~differs).any():
            speech = self.talkers > 0
        return diarizer.label(spectrogram, speech, count)

    def retimed(self, frames: LabelledFrames, min_pause: Seconds = 0) -> LabelledFrames:
        """With as many speakers in each frame as there are `talkers`: its own first, then by the votes.

        A pause within one speaker's speech is bridged if it is shorter than `min_pause`.
        """
        own = frames.activity
        if not len(own.frames):
            return frames
        scores = self._mean_over_chunks(self.shares(own))
        scores[own.frames, own.speakers] += OWN_WEIGHT
        first = (frames.exclusive or own).labels()
        nearest = distance_transform_cdt(first == NOBODY, return_distances=False, return_indices=True)[0]
        scores[np.arange(self.n_frames), first[nearest]] += NEAREST_WEIGHT
        ranks = []
        for rank in range(max(min(self.talkers.max(), own.n_speakers), 1)):
            speaking = np.flatnonzero(self.talkers > rank)
            best = scores.argmax(1)[speaking]
            scores[speaking, best] = -1
            ranks.append(Activity.of_entries(self.n_frames, speaking, best))
        exclusive = _bridged(ranks[0], frames.clock.frames(min_pause))
        return replace(
            frames, activity=Activity.union([exclusive, *ranks[1:]]), exclusive=exclusive, purity=None
        )

    def shares(self, activity: Activity) -> Floats:
        """(n_chunks, n_local_speakers, n_speakers): who has each local speaker's lone frames."""
        labels, speakers = activity.labels(), np.arange(activity.n_speakers)
        counts = np.zeros((*self.masks.shape[:2], len(speakers)), np.float32)
        for chunk, (frames, masks) in enumerate(self._chunks()):
            counts[chunk] = (masks & (masks.sum(0) == 1)) @ np.float32(labels[frames, None] == speakers)
        return counts / (counts.sum(2, keepdims=True) + PRIOR_FRAMES)

    def _mean_over_chunks(self, values: Floats) -> Floats:
        """From a row for each local speaker to one for each frame: the sum of those who speak in it."""
        sums = np.zeros((self.n_frames, values.shape[2]), np.float32)
        n_chunks = np.zeros((self.n_frames, 1), np.float32)
        for (frames, masks), own in zip(self._chunks(), values, strict=True):
            sums[frames] += masks.T @ own
            n_chunks[frames] += 1
        return sums / np.maximum(n_chunks, 1)

    def _chunks(self) -> list[tuple[slice, Bools]]:
        """Each one's frames and masks, cut to the recording."""
        return [
            (slice(start, start + masks.shape[1]), masks[:, : max(self.n_frames - start, 0)])
            for start, masks in zip(self.starts, self.masks, strict=True)
        ]


def _bridged(exclusive: Activity, shortest_pause: int) -> Activity:
    labels = exclusive.labels()
    starts, stops = runs(labels)
    speakers = labels[starts]
    is_gap = (speakers == NOBODY) & (stops - starts < shortest_pause)
    gaps = 1 + np.flatnonzero(is_gap[1:-1] & (speakers[:-2] == speakers[2:]))
    speakers[gaps] = speakers[gaps - 1]
    return Activity.of_labels(np.repeat(speakers, stops - starts))

"""The BIC system and Ning's: cut speech at changes, and cluster the segments by their frames."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenturn.clustering.bic import ChangeDetection
from eigenturn.clustering.resegmentation import Resegmentation, after_pause
from eigenturn.confidence.scatter import Scatter
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.features import Mfcc, Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.supervectors.extractor import SupervectorExtractor, speech_frames
from eigenturn.supervectors.statistics import AlignedFrames
from eigenturn.turns import SpeakerCount


@dataclass(frozen=True)
class SegmentMethod(Method):
    """`extractor` has no part in the clustering. It serves the confidence, and the resegmentation if any."""

    mfcc: Mfcc
    changes: ChangeDetection
    clustering: Callable[[Floats, Ints, SpeakerCount], Ints]
    extractor: SupervectorExtractor
    resegmentation: Resegmentation | None = None

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        return self._scatter(
            self.extractor.align(spectrogram.power, speech), self._cut(spectrogram, speech)[1]
        )

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        frames, segment_of_frame = self._cut(spectrogram, speech)
        labels = self.clustering(frames, segment_of_frame, count)[segment_of_frame]
        aligned = self.extractor.align(spectrogram.power, speech)
        if self.resegmentation:
            labels = self.resegmentation(
                aligned, labels, after_pause(np.flatnonzero(speech)), spectrogram.clock
            )
        return Labelling(labels, self._scatter(aligned, segment_of_frame))

    def _cut(self, spectrogram: Spectrogram, speech: Bools) -> tuple[Floats, Ints]:
        frames = speech_frames(self.mfcc, spectrogram.power, speech)
        return frames, self.changes(frames, after_pause(np.flatnonzero(speech)), spectrogram.clock)

    def _scatter(self, aligned: AlignedFrames, segment_of_frame: Ints) -> Scatter:
        return Scatter.of_stretches(
            self.extractor.utterances(aligned, segment_of_frame), np.bincount(segment_of_frame)
        )

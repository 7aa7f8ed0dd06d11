"""The path from audio to turns that every preset and every way in shares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenturn.arrays import Array, Bools, Floats, Ints, gapless, one_thread
from eigenturn.audio import Audio, spooled
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.features import Filterbank, Spectrogram
from eigenturn.result import Confidence, Diarization
from eigenturn.turns import NOBODY, Region, SpeakerCount, Turn

Detector = Callable[[Spectrogram], Bools]

MIN_SPEECH = 0.5  # seconds; less than this is one speaker's


@dataclass(frozen=True)
class Diarizer:
    """What a preset builds. Where `regions` of speech are given, they replace the detector."""

    filterbank: Filterbank
    detector: Detector
    method: Method

    def __call__(
        self, audio: Audio, uri: str, count: SpeakerCount, regions: Iterable[Region] | None = None
    ) -> Diarization:
        self.method.check(count)
        with one_thread():
            spectrogram, speech = self.listen(audio, regions)
            labelling = self.label(spectrogram, speech, count)
            confidence = labelling.confidence()
        doubts = None if labelling.doubts is None else spread(labelling.doubts, speech, 0)
        turns = spectrogram.clock.turns(
            spread(labelling.labels, speech, NOBODY), spectrogram.duration, doubts
        )
        found = len({turn.speaker for turn in turns})
        shortfall = f"too little speech for {count.least} speakers; found {found}"
        warnings: tuple[str, ...] = (shortfall,) if count.least > max(found, 1) else ()
        if regions is not None and not speech.any():
            warnings += ("the given speech regions cover none of the recording",)
        return Diarization(uri, spectrogram.duration, turns, confidence, warnings, labelling.neural_seconds)

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        if not _enough(spectrogram, speech):
            return Labelling(np.zeros(speech.sum(), int))
        return self.method.label(spectrogram, speech, count)

    def confidence(self, audio: Audio, regions: Iterable[Region] | None = None) -> Confidence:
        """What can be said without diarizing."""
        with one_thread():
            spectrogram, speech = self.listen(audio, regions)
            if not _enough(spectrogram, speech):
                return Confidence()
            return self.method.scatter(spectrogram, speech).confidence()

    def judge(
        self, audio: Audio, uri: str, turns: Sequence[Turn], regions: Iterable[Region] | None = None
    ) -> Diarization:
        """Another system's turns, with our confidence. Only speech that has one speaker is judged."""
        with one_thread():
            spectrogram, speech = self.listen(audio, regions)
            labels = spectrogram.clock.labels(turns, len(speech))
            speech = speech & (labels != NOBODY)
            labelling = Labelling(labels[speech])
            if _enough(spectrogram, speech):
                labelling = self.method.judge(spectrogram, speech, gapless(labels[speech]))
            confidence = labelling.confidence()
        doubts = spread(
            np.full(speech.sum(), np.nan) if labelling.doubts is None else labelling.doubts, speech, np.nan
        )
        judged = tuple(replace(turn, confidence=_trust(doubts, turn, spectrogram)) for turn in sorted(turns))
        late = max((turn.start for turn in turns), default=0) > spectrogram.duration
        warnings = ("some turns start after the recording ends",) if late else ()
        return Diarization(uri, spectrogram.duration, judged, confidence, warnings)

    def listen(self, audio: Audio, regions: Iterable[Region] | None) -> tuple[Spectrogram, Bools]:
        audio, samples = spooled(audio) if self.method.needs_samples else (audio, None)
        spectrogram = replace(self.filterbank(audio), samples=samples)
        if regions is None:
            return spectrogram, self.detector(spectrogram)
        return spectrogram, spectrogram.clock.mask(regions, len(spectrogram.power))


def spread(values: Floats | Ints, speech: Bools, elsewhere: float) -> Array:
    """From the speech frames to all frames."""
    everywhere = np.full(len(speech), elsewhere, values.dtype)
    everywhere[speech] = values
    return everywhere


def _trust(doubts: Floats, turn: Turn, spectrogram: Spectrogram) -> float | None:
    within = doubts[spectrogram.clock.frames(turn.start) : spectrogram.clock.frames(turn.end)]
    return None if np.isnan(within).all() else round(1 - float(np.nanmean(within)), 3)


def _enough(spectrogram: Spectrogram, speech: Bools) -> bool:
    return bool(speech.sum() >= spectrogram.clock.frames(MIN_SPEECH))

"""The path from audio to turns that every preset and every way in shares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenturn.arrays import Array, Bools, Floats, Ints, gapless, one_thread
from eigenturn.audio import Audio, spooled
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.diarizers.parties import label_parties
from eigenturn.features import Filterbank, Spectrogram
from eigenturn.result import Confidence, Diarization
from eigenturn.speech.channels import speech_by_channel, within_regions
from eigenturn.turns import NOBODY, Region, SpeakerCount, Turn, speaker_names

Detector = Callable[[Spectrogram], Bools]

MIN_SPEECH = 0.5  # seconds; less than this is one speaker's


@dataclass(frozen=True)
class Diarizer:
    """What a preset builds. Where `regions` of speech are given, they replace the detector."""

    filterbank: Filterbank
    detector: Detector
    method: Method

    def __call__(
        self, audio: Audio, uri: str, count: SpeakerCount, regions: Sequence[Region] | None = None
    ) -> Diarization:
        self.method.check(count)
        with one_thread():
            spectrogram, speech, labelling, layers = self._diarize(audio, count, regions)
            confidence = labelling.confidence()
            labels = spread(labelling.labels, speech, NOBODY).reshape(layers, -1)
            doubts = (
                None if labelling.doubts is None else spread(labelling.doubts, speech, 0).reshape(layers, -1)
            )
            names = speaker_names(labels)
            picture = labelling.scatter.picture(labelling.labels, names) if labelling.scatter else None
        turns = sorted(
            turn
            for layer in range(layers)
            for turn in spectrogram.clock.turns(
                labels[layer], spectrogram.duration, None if doubts is None else doubts[layer], names=names
            )
        )
        warnings = list(audio.warnings)
        if count.least > max(found := len({turn.speaker for turn in turns}), 1):
            warnings.append(f"too little speech for {count.least} speakers; found {found}")
        if regions is not None and not speech.any():
            warnings.append("the given speech regions cover none of the recording")
        return Diarization(
            uri,
            spectrogram.duration,
            tuple(turns),
            confidence,
            tuple(warnings),
            labelling.neural_seconds,
            picture,
        )

    def _diarize(
        self, audio: Audio, count: SpeakerCount, regions: Sequence[Region] | None
    ) -> tuple[Spectrogram, Bools, Labelling, int]:
        """Channels that are diarized apart come back end to end, with their number."""
        if audio.channels < 2 or not (audio.apart or (audio.apart is None and audio.channels == 2)):
            spectrogram, speech = self.listen(audio, regions)
            return spectrogram, speech, self.label(spectrogram, speech, count), 1
        audio, samples = spooled(audio) if self.method.needs_samples else (audio, None)
        channels = self.filterbank.by_channel(audio)
        own = (
            speech_by_channel(channels, self.detector, bool(audio.apart)) if len(channels[0].power) else None
        )
        live = [index for index, speech in enumerate(own or []) if speech.any()]
        if own and len(live) > 1:
            own = (
                own if regions is None else within_regions(own, channels[0].clock.mask(regions, len(own[0])))
            )
            if parties := label_parties(self.method, channels, own, count, bool(audio.apart), audio.name):
                return *parties, len(channels)
        # Powers add up whatever the channels' phases. A channel without speech would add only noise.
        heard = [channels[index] for index in live] if len(live) == 1 else channels
        for channel in heard[1:]:
            np.add(heard[0].power, channel.power, out=heard[0].power)
        spectrogram = replace(heard[0], samples=samples)
        speech = self._speech(spectrogram, regions)
        return spectrogram, speech, self.label(spectrogram, speech, count), 1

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
        warnings = (*audio.warnings, *["some turns start after the recording ends"] * late)
        return Diarization(uri, spectrogram.duration, judged, confidence, warnings)

    def listen(self, audio: Audio, regions: Iterable[Region] | None) -> tuple[Spectrogram, Bools]:
        audio, samples = spooled(audio) if self.method.needs_samples else (audio, None)
        spectrogram = replace(self.filterbank(audio), samples=samples)
        return spectrogram, self._speech(spectrogram, regions)

    def _speech(self, spectrogram: Spectrogram, regions: Iterable[Region] | None) -> Bools:
        return (
            self.detector(spectrogram)
            if regions is None
            else spectrogram.clock.mask(regions, len(spectrogram.power))
        )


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

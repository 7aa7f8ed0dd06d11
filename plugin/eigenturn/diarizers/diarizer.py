"""The path from audio to turns that every preset and every way in shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.audio import Audio, spooled
from eigenturn.diarizers.frames import LabelledFrames, with_confidences
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.diarizers.parties import label_parties
from eigenturn.features import Filterbank, Spectrogram, analysed
from eigenturn.numeric.arrays import Bools, gapless, spread
from eigenturn.result import Confidence, Diarization
from eigenturn.runtime import one_thread
from eigenturn.speech.channels import speech_by_channel, within_regions
from eigenturn.supervectors.speakers import SpeakerEmbedder
from eigenturn.turns import Region, SpeakerCount, Turn

Detector = Callable[[Spectrogram], Bools]
Regions = Sequence[Region] | None

MIN_SPEECH = 0.5  # seconds; less than this is one speaker's


@dataclass(frozen=True)
class Diarizer:
    """What a preset builds. Where `regions` of speech are given, they replace the detector, the VAD.

    `speaker_embedder` gives the speakers' embeddings for a method that does not.
    """

    filterbank: Filterbank
    detector: Detector
    method: Method
    speaker_embedder: SpeakerEmbedder | None = None

    def __call__(self, audio: Audio, uri: str, count: SpeakerCount, regions: Regions = None) -> Diarization:
        self.method.check(count)
        by_channel = audio.channels == 2 if audio.apart is None else audio.apart and audio.channels > 1
        embedder = self.speaker_embedder
        audio, analyser = analysed(audio, embedder.filterbank) if embedder else (audio, None)
        with one_thread():
            if by_channel:
                frames = self._by_channel(audio, count, regions)
            else:
                frames = self.label(*self.features_and_vad(audio, regions), count)
            result = frames.result(uri)
            if embedder and analyser:
                result = replace(result, speaker_embeddings=embedder(analyser.finish(), result.turns))
        warnings = [*audio.warnings, *result.warnings]
        if count.least > max(len(result.speakers), 1):
            warnings.append(f"too little speech for {count.least} speakers; found {len(result.speakers)}")
        if regions is not None and not len(frames.activity.frames):
            warnings.append("the given speech regions cover none of the recording")
        return replace(result, warnings=tuple(warnings))

    def confidence(self, audio: Audio, regions: Regions = None) -> Confidence:
        """What can be said without diarizing."""
        with one_thread():
            spectrogram, speech = self.features_and_vad(audio, regions)
            if not _enough(spectrogram, speech):
                return Confidence()
            return self.method.scatter(spectrogram, speech).confidence()

    def judge(self, audio: Audio, uri: str, turns: Sequence[Turn], regions: Regions = None) -> Diarization:
        """Another system's turns, with our confidence. Only speech that has one speaker is judged."""
        with one_thread():
            spectrogram, speech = self.features_and_vad(audio, regions)
            labels = spectrogram.clock.labels(turns, len(speech))
            speech = speech & (labels != NOBODY)
            labelling = Labelling(labels[speech])
            if _enough(spectrogram, speech):
                labelling = self.method.judge(spectrogram, speech, gapless(labels[speech]))
            confidence = labelling.confidence()
        errors = np.full(len(speech), np.nan)
        if labelling.error_probability is not None:
            errors = spread(labelling.error_probability, speech, np.nan)
        judged = with_confidences(sorted(turns), errors, spectrogram.clock)
        warnings = list(audio.warnings)
        if judged and judged[-1].start > spectrogram.duration:
            warnings.append("some turns start after the recording ends")
        return Diarization(uri, spectrogram.duration, judged, confidence, tuple(warnings))

    def features_and_vad(self, audio: Audio, regions: Regions) -> tuple[Spectrogram, Bools]:
        """The channels' mix, and its speech."""
        audio, samples = spooled(audio) if self.method.needs_samples else (audio, None)
        spectrogram = replace(self.filterbank(audio), samples=samples)
        return spectrogram, self._speech(spectrogram, regions)

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> LabelledFrames:
        if _enough(spectrogram, speech):
            labelling = self.method.label(spectrogram, speech, count)
        else:
            labelling = self.method.one_speaker(spectrogram, speech)
        return LabelledFrames.of(spectrogram, speech, labelling)

    def _by_channel(self, audio: Audio, count: SpeakerCount, regions: Regions) -> LabelledFrames:
        audio, samples = spooled(audio) if self.method.needs_samples else (audio, None)
        channels, certain = self.filterbank.by_channel(audio), bool(audio.apart)
        own = speech_by_channel(channels, self.detector, certain)
        live = [channel for channel, speech in zip(channels, own, strict=False) if speech.any()]
        if len(live) > 1:
            if regions is not None:
                own = within_regions(own, self._speech(channels[0], regions))
            if frames := label_parties(self.method, channels, own, count, certain, audio.name):
                return frames
        # Powers add up whatever the channels' phases. A channel without speech would add only noise.
        mix, *others = live or channels
        for channel in others:
            np.add(mix.power, channel.power, out=mix.power)
        return self.label(replace(mix, samples=samples), self._speech(mix, regions), count)

    def _speech(self, spectrogram: Spectrogram, regions: Regions) -> Bools:
        if regions is None:
            return self.detector(spectrogram)
        return spectrogram.clock.mask(regions, len(spectrogram.power))


def _enough(spectrogram: Spectrogram, speech: Bools) -> bool:
    return bool(speech.sum() >= spectrogram.clock.frames(MIN_SPEECH))

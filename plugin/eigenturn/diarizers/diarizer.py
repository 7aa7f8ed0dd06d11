"""The path from audio to turns that every preset and every way in shares."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from eigenturn.audio import Audio
from eigenturn.confidence.doubts import Options, doubts
from eigenturn.diarizers.channels import ChannelSet, read_channels
from eigenturn.diarizers.frames import LabelledFrames
from eigenturn.diarizers.hints import NO_HINTS, Hints
from eigenturn.diarizers.judging import judged
from eigenturn.diarizers.method import Method, enough_speech
from eigenturn.diarizers.overlap import OverlapHandling
from eigenturn.diarizers.parties import Parties
from eigenturn.errors import EigenturnError
from eigenturn.features import Filterbank, Spectrogram
from eigenturn.numeric.arrays import Bools
from eigenturn.result import Confidence, Diarization
from eigenturn.runtime import one_thread
from eigenturn.speech.bleed import accounts_for_speech, own_speech, within_regions
from eigenturn.supervectors.speakers import SpeakerEmbedder
from eigenturn.turns import Region, SpeakerCount, Turn

Detector = Callable[[Spectrogram], Bools]
Regions = Sequence[Region] | None


@dataclass(frozen=True)
class Diarizer:
    """What a preset builds. Where `regions` of speech are given, they replace the detector, the VAD.

    Two fields lend trained stages to a preset that has none: `guide` decides how channels are used, and
    `speaker_embedder` gives the speakers' embeddings. That and a trained VAD read the guide's filterbank.
    """

    filterbank: Filterbank
    detector: Detector
    method: Method
    guide: "Diarizer | None" = None
    speaker_embedder: SpeakerEmbedder | None = None
    overlap: OverlapHandling = field(default_factory=OverlapHandling)
    model_identity: str | None = None  # of what makes the speakers' embeddings

    def __call__(
        self, audio: Audio, uri: str, count: SpeakerCount, regions: Regions = None, hints: Hints = NO_HINTS
    ) -> Diarization:
        self.method.check(count)
        if hints:
            self.check_hints()
            hints.check(count, audio.name)
        with one_thread():
            channels, guides = self._read(audio)
            frames = self._label_apart(channels, guides, count, regions, hints)
            if frames is None:
                mix, speech = self._mix_and_speech(channels, regions)
                speech = hints.with_missed(mix, speech) if regions is None else speech
                frames = self.label(hints.mark([mix], speech[None])[0], speech, count)
            result = frames.result(uri, channels.use(), hints.names, audio.speakers)
            missed = channels.expected_missed(result.channels.mode == "separate") if regions is None else None
            if self.speaker_embedder:
                embeddings = self.speaker_embedder(guides.mix, result.turns)
                result = replace(result, speaker_embeddings=embeddings)
        warnings = [*audio.warnings, *result.warnings, *hints.warnings(result)]
        if count.least > max(len(result.speakers), 1):
            warnings.append(f"too little speech for {count.least} speakers; found {len(result.speakers)}")
        if regions is not None and not len(frames.activity.frames):
            warnings.append("the given speech regions cover none of the recording")
        confidence = replace(result.confidence, expected_missed=missed)
        untried = Options(
            count.least != count.most, not self.method.needs_samples, result.channels.mode == "mixed"
        )
        confidence = replace(confidence, doubts=doubts(confidence, frames.labelling.causes, untried))
        return replace(
            result, confidence=confidence, warnings=tuple(warnings), model_identity=self.model_identity
        )

    def check_hints(self) -> None:
        if not self.method.obeys_hints:
            raise EigenturnError("this preset cannot obey hints; use the default preset, or hybrid")

    def confidence(self, audio: Audio, regions: Regions = None) -> Confidence:
        """What can be said without diarizing."""
        with one_thread():
            spectrogram, speech = self.features_and_vad(audio, regions)
            if not enough_speech(spectrogram, speech):
                return Confidence()
            return self.method.scatter(
                spectrogram, self.overlap.detect(spectrogram, speech).alone
            ).confidence()

    def judge(self, audio: Audio, uri: str, turns: Sequence[Turn], regions: Regions = None) -> Diarization:
        """Another system's turns, with our confidence. Only speech that has one speaker is judged."""
        with one_thread():
            channels, guides = self._read(audio)
            parties = (self.guide or self)._parties(guides, None, hints=NO_HINTS, checked=not audio.apart)
            use = channels.use()
            if parties and (homes := parties.channels_of(turns)):
                use = replace(use, mode="separate", speakers=homes)
            spectrogram, speech = self._mix_and_speech(channels, regions)
            result = judged(self.method, self.overlap, spectrogram, speech, uri, turns)
            if self.speaker_embedder:
                result = replace(result, speaker_embeddings=self.speaker_embedder(guides.mix, turns))
        warnings = (*audio.warnings, *result.warnings)
        return replace(result, warnings=warnings, channels=use, model_identity=self.model_identity)

    def features_and_vad(self, audio: Audio, regions: Regions) -> tuple[Spectrogram, Bools]:
        """The mix of the channels that hold the speech, and which frames that is."""
        return self._mix_and_speech(self._read(audio)[0], regions)

    @contextmanager
    def speech_channels(self, opener: Callable[[], AbstractContextManager[Audio]]) -> Iterator[Audio]:
        """A recording less the channels that would harm its mix. If it has several, it is read twice."""
        with opener() as audio:
            if audio.channels < 2 or audio.apart is False:
                yield audio
                return
            with one_thread():
                used = self._read(audio)[0].use().used
        with opener() as audio:
            yield audio.only(used)

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> LabelledFrames:
        overlap = self.overlap.detect(spectrogram, speech)
        if enough_speech(spectrogram, overlap.alone):
            labelling = self.method.label(spectrogram, overlap.alone, count)
        else:
            labelling = self.method.one_speaker(spectrogram, overlap.alone)
        return LabelledFrames.of(spectrogram, overlap, labelling, self.overlap)

    def _read(self, audio: Audio) -> tuple[ChannelSet, ChannelSet]:
        """The channels as this diarizer analyses them, and as its guide does."""
        guide = self.guide or self
        spectrograms = read_channels(audio, {self.filterbank, guide.filterbank}, self.method.needs_samples)
        guides = ChannelSet.selected(audio, spectrograms[guide.filterbank], guide.detector)
        if self.guide is None:
            return guides, guides
        return guides.analysed_as(spectrograms[self.filterbank], self.detector), guides

    def _mix_and_speech(self, channels: ChannelSet, regions: Regions) -> tuple[Spectrogram, Bools]:
        mix = channels.mix
        return mix, channels.speech() if regions is None else mix.clock.mask(regions, len(mix.power))

    def _label_apart(
        self, channels: ChannelSet, guides: ChannelSet, count: SpeakerCount, regions: Regions, hints: Hints
    ) -> LabelledFrames | None:
        """None unless the channels hold different voices, or the user says that they do."""
        told = bool(channels.audio.apart)
        found = (self.guide or self)._parties(guides, regions, hints, checked=not told)
        if found is None or (not told and found.share_voices(count)):
            return None
        parties = self._parties(channels, regions, hints, checked=False) if self.guide else found
        if parties is None:
            return None
        if count.most is None or parties.fewest_speakers <= count.most:
            return parties.label(count, found.are_crowded(), self.overlap)
        if told:
            raise EigenturnError(
                f"{channels.audio.name}: its channels hold {parties.fewest_speakers} speakers or more; "
                "raise the count, or mix them"
            )
        return None

    def _parties(self, channels: ChannelSet, regions: Regions, hints: Hints, checked: bool) -> Parties | None:
        signals = channels.distinct()
        if len(signals) < 2:
            return None
        own = own_speech(signals)
        if own.any(1).sum() < 2 or (checked and not accounts_for_speech(own, signals, channels.kept())):
            return None
        if regions is not None:
            own = within_regions(own, signals[0].clock.mask(regions, own.shape[1]))
        if hints:
            marked = hints.mark([signal.spectrogram for signal in signals], own)
            signals = [replace(signal, spectrogram=x) for signal, x in zip(signals, marked, strict=True)]
        speaking = np.flatnonzero(own.any(1))
        return Parties(self.method, [signals[i] for i in speaking], own[speaking]) if len(speaking) else None

"""A recording's channels as spectrograms, and the mix of those that hold its speech."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from eigenturn.audio import Audio, Spool
from eigenturn.audio.samples import mono
from eigenturn.confidence.missed_speech import Detection, expected_missed
from eigenturn.errors import EigenturnError
from eigenturn.features import Analyser, Filterbank, Spectrogram
from eigenturn.numeric.arrays import Bools
from eigenturn.result import ChannelUse
from eigenturn.speech.channels import Signal, are_one_signal, mix, mute_idle
from eigenturn.speech.microphones import levelled
from eigenturn.speech.selection import Selection, are_copies, in_use, select, with_speech
from eigenturn.speech.trained import TrainedDetector

MOST_CHANNELS = 16  # each takes 52 MB an hour, so more are mixed as they are read


def read_channels(
    audio: Audio, filterbanks: Collection[Filterbank], keep_samples: bool
) -> dict[Filterbank, list[Spectrogram]]:
    """Under each filterbank, a spectrogram for each channel; or only one, where they are mixed anyway."""
    mixed = audio.apart is False or (audio.apart is None and audio.channels > MOST_CHANNELS)
    count = 1 if mixed else audio.channels
    analysers = {bank: [Analyser(bank, audio.rate) for _ in range(count)] for bank in filterbanks}
    spools = [(Spool(audio.rate),) if keep_samples else () for _ in range(count)]
    for block in audio.native_blocks:
        for index, samples in enumerate([mono(block)] if mixed else block):
            for spool in spools[index]:
                spool.append(samples)
            for line in analysers.values():
                line[index].feed(samples)
    return {
        bank: [replace(analyser.finish(), samples=own) for analyser, own in zip(line, spools, strict=True)]
        for bank, line in analysers.items()
    }


@dataclass
class ChannelSet:
    """The VAD runs on a channel when it is first needed. `mix` overwrites the channels, so it comes last.

    `for_vad` has the same channels under another filterbank, if the VAD needs that one.
    """

    audio: Audio
    spectrograms: Sequence[Spectrogram]
    detector: Callable[[Spectrogram], Bools]
    selection: Selection
    for_vad: "ChannelSet | None" = None
    _signals: dict[int, Signal] = field(default_factory=dict)
    _detections: dict[int | None, Detection] = field(default_factory=dict)  # by channel; None is the mix

    @classmethod
    def selected(
        cls, audio: Audio, spectrograms: Sequence[Spectrogram], detector: Callable[[Spectrogram], Bools]
    ) -> Self:
        numbers = list(range(len(spectrograms)))
        channels = cls(audio, spectrograms, detector, Selection(numbers))
        if len(numbers) > 1 and len(spectrograms[0].power):
            if audio.speakers:
                channels._select_named()
            elif audio.apart:
                channels.selection = with_speech(channels.kept())
            elif not are_one_signal(spectrograms):
                channels.selection = select(channels.kept(), audio.layout)
        return channels

    def analysed_as(
        self, spectrograms: Sequence[Spectrogram], detector: Callable[[Spectrogram], Bools]
    ) -> Self:
        """The same selection. A trained VAD goes on reading these channels, which have the model's bands."""
        is_shared = spectrograms is self.spectrograms
        for_vad = self if is_shared or isinstance(detector, TrainedDetector) else None
        return type(self)(self.audio, spectrograms, detector, self.selection, for_vad)

    def kept(self) -> list[Signal]:
        return [self._signal(number) for number in self.selection.kept]

    def distinct(self) -> list[Signal]:
        if len(self.selection.distinct) < 2:
            return []
        signals = [self._signal(number) for number in self.selection.distinct]
        return [signal for signal in signals if signal.has_speech]

    @cached_property
    def mix(self) -> Spectrogram:
        if self.for_vad and self.for_vad.spectrograms is self.spectrograms:
            return self.for_vad.mix  # they can be mixed only once
        if len(self.selection.kept) > 1 and self.selection.distinct:
            mute_idle(self.kept())
        return mix([self.spectrograms[number] for number in self.selection.kept])

    def speech(self) -> Bools:
        """Of the mix."""
        if len(self.selection.kept) == 1:
            return self.kept()[0].speech
        return self._detect((self.for_vad or self).mix, None)

    def expected_missed(self, apart: bool) -> float | None:
        """Once the speech is found. A channel in which none was found may hold some too."""
        if not isinstance(self.detector, TrainedDetector) or self.detector.model.misses is None:
            return None
        used = set(self.selection.kept) if apart or len(self.selection.kept) == 1 else {None}
        silent = {number for number, signal in self._signals.items() if not signal.has_speech}
        detections = [own for number, own in self._detections.items() if number in used | silent]
        return expected_missed(self.detector.model.misses, detections)

    def use(self) -> ChannelUse:
        """As it is if the channels are mixed."""
        numbers = self.selection.kept if len(self.spectrograms) > 1 else range(self.audio.channels)
        used = tuple(self.audio.first_channel + number for number in numbers)
        reasons = {number: str(reason) for number, reason in self.selection.left_out.items()}
        return ChannelUse("mixed" if len(used) > 1 else "single", used, reasons)

    def _select_named(self) -> None:
        if are_copies(self.kept()):
            names = " and ".join(self.audio.speakers.values())
            raise EigenturnError(
                f"{self.audio.name}: {names} hold the same sound, so neither tells who speaks"
            )
        live = [signal for signal in self.kept() if signal.has_speech]
        for signal in live if len(live) > 1 else []:
            self._signals[signal.number] = levelled(signal, [other for other in live if other is not signal])
        self.selection = in_use(self.kept())

    def _signal(self, number: int) -> Signal:
        if number not in self._signals:
            speech = self._detect((self.for_vad or self).spectrograms[number], number)
            self._signals[number] = Signal(number, self.spectrograms[number], speech)
        return self._signals[number]

    def _detect(self, spectrogram: Spectrogram, number: int | None) -> Bools:
        if isinstance(self.detector, TrainedDetector):
            self._detections[number] = Detection.by(self.detector, spectrogram)
            speech = self._detections[number].speech
        else:
            speech = self.detector(spectrogram)
        own = self.spectrograms[0]
        if spectrogram.filterbank == own.filterbank:
            return speech
        return own.clock.from_clock(speech, spectrogram.clock, len(own.power))

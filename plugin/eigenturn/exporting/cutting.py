"""What an export makes of each recording: its segments, and the audio files that they need."""

import os
import re
import wave
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryFile

from eigenturn.audio import Audio
from eigenturn.audio.wav import write_wav
from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Diarize, Facts, Outcome, Task
from eigenturn.batch.layout import output_name
from eigenturn.errors import blaming
from eigenturn.exporting.segments import (
    Segment,
    is_plain,
    listing,
    milliseconds,
    segment_id,
    speaker_id,
    token,
)
from eigenturn.exporting.selection import Selection, speech_of
from eigenturn.exporting.sound import Sound
from eigenturn.numeric.arrays import Floats
from eigenturn.result import Diarization
from eigenturn.turns import Seconds, Turn, is_numbered

LISTINGS, AUDIO, CLIPS, TRACKS = Path("segments"), Path("audio"), Path("clips"), Path("tracks")
ENDING = ".jsonl"
# Hugging Face takes a folder with one of these in its name for a split, and then drops the other folders.
SPLIT_WORDS = re.compile(r"(?<![a-z])(?:train|test|dev|eval|val)(?:ing|id|idation|uation)?(?![a-z])")


@dataclass(frozen=True)
class Cutting:
    """With `shared_names`, a name is one person in all recordings. Audio is left in `drafts` at first."""

    selection: Selection
    clips: bool
    tracks: bool
    shared_names: bool
    drafts: Path = field(repr=False)

    def outputs(self, recording: Recording) -> dict[str, Path]:
        return {ENDING: LISTINGS / output_name(recording, ENDING)}

    def companion(self, recording: Recording) -> Path:
        """The segments may name the recording's own file."""
        return Path(os.path.abspath(recording.path))

    def __call__(self, task: Task, audio: Audio, diarize: Diarize) -> Outcome:
        with blaming(self.drafts.parent), TemporaryFile(dir=self.drafts) as file:
            sound = Sound(audio, file)
            # A linked result was stored, without the samples and the evidence of purity that cutting needs.
            alone = diarize(sound.audio, replace(task, finished=None))
            result = replace(task.finished, with_purities=alone.with_purities) if task.finished else alone
            known = {*result.recognised, *set(result.speakers).difference(alone.speakers)}
            if self.shared_names:
                known.update(filterfalse(is_numbered, result.speakers))
            cutter = _Cutter(self, task, result, sound)
            turns = self.selection(result, cutter.quietest)
            segments = [cutter.segment(turn, turn.speaker in known) for turn in turns]
            for speaker in result.speakers if self.tracks else []:
                cutter.write_track(speaker)
        if result.turns and not segments:
            result = replace(result, warnings=(*result.warnings, "no segment is pure, sure and long enough"))
        return Outcome(Facts.of(result), {ENDING: listing(segments)}, attachments=cutter.written)


class _Cutter:
    def __init__(self, cutting: Cutting, task: Task, result: Diarization, sound: Sound) -> None:
        self._cutting, self._result, self._sound = cutting, result, sound
        self._name = token(result.uri)
        self._source = task.companion if task.companion and _is_usable(task.companion, sound) else None
        self.written: dict[Path, Path] = {}

    def quietest(self, speaker: str, start: Seconds, end: Seconds) -> Seconds:
        return self._sound.quietest(self._channels(speaker), start, end)

    def segment(self, turn: Turn, is_known: bool) -> Segment:
        """A speaker who `is_known` has the same ID in every recording."""
        sound, uri, channels = self._sound, self._result.uri, self._channels(turn.speaker)
        id = segment_id(turn.speaker, uri, is_known, turn.start)
        first, stop = sound.sample(turn.start), sound.sample(turn.end)
        if self._cutting.clips:
            folder = SPLIT_WORDS.sub(lambda word: word[0].capitalize(), self._name)
            audio, audio_id = CLIPS / folder / f"{milliseconds(turn.start)}.wav", id
            self._write(audio, sound.blocks(channels, first, stop))
            first, stop, length = 0, stop - first, stop - first
        else:
            is_apart = self._result.channels.mode == "separate" and len(channels) == 1
            audio_id = f"{self._name}+{channels[0]}" if is_apart else self._name
            audio, length = self._source or AUDIO / f"{audio_id}.wav", sound.n_samples
            if not self._source and audio not in self.written:
                self._write(audio, sound.blocks(channels, 0, length))
        return Segment(
            id=id,
            speaker=speaker_id(turn.speaker, uri, is_known),
            recording=uri,
            start=turn.start,
            end=round(turn.end, 3),
            purity=turn.purity,
            confidence=turn.confidence,
            channel=channels[0] if len(channels) == 1 else None,
            audio=audio,
            audio_id=audio_id,
            audio_samples=length,
            sample_rate=sound.rate,
            first_sample=first,
            stop_sample=stop,
        )

    def write_track(self, speaker: str) -> None:
        turns = speech_of(speaker, self._result.turns)
        name = TRACKS / self._name / f"{token(speaker)}.wav"
        while name in self.written:  # `Ada King` beside `Ada_King`
            name = name.with_stem(f"{name.stem}~")
        self._write(name, self._sound.track(self._channels(speaker), turns))

    def _channels(self, speaker: str) -> tuple[int, ...]:
        use = self._result.channels
        return (use.speakers[speaker],) if speaker in use.speakers else use.used

    def _write(self, name: Path, blocks: Iterable[Floats]) -> None:
        self.written[name] = self._cutting.drafts / os.urandom(8).hex()
        with self.written[name].open("wb") as file:
            write_wav(file, blocks, self._sound.rate, self._sound.audio.name)


def _is_usable(path: Path, sound: Sound) -> bool:
    """Whether every toolkit reads the same samples from this file as we did. Kaldi asks the most."""
    if not is_plain(path) or path.suffix.lower() != ".wav" or not path.is_file():
        return False
    try:
        with wave.open(str(path)) as file:
            stated = (file.getnchannels(), file.getsampwidth(), file.getframerate(), file.getnframes())
    except (wave.Error, EOFError, RuntimeError):
        return False
    return sound.audio.channels == 1 and stated == (1, 2, sound.rate, sound.n_samples)

"""The Python way in."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from eigenturn.audio import Audio, AudioSource, Channels, Microphones, channel_names_of, open_audio, uri_of
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.hints import Hint, Hints
from eigenturn.errors import EigenturnError
from eigenturn.formats.annotations import Annotations
from eigenturn.formats.ids import recording_id
from eigenturn.neural.embedding import EmbeddingSource
from eigenturn.presets import load_diarizer, model_warnings
from eigenturn.result import Diarization
from eigenturn.turns import MAX_SPEAKERS, Region, SpeakerCount, Turn
from eigenturn.voices import enrol

if TYPE_CHECKING:
    from eigenturn.formats.transcripts.parts import Transcript

Speech: TypeAlias = str | os.PathLike[str] | Iterable[Region | Turn]
Turns: TypeAlias = str | os.PathLike[str] | Iterable[Turn]


def diarize(
    audio: AudioSource,
    *,
    sample_rate: int | None = None,
    num_speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    config: str | os.PathLike[str] = "default",
    model: str | os.PathLike[str] | None = None,
    speech: Speech | None = None,
    detector: str | None = None,
    embedding: EmbeddingSource | None = None,
    budget: float | None = None,
    channels: Channels = "auto",
    channel_names: str | Iterable[str] | None = None,
    microphones: bool = False,
    turns: Turns | None = None,
    hints: str | os.PathLike[str] | Iterable[Hint] | None = None,
    voices: str | os.PathLike[str] | None = None,
    transcript: "Transcript | None" = None,
) -> Diarization:
    """Find who spoke when.

    Args:
        audio: A path, a binary file, or samples shaped (n,), (channels, n) or (n, channels).
        sample_rate: The rate of samples, in Hz. A file states its own.
        num_speakers: The number of speakers, if known.
        min_speakers: A lower bound on that number.
        max_speakers: An upper bound on it.
        config: A preset's name, or a hyperpyyaml file.
        model: A trained model's file or folder, in place of the bundled one.
        speech: Where speech is, in place of the VAD: an RTTM file, a folder of them,
            turns, or (start, end) pairs in seconds.
        detector: A voice activity detector (VAD) in place of the preset's: trained, energy or transient.
        embedding: For the hybrid preset: an ONNX file, a SpeechBrain or pyannote model, or a function
            from 16 kHz samples to a vector. Without one, it downloads CAM++.
        budget: The largest share of the recording that may go through the embedding.
        channels: `auto` diarizes channels apart where they hold different voices; `separate` always does,
            and `mix` never. A number, from 0, picks one channel.
        channel_names: Who is on each channel, as in `["agent", "customer"]`.
        microphones: `audio` is a folder or a list of files, one for each microphone of one recording.
            Speakers are named after their files.
        turns: Who spoke when, in place of diarizing: an RTTM file, a folder of them, or turns.
        hints: A few seconds of some or all speakers, whose names they take: an RTTM or Audacity label
            file, a folder of them, turns, or (start, end, name) triples.
        voices: A folder that holds `Ada.wav` or `Ada/*.wav`. Those people are labelled by name.
        transcript: Given by `label`. Its names act as hints.

    Raises:
        EigenturnError: The audio or an option cannot be used.
    """
    count = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers)
    if turns is not None:
        check_given_turns(count, hints)
    diarizer = load_diarizer(config, model, embedding, budget, detector)
    path: Path | None
    source: Path | Microphones | None
    if microphones:
        audio = Microphones.of(audio)
        path, source = audio.folder, audio.absolute()
    else:
        path = source = Path(audio).absolute() if isinstance(audio, str | os.PathLike) else None
    uri = recording_id(uri_of(audio))
    regions = _regions(speech, uri, path)
    if isinstance(turns, str | os.PathLike):
        turns = Annotations(Path(turns), {uri: path}).turns(uri, MAX_SPEAKERS)
    warnings = list(model_warnings(config, model, detector))
    if isinstance(hints, str | os.PathLike):
        files = Annotations(Path(hints), {uri: path}, labels=True)
        hints = files.hints(uri)
        warnings += files.without_hints()
    known = None if voices is None else enrol(voices, model)
    with open_audio(audio, sample_rate, channels, channel_names_of(channel_names, channels)) as opened:
        if turns is None:
            all_hints = with_names(Hints.of(hints or ()), transcript, opened, diarizer, count)
            result = diarizer(opened, uri, count, regions, all_hints)
        else:
            result = diarizer.judge(opened, uri, list(map(_checked, turns)), regions)
    if known:
        result = known.name(result, count)
        warnings += known.warnings
    return replace(result, warnings=(*warnings, *result.warnings), source=source, sound_start=opened.start)


def with_names(
    hints: Hints, transcript: "Transcript | None", audio: Audio, diarizer: Diarizer, count: SpeakerCount
) -> Hints:
    """A transcript's names were not asked for as hints, so they give way to the preset and the count."""
    if transcript is None or not diarizer.method.obeys_hints:
        return hints
    from eigenturn.formats.transcripts.parts import named_turns  # diarizing starts without the readers

    joint = Hints.of([*hints.turns, *named_turns(transcript, audio.start)])
    return joint if len(joint.names) <= min(count.most or MAX_SPEAKERS, MAX_SPEAKERS) else hints


def check_given_turns(count: SpeakerCount, hints: object) -> None:
    if hints is not None:
        raise EigenturnError("hints guide diarizing, which given turns replace; use one or the other")
    if count != SpeakerCount():
        raise EigenturnError(
            "turns that are given are not diarized again, so they take no number of speakers"
        )


def _checked(turn: Turn) -> Turn:
    if not (isinstance(turn, Turn) and isinstance(turn.speaker, str) and turn.speaker.strip()):
        raise EigenturnError(f"a given turn needs to be a Turn, whose speaker is text; got {turn!r}")
    return turn


def _regions(speech: Speech | None, uri: str, audio: Path | None) -> list[Region] | None:
    if isinstance(speech, str | os.PathLike):
        speech = Annotations(Path(speech), {uri: audio}).turns(uri)
    if speech is None:
        return None
    return [(part.start, part.end) if isinstance(part, Turn) else part for part in speech]

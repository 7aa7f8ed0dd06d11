"""Enrolling known voices from a folder, and linking results by their speakers' voices."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenturn.audio import open_audio
from eigenturn.audio.media import files_below, passed_over
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import file_version
from eigenturn.formats.labels import one_line
from eigenturn.identity.known import KnownVoices
from eigenturn.identity.matcher import LEAST_SPEECH, Matcher
from eigenturn.identity.speakers import Speakers
from eigenturn.model import BUNDLED, Model, model_file
from eigenturn.numeric.arrays import Floats
from eigenturn.presets import load_diarizer
from eigenturn.result import Diarization
from eigenturn.stages import with_setting
from eigenturn.supervectors.embedder import pool
from eigenturn.turns import Seconds, SpeakerCount

PathLike = str | os.PathLike[str]
LEAST_SHARE = 0.75  # of a file's speech that must be one person's; the rest, such as questions, is left out
LEAST_ALONE: Seconds = 5.0  # of a file's speech, for a voiceprint of its own
MOST_ALONE = 8  # files of one person


class Take(NamedTuple):
    embedding: Floats
    seconds: Seconds


def enrol(folder: PathLike, model: PathLike | None = None) -> KnownVoices:
    """From `Ada.wav` or `Ada/*.wav`. The last folder is kept in memory until it or the model changes."""
    folder = Path(folder)
    if not (files := files_below(folder)):
        raise EigenturnError(f"{folder}: not a folder of voices; it should hold Ada.wav, or Ada/*.wav")
    weights = _weights(model)
    changed = (folder.absolute(), *map(file_version, [weights, *files]))
    return _enrol(folder, tuple(files), weights, changed)


def link(results: Iterable[Diarization], model: PathLike | None = None) -> list[Diarization]:
    """The results, with one label for each person in all of them. Names stay.

    Args:
        results: One for each recording.
        model: The trained model that made them, if it is not the bundled one.

    Raises:
        EigenturnError: A result is of another model.
    """
    from eigenturn.identity.people import appearances_in, people_of  # diarizing starts without it

    results, (matcher, identity) = list(results), load_matcher(model)
    found = [appearances_in(result, str(index), identity) for index, result in enumerate(results)]
    people = iter(people_of(matcher, [own for appearances in found for own in appearances]))
    return [
        result.renamed({own.speaker: own.label(next(people)) for own in appearances})
        for result, appearances in zip(results, found, strict=True)
    ]


def load_matcher(model: PathLike | None) -> tuple[Matcher, str]:
    """And the model's identity."""
    loaded = Model.load(_weights(model))
    if loaded.matcher is None:
        raise EigenturnError(
            f"{model}: the model cannot compare voices across recordings, since it is from an earlier "
            "release or from too few voices; train or adapt it again, or use the bundled one"
        )
    return loaded.matcher, loaded.identity


def _weights(model: PathLike | None) -> Path:
    return model_file(BUNDLED if model is None else model).absolute()


@lru_cache(maxsize=1)
def _enrol(folder: Path, files: tuple[Path, ...], weights: Path, _changed: object) -> KnownVoices:
    matcher, identity = load_matcher(weights)
    diarizer = with_setting(load_diarizer(model=weights), "method.calibration", None)  # nobody would read it
    takes = defaultdict(list)
    warnings = [note] if (note := passed_over(folder)) else []
    for file in files:
        try:
            take = _main_voice(file, diarizer, matcher, identity)
            takes[_name(file, folder)].append(take)
        except EigenturnError as error:
            warnings.append(f"{error}; it is not enrolled")
    voices = {}
    for name in sorted(takes):
        seconds = sum(take.seconds for take in takes[name])
        if seconds < LEAST_SPEECH:
            warnings.append(
                f"{folder}: {name} has {seconds:.1f} s of speech, under {LEAST_SPEECH:g}, and is not enrolled"
            )
        else:
            voices[name] = _voiceprints(takes[name], matcher)
    if not voices:
        raise EigenturnError(f"{warnings[-1]}, and nor is anyone else")
    return KnownVoices(tuple(voices), tuple(voices.values()), matcher, identity, tuple(warnings))


def _name(file: Path, folder: Path) -> str:
    """macOS stores accents apart from their letters, and a file's name need not be valid UTF-8."""
    name = file.stem if file.parent == folder else file.relative_to(folder).parts[0]
    if not (name := one_line(os.fsencode(name).decode(errors="replace"))):
        raise EigenturnError(f"{file}: a name cannot be blank")
    return unicodedata.normalize("NFC", name)


def _main_voice(file: Path, diarizer: Diarizer, matcher: Matcher, identity: str) -> Take:
    with open_audio(file) as audio:
        result = diarizer(audio, file.stem, SpeakerCount())
    if not result.turns:
        raise EigenturnError(f"{file}: holds no speech")
    speakers = Speakers.of(result, identity, least=0)
    own = speakers.are_one_person(matcher, result)[0]
    if speakers.seconds[own].sum() < LEAST_SHARE * speakers.seconds.sum():
        raise EigenturnError(
            f"{file}: seems to hold several people, or clips that sound unlike, which need a file each"
        )
    return _pooled(map(Take, speakers.embeddings[own], speakers.seconds[own]))


def _voiceprints(takes: Sequence[Take], matcher: Matcher) -> Floats:
    """Of all of a person's files together, and of the longest alone: each may be of another room or line."""
    longest = sorted(takes, key=lambda take: -take.seconds)[:MOST_ALONE] if len(takes) > 1 else []
    kept = [_pooled(takes), *(take for take in longest if take.seconds >= LEAST_ALONE)]
    return matcher.voiceprints(*map(np.array, zip(*kept, strict=True)))


def _pooled(takes: Iterable[Take]) -> Take:
    embeddings, seconds = map(np.array, zip(*takes, strict=True))
    return Take(pool(embeddings, seconds), seconds.sum())

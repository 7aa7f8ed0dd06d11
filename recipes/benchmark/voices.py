#!/usr/bin/env python3
"""Known voices and linking: accuracy, the time that --voices adds, and linking at scale.

python recipes/benchmark/voices.py naming CORPUS/dev/calls --distractors RESULTS/save
python recipes/benchmark/voices.py days RESULTS/save --noise CORPUS/noise
python recipes/benchmark/voices.py linking CORPUS/dev/calls CORPUS/dev/meetings CORPUS/dev/interviews
python recipes/benchmark/voices.py strangers RESULTS/save
python recipes/benchmark/voices.py time CORPUS/dev/calls
python recipes/benchmark/voices.py scale --recordings 100000

A speaker whom eigenturn finds is taken to be the person of the reference whom they overlap most.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from timing import run_command

import eigenturn
from eigenturn import Diarization, Turn
from eigenturn.audio import read_samples
from eigenturn.audio.wav import encode_wav
from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import hold_out, load_voices
from eigenturn.data.datasets import referenced_items
from eigenturn.data.simulation import Timing, simulate
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import RATE, Voice
from eigenturn.formats.files import write_atomically
from eigenturn.identity.known import KnownVoices
from eigenturn.identity.people import Appearance, people_of
from eigenturn.numeric.arrays import Floats, unit_length
from eigenturn.result import talk_time
from eigenturn.turns import SpeakerCount
from eigenturn.voices import enrol, load_matcher

ENROLMENT = 20  # seconds
DISTRACTORS, HELD_OUT_LONG_VOICES = 500, 34
DRAWS = 6  # of who is enrolled; each second one has the half that the one before left out
DAYS = {
    "Another day, as recorded": Scene(),
    "And another microphone": Scene(eq_spread=1),
    "And a telephone line": Scene(eq_spread=0.5, telephone=True, noise_snr=25),
    "And a room": Scene(eq_spread=0.5, room=True, noise_snr=20),
}
STRAY = (-1.25, 0.35)  # log-normal, so that one person's ratios are spread as in the development calls
NAMING = "| {} | People enrolled | Appearances | Named | Speakers | With a wrong name |"


@dataclass(frozen=True)
class Recording:
    reference: Sequence[Turn]
    result: Diarization

    def truth(self, result: Diarization) -> dict[str, str | None]:
        """The person behind each of a result's labels."""
        shared = Counter[tuple[str, str]]()
        for ours in result.turns:
            for true in self.reference:
                milliseconds = round(1000 * (min(ours.end, true.end) - max(ours.start, true.start)))
                shared[ours.speaker, true.speaker] += max(milliseconds, 0)
        return dict.fromkeys(result.speakers) | dict(pair for pair, _ in reversed((+shared).most_common()))


def recordings_of(folder: Path) -> dict[Path, Recording]:

    return {
        item.path: Recording(item.reference or (), eigenturn.diarize(item.path))
        for item in referenced_items(folder)
    }


def write_voice(folder: Path, name: str, samples: Floats) -> None:
    excerpt = samples[: ENROLMENT * RATE].astype(np.float32)
    write_atomically(folder / f"{name}.wav", encode_wav(0.7 * excerpt / np.abs(excerpt).max(), RATE))


def enrol_from_first(recordings: dict[Path, Recording], folder: Path) -> dict[str, Path]:
    """Each person, from the first recording in which they say enough. Their turns are cut out as they are."""
    sources: dict[str, Path] = {}
    for file, recording in recordings.items():
        for name, seconds in talk_time(recording.reference).items():
            if name not in sources and seconds >= ENROLMENT:
                sources[name], samples = file, read_samples(file, RATE)
                own = [turn for turn in recording.reference if turn.speaker == name]
                parts = [samples[round(turn.start * RATE) : round(turn.end * RATE)] for turn in own]
                write_voice(folder, name, np.concatenate(parts))
    return sources


def halves(names: Iterable[str]) -> Iterator[set[str]]:
    for seed in range(DRAWS // 2):
        order = np.random.default_rng(seed).permutation(sorted(names)).tolist()
        yield from (set(order[::2]), set(order[1::2]))


def only(known: KnownVoices, names: set[str]) -> KnownVoices:
    kept = {name: own for name, own in zip(known.names, known.voiceprints, strict=True) if name in names}
    return replace(known, names=tuple(kept), voiceprints=tuple(kept.values()))


def naming_row(
    title: str, known: KnownVoices, people: set[str], recordings: Sequence[tuple[Recording, set[str]]]
) -> None:
    """Each recording comes with the people who were enrolled from it, who do not count there."""
    counts, others = Counter[str](), set(known.names) - people
    for half in halves(people):
        voices = only(known, half | others)
        for recording, enrolled_here in recordings:
            named = voices.name(recording.result, SpeakerCount())
            truth = recording.truth(named)
            right = {name for name in named.recognised if truth[name] == name}
            present = ({turn.speaker for turn in recording.reference} & half) - enrolled_here
            counts.update(appearances=len(present), named=len(present & right))
            counts.update(speakers=len(named.speakers), wrong=len(named.recognised) - len(right))
    print(
        f"| {title} | {len(people) // 2 + len(others)} | {counts['appearances']} "
        f"| {counts['named'] / counts['appearances']:.1%} | {counts['speakers']} "
        f"| {counts['wrong'] / counts['speakers']:.1%} |",
        flush=True,
    )


def enrolled(folder: Path) -> KnownVoices:
    known = enrol(folder)
    print(f"{len(known.names)} enrolled, and {len(known.warnings)} refused", flush=True)
    return known


def naming(options: argparse.Namespace, scratch: Path) -> None:
    for number, folder in enumerate(options.folders):
        recordings = recordings_of(folder)
        sources = enrol_from_first(recordings, voices := scratch / str(number))
        if options.distractors:
            trained_on = hold_out(load_voices(options.distractors), HELD_OUT_LONG_VOICES)[0]
            for voice in sorted(trained_on, key=lambda voice: -voice.speech_seconds)[:DISTRACTORS]:
                write_voice(voices, voice.name, voice.speech())
        known, people = enrolled(voices), set(sources)
        trials = [
            (own, {name for name in people if sources[name] == file}) for file, own in recordings.items()
        ]
        print(NAMING.format("Set"))
        naming_row(folder.name, only(known, people), people, trials)
        if options.distractors:
            naming_row(f"{folder.name}, with distractors", known, people, trials)


def days(options: argparse.Namespace, scratch: Path) -> None:
    """Held-out readers are enrolled from their longest sitting, and have calls from each of their others."""
    others, voices = hold_out(load_voices(options.folders[0]), HELD_OUT_LONG_VOICES)
    rng, sittings = np.random.default_rng(100), list[Voice]()
    sounds = Sounds.gather(options.noise, others, rng, variety=10)
    for voice in voices:
        own = [
            replace(voice, phrases=voice.phrases[voice.files == file], files=voice.files[voice.files == file])
            for file in np.unique(voice.files)
        ]
        own.sort(key=lambda sitting: -sitting.speech_seconds)
        if later := [sitting for sitting in own[1:] if sitting.speech_seconds >= ENROLMENT]:
            write_voice(scratch, voice.name, own[0].speech())
            sittings += later
    known = enrolled(scratch)
    print(NAMING.format("Calls"))
    for title, scene in DAYS.items():
        trials = []
        for sitting in sittings:
            partners = [other for other in sittings if other.name != sitting.name]
            talk = simulate(
                [sitting, partners[rng.integers(len(partners))]], 90, Timing(), scene, sounds, rng
            )
            trials.append(
                (Recording(talk.turns, eigenturn.diarize(talk.samples, sample_rate=RATE)), set[str]())
            )
        naming_row(title, known, set(known.names), trials)


def pairwise(found: Sequence[Hashable], true: Sequence[Hashable], recordings: Sequence[int]) -> str:
    """Precision and recall over the pairs of speakers of different recordings."""

    def pairs(labels: Sequence[Hashable]) -> int:
        together = Counter(zip(labels, recordings, strict=True))
        return (sum(n * n for n in Counter(labels).values()) - sum(n * n for n in together.values())) // 2

    right = pairs(list(zip(found, true, strict=True)))
    precision, recall = right / max(pairs(found), 1), right / pairs(true)
    return f"{len(set(true)):,} | {len(set(found)):,} | {precision:.1%} | {recall:.1%}"


def linking(options: argparse.Namespace, _: Path) -> None:
    print("| Set | People | Found | Precision | Recall |")
    for folder in options.folders:
        recordings = list(recordings_of(folder).values())
        linked = eigenturn.link(recording.result for recording in recordings)
        speakers = [
            (label, person or (index, label), index)
            for index, (recording, result) in enumerate(zip(recordings, linked, strict=True))
            for label, person in recording.truth(result).items()
        ]
        print(f"| {folder.name} | {pairwise(*zip(*speakers, strict=True))} |", flush=True)


def strangers(options: argparse.Namespace, _: Path) -> None:
    """Every training voice once, so that any link is false."""
    results = [
        eigenturn.diarize(
            0.05 * voice.samples[: ENROLMENT * RATE].astype(np.float32), sample_rate=RATE, num_speakers=1
        )
        for voice in load_voices(options.folders[0])
    ]
    sizes = Counter(label for result in eigenturn.link(results) for label in result.speakers)
    linked = sum(size for size in sizes.values() if size > 1)
    print(f"Of {sizes.total():,} people, {linked} were linked; at most {max(sizes.values())} together")


def added_time(options: argparse.Namespace, scratch: Path) -> None:
    folder = options.folders[0]
    sources = enrol_from_first(recordings_of(folder), voices := scratch / "voices")
    for name in next(halves(sources)):
        (voices / f"{name}.wav").unlink()
    command = ("diarize", folder, "--jobs", 1)
    times = [[run_command(*command, *more)[2] for more in ((), ("--voices", voices))] for _ in range(5)]
    plain, named = np.median(times, axis=0)
    print(f"{plain:.2f} CPU seconds, and {named:.2f} with --voices: {named / plain - 1:+.1%}")


def synthetic_embeddings(people: Sequence[int], rng: Generator) -> Floats:
    """Gaussian voices, spread as the model's training voices are, and sessions that stray from them."""
    matcher = load_matcher(None)[0]
    variances, axes = np.linalg.eigh(matcher.moments)
    spread = (axes * np.sqrt(variances.clip(0))).T @ np.linalg.inv(matcher.projection)
    centres = rng.standard_normal((max(people) + 1, len(spread)))
    strays = rng.lognormal(*STRAY, (len(people), 1)) * rng.standard_normal((len(people), len(spread)))
    voices = centres[people] + strays
    return (matcher.mean + unit_length(voices @ spread)).astype(np.float32)


def scale(options: argparse.Namespace, _: Path) -> None:
    """A call centre: an agent takes a thousand calls, and a customer makes one or a few."""
    rng, calls = np.random.default_rng(0), options.recordings
    agents = max(calls // 1000, 1)
    people = np.column_stack([rng.integers(agents, size=calls), agents + rng.integers(calls, size=calls)])
    true, recordings = people.ravel().tolist(), np.repeat(np.arange(calls), 2).tolist()
    appearances = [
        Appearance(str(recording), "SPEAKER_00", 60, embedding, False)
        for recording, embedding in zip(recordings, synthetic_embeddings(true, rng), strict=True)
    ]
    began = time.process_time()
    found = [person.label for person in people_of(load_matcher(None)[0], appearances)]
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print("| Recordings | People | Found | Precision | Recall | CPU seconds | Peak MB |")
    print(f"| {calls:,} | {pairwise(found, true, recordings)} | {seconds:.0f} | {peak:.0f} |")


def main() -> None:
    parts = {
        "naming": naming,
        "days": days,
        "linking": linking,
        "strangers": strangers,
        "time": added_time,
        "scale": scale,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--distractors", type=Path, help="a training run's save folder")
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--recordings", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](options, Path(scratch))


if __name__ == "__main__":
    main()

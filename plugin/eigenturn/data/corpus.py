"""Decoding the training voices once, into a store that later runs map from disk."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from eigenturn.data.speakers import Speakers
from eigenturn.data.voices import Voice
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import write_atomically
from eigenturn.formats.outputs import digest

MANIFEST = "voices.json"
SAMPLES = "voices.f16"
DIGEST = "voices.digest"  # tells other data once the voices have been cleared away
SETTINGS = "settings.json"


def prepare_voices(speakers: Speakers, store: Path) -> None:
    """Does nothing where the store already holds these very files."""
    takes = ((name, take) for name, own in speakers.items() for take in own)
    sources = json.dumps(
        [(name, take.path.name, take.path.stat().st_size, take.regions) for name, take in takes]
    )
    other_data = EigenturnError(f"{store}: holds a run on other data; choose a new output folder")
    if (store / MANIFEST).exists():
        if json.loads((store / MANIFEST).read_text())["sources"] != json.loads(sources):
            raise other_data
        return
    if (store / DIGEST).exists() and (store / DIGEST).read_text() != digest(sources.encode()):
        raise other_data
    store.mkdir(parents=True, exist_ok=True)
    entries, start = {}, 0
    with (store / SAMPLES).open("wb") as samples:
        for name, own in speakers.items():
            voice = Voice.read(name, own)
            if len(voice.phrases):
                stop = start + len(voice.samples)
                entries[name] = {
                    "span": [start, stop],
                    "phrases": voice.phrases.tolist(),
                    "files": voice.files.tolist(),
                }
                samples.write(voice.samples.tobytes())
                start = stop
    if not entries:
        raise EigenturnError("none of the training files holds speech")
    write_atomically(store / DIGEST, digest(sources.encode()).encode())
    write_atomically(
        store / MANIFEST, json.dumps({"sources": json.loads(sources), "voices": entries}).encode()
    )


def pin_settings(settings: Mapping[str, str], store: Path) -> None:
    """Checkpoints made with other settings must never be resumed from. A key may be new, as a stage is."""
    before = json.loads((store / SETTINGS).read_text()) if (store / SETTINGS).exists() else settings
    changed = [key for key, value in settings.items() if before.get(key, value) != value]
    if changed and any(store.glob("*/CKPT*")):
        raise EigenturnError(f"{store}: holds a run with another {changed[0]}; choose a new output folder")
    write_atomically(store / SETTINGS, json.dumps({**before, **settings}, indent=1).encode())


def load_voices(store: Path) -> list[Voice]:
    samples = np.asarray(np.memmap(store / SAMPLES, np.float16, mode="r"))
    return [
        Voice(name, samples[slice(*entry["span"])], np.array(entry["phrases"]), np.array(entry["files"]))
        for name, entry in json.loads((store / MANIFEST).read_text())["voices"].items()
    ]


def hold_out(voices: list[Voice], long_voices: int) -> tuple[list[Voice], list[Voice]]:
    """Voices to train the extractor on, and voices that it never sees, to calibrate on.

    Conversations need long voices, so every other one of the longest is held out, and then a few more.
    """
    ranked = sorted(voices, key=lambda voice: -voice.one_sitting().speech_seconds)
    if len(voices) < 4:
        raise EigenturnError(f"training needs at least 4 speakers, and the data has {len(voices)}")
    held = ranked[1 : 2 * long_voices : 2] + ranked[2 * long_voices + 1 : 20 * long_voices : 8]
    names = {voice.name for voice in held}
    return [voice for voice in voices if voice.name not in names], held

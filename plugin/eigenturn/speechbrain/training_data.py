"""The train recipe's data: decoding it into the save folder, splitting it, and clearing it away."""

import json
import pickle
import shutil
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from speechbrain.utils.distributed import run_on_main

from eigenturn.audio.wav import encode_wav
from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import MANIFEST, SAMPLES, hold_out, load_voices, prepare_voices
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.data.scenes import random_conversation
from eigenturn.data.simulation import Conversation
from eigenturn.data.speakers import find_speakers, has_references
from eigenturn.data.voices import RATE, Voice
from eigenturn.diarizers.overlap import OverlapHandling, OverlapModel
from eigenturn.errors import EigenturnError
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.speechbrain.recipe import Recipe
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.examples import SEGMENT, Example, Simulate, simulated_examples, simulator
from eigenturn.training.recorded import Excerpts, Recordings, casts_by_recording
from eigenturn.training.teacher import Teacher
from eigenturn.training.validation import is_wideband

CONVERSATIONS, VALID, LABELLED = "conversations", "valid", "model-labelled"
ORIGIN = "origin.json"
VALID_STREAM = 99  # of seeds
LEAST_RECORDINGS = 12  # to hold some out; of fewer, voices are held out
LEAST_WIDE_SHARE = 0.1


def prepare(recipe: Recipe) -> None:
    hparams = recipe.hparams
    if hparams["skip_prep"] and (recipe.store / MANIFEST).exists():
        return
    if hparams["teacher"]:
        _label(recipe)
    prepare_voices(find_speakers(*_source(recipe)), recipe.store)


def clear_away(store: Path) -> None:
    """All that holds the training audio, or its speakers' names or embeddings."""
    for name in (MANIFEST, SAMPLES):
        (store / name).unlink(missing_ok=True)
    for name in (CONVERSATIONS, VALID, LABELLED):
        shutil.rmtree(store / name, ignore_errors=True)


def training_data(recipe: Recipe) -> "TrainingData":
    folder, manifest, output = _source(recipe)
    if not has_references(folder, manifest, output):
        if recipe.hparams["recurring_speakers"]:
            raise recipe.mistake("recurring_speakers", "is for recordings with RTTM files")
        return TrainingData(recipe, load_voices(recipe.store))
    recurring = recipe.hparams["recurring_speakers"] or bool(recipe.hparams["teacher"])
    casts = casts_by_recording(load_voices(recipe.store), recurring)
    if recipe.hparams["held_out_recordings"] and len(casts) >= LEAST_RECORDINGS:
        return RecordedData(
            recipe, [item for item in referenced_items(folder, output) if item.name in casts], casts
        )
    return TrainingData(recipe, [voice for cast in casts.values() for voice in cast])


def _label(recipe: Recipe) -> None:
    """Once only, so that a run resumes even if the archive has grown."""
    hparams, labelled = recipe.hparams, recipe.store / LABELLED
    if hparams["manifest"] or not hparams["initial"]:
        raise recipe.mistake("teacher", "needs an initial model, and a data folder without a manifest")
    folder = Path(str(hparams["data_folder"]))
    teacher = Teacher(hparams["teacher"], hparams["initial"], hparams["teacher_hours"], hparams["seed"])
    origin = json.dumps([str(folder.resolve()), str(teacher.embedding), teacher.hours]).encode()
    if not labelled.exists():
        draft = labelled.with_name(f".{LABELLED}")
        shutil.rmtree(draft, ignore_errors=True)
        teacher.label(folder, draft, recipe.output)
        write_atomically(draft / ORIGIN, origin)
        draft.rename(labelled)
    elif (labelled / ORIGIN).read_bytes() != origin:
        raise EigenturnError(f"{recipe.store}: holds the labels of another run; choose a new output folder")


def _source(recipe: Recipe) -> tuple[Path, Path | None, Path]:
    """The folder of labelled data, its manifest if any, and the folder to leave out."""
    hparams = recipe.hparams
    folder = recipe.store / LABELLED if hparams["teacher"] else Path(str(hparams["data_folder"]))
    return folder, hparams["manifest"] and Path(hparams["manifest"]), recipe.output


class TrainingData:
    """The extractor and the VAD learn from the voices `trained_on`. Conversations are simulated."""

    def __init__(self, recipe: Recipe, voices: list[Voice]) -> None:
        self.hparams = hparams = recipe.hparams
        self.store, self.voices = recipe.store, voices
        self.trained_on, self.held_out = self._split()
        self.simulate: Simulate = random_conversation
        rng = np.random.default_rng(hparams["seed"])
        variety, left_out = hparams["synthetic_sounds"], hparams["noises_left_out"]
        self.sounds = Sounds.gather(hparams["noise_folder"], self.trained_on, rng, variety, left_out)

    @cached_property
    def valid(self) -> list[Item]:
        """Recordings to validate on, on which nothing is fitted."""
        run_on_main(self._simulate_valid)
        return referenced_items(self.store / VALID)

    @cached_property
    def wide_share(self) -> float:
        """Of the recordings, those that have more than the telephone band; 0 if too few to learn from."""
        share = np.mean([is_wideband(item, self.hparams["filterbank"]) for item in self.valid])
        return float(share) if share >= LEAST_WIDE_SHARE else 0

    @property
    def has_wide_band(self) -> bool:
        """Whether the extractor's training sees any."""
        return self.hparams.get("telephone") != 1 and self.wide_share > 0

    def batches(self, stage: str) -> Callable[[Generator], Any]:
        return self.hparams[f"{stage}_batches"](self.trained_on, self.sounds)

    def summary(self) -> str:
        text = f"{_amount(self.trained_on)} to train on, and {_amount(self.held_out)} held out"
        text += f"; {len(self.valid)} recordings to validate on"
        return f"{text}; all model-labelled by a teacher" if self.hparams["teacher"] else text

    def conversations(
        self,
        stream: int,
        key: str,
        voices: list[Voice],
        speech: SpeechModel,
        speakers: SpeakerModel,
        overlap: OverlapModel | None,
        simulate: Simulate | None = None,
    ) -> list[Example]:
        """As many as `key` says. They take minutes to make, so they are kept with the checkpoints."""
        hparams = self.hparams
        path = self.store / CONVERSATIONS / f"{key}-{hparams[key]}.pkl"
        if not voices or not hparams[key]:
            return []
        if not path.exists():
            segment = hparams["initial"].redundancy.segment if hparams["initial"] else SEGMENT
            parts = (hparams["filterbank"], TrainedDetector(speech), OverlapHandling(overlap), speakers)
            simulated = simulator(simulate or self.simulate, voices, self.sounds)
            examples = simulated_examples(simulated, *parts, self._seeds(stream, key), segment)
            write_atomically(path, pickle.dumps(examples))
        return pickle.loads(path.read_bytes())

    def unseen_talks(self, stream: int, key: str, simulate: Simulate | None = None) -> Iterator[Conversation]:
        """As `conversations` of the held-out voices, but as audio, and one at a time."""
        return map(simulator(simulate or self.simulate, self.held_out, self.sounds), self._seeds(stream, key))

    def _seeds(self, stream: int, key: str) -> list[list[int]]:
        return [[self.hparams["seed"], stream, index] for index in range(self.hparams[key])]

    def _split(self) -> tuple[list[Voice], list[Voice]]:
        return hold_out(self.voices, self.hparams["held_out_long_voices"])

    def _simulate_valid(self) -> None:
        voices = [voice.one_sitting() for voice in self.held_out]
        for index in range(self.hparams["valid_conversations"]):
            path = self.store / VALID / f"{index}.wav"
            if not path.exists():
                rng = np.random.default_rng([self.hparams["seed"], VALID_STREAM, index])
                talk = random_conversation(voices, self.sounds, rng)
                write_atomically(path.with_suffix(".rttm"), rttm.render(path.stem, talk.turns).encode())
                write_atomically(path, encode_wav(talk.samples, RATE))


class RecordedData(TrainingData):
    """Conversations as they were recorded. Half of those held out are to fit on, and half to validate on."""

    def __init__(self, recipe: Recipe, items: list[Item], casts: dict[str, list[Voice]]) -> None:
        hparams, self.casts = recipe.hparams, casts
        if not hparams["teacher"]:  # whose order is random already, and keeps one file's excerpts together
            items = [items[i] for i in np.random.default_rng(hparams["seed"]).permutation(len(items))]
        if not 0 < hparams["held_out_recordings"] < 1:
            raise recipe.mistake("held_out_recordings", "must be a share, such as 0.3")
        half = max(int(hparams["held_out_recordings"] * len(items) / 2), 1)
        self.valid, self.to_fit, self.to_train = items[:half], items[half : 2 * half], items[2 * half :]
        super().__init__(recipe, self._voices(items))
        self.simulate = Excerpts(self.to_fit)
        hparams["detector_epochs"] = hparams["recorded_detector_epochs"]

    @property
    def has_wide_band(self) -> bool:
        return self.wide_share > 0

    @cached_property
    def recordings(self) -> Recordings:
        return Recordings(self.to_train, [self.casts[item.name] for item in self.to_train], self.wide_share)

    def batches(self, stage: str) -> Callable[[Generator], Any]:
        recorded = self.hparams.get(f"recorded_{stage}_batches")
        return recorded(self.recordings, self.sounds) if recorded else super().batches(stage)

    def _split(self) -> tuple[list[Voice], list[Voice]]:
        return self._voices(self.to_train), self._voices(self.valid + self.to_fit)

    def _voices(self, items: list[Item]) -> list[Voice]:
        return [voice for item in items for voice in self.casts[item.name]]


def n_people(voices: list[Voice]) -> int:
    return len({voice.name for voice in voices})


def _amount(voices: list[Voice]) -> str:
    return f"{n_people(voices)} voices ({sum(own.speech_seconds for own in voices) / 60:.1f} min of speech)"

"""The train recipe's data: decoding it into the save folder, splitting it, and clearing it away."""

import pickle
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator
from speechbrain.utils.distributed import run_on_main

from eigenturn.audio.wav import encode_wav
from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import MANIFEST, SAMPLES, hold_out, load_voices, prepare_voices
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.data.scenes import random_conversation
from eigenturn.data.simulation import Conversation
from eigenturn.data.speakers import find_speakers
from eigenturn.data.voices import RATE, Voice
from eigenturn.diarizers.overlap import OverlapHandling, OverlapModel
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.speechbrain.recipe import Recipe
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.examples import SEGMENT, Example, simulated_examples

CONVERSATIONS, VALID = "conversations", "valid"
VALID_STREAM = 99  # of seeds

Simulate = Callable[[Sequence[Voice], Sounds, Generator], Conversation]


def prepare(recipe: Recipe) -> None:
    hparams = recipe.hparams
    if not (hparams["skip_prep"] and (recipe.store / MANIFEST).exists()):
        manifest = hparams["manifest"] and Path(hparams["manifest"])
        speakers = find_speakers(Path(str(hparams["data_folder"])), manifest, recipe.output)
        prepare_voices(speakers, recipe.store)


def clear_away(store: Path) -> None:
    """All that holds the training audio, or its speakers' names or embeddings."""
    for name in (MANIFEST, SAMPLES):
        (store / name).unlink(missing_ok=True)
    for name in (CONVERSATIONS, VALID):
        shutil.rmtree(store / name, ignore_errors=True)


class TrainingData:
    """The extractor and the VAD learn from the voices `trained_on`, and never see those `held_out`."""

    def __init__(self, recipe: Recipe) -> None:
        self.hparams = hparams = recipe.hparams
        self.store = recipe.store
        self.voices = load_voices(self.store)
        self.trained_on, self.held_out = hold_out(self.voices, hparams["held_out_long_voices"])
        rng = np.random.default_rng(hparams["seed"])
        variety, left_out = hparams["synthetic_sounds"], hparams["noises_left_out"]
        self.sounds = Sounds.gather(hparams["noise_folder"], self.trained_on, rng, variety, left_out)

    @cached_property
    def valid(self) -> list[Item]:
        """Recordings to validate on, on which nothing is fitted."""
        run_on_main(self._simulate_valid)
        return referenced_items(self.store / VALID)

    def summary(self) -> str:
        parts = [
            f"{len(voices)} voices ({sum(voice.speech_seconds for voice in voices) / 60:.1f} min of speech)"
            for voices in (self.trained_on, self.held_out)
        ]
        return f"{parts[0]} to train on, and {parts[1]} held out; {len(self.valid)} recordings to validate on"

    def conversations(
        self,
        stream: int,
        key: str,
        voices: list[Voice],
        speech: SpeechModel,
        speakers: SpeakerModel,
        overlap: OverlapModel | None,
        simulate: Simulate = random_conversation,
    ) -> list[Example]:
        """As many as `key` says. They take minutes to make, so they are kept with the checkpoints."""
        hparams = self.hparams
        path = self.store / CONVERSATIONS / f"{key}-{hparams[key]}.pkl"
        if not voices or not hparams[key]:
            return []
        if not path.exists():
            segment = hparams["initial"].redundancy.segment if hparams["initial"] else SEGMENT
            seeds = ([hparams["seed"], stream, index] for index in range(hparams[key]))
            parts = (hparams["filterbank"], TrainedDetector(speech), OverlapHandling(overlap), speakers)
            examples = simulated_examples(simulate, voices, self.sounds, *parts, seeds, segment)
            write_atomically(path, pickle.dumps(examples))
        return pickle.loads(path.read_bytes())

    def _simulate_valid(self) -> None:
        voices = [voice.one_sitting() for voice in self.held_out]
        for index in range(self.hparams["valid_conversations"]):
            path = self.store / VALID / f"{index}.wav"
            if not path.exists():
                rng = np.random.default_rng([self.hparams["seed"], VALID_STREAM, index])
                talk = random_conversation(voices, self.sounds, rng)
                write_atomically(path.with_suffix(".rttm"), rttm.render(path.stem, talk.turns).encode())
                write_atomically(path, encode_wav(talk.samples, RATE))

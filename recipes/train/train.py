#!/usr/bin/env python3
"""Train everything in the model file, or adapt a trained model. Run it again after a kill, and it resumes.

python recipes/train/train.py hparams/recipes/train.yaml --data_folder VOICES --output_folder RESULTS
python recipes/train/train.py hparams/recipes/adapt.yaml --data_folder CALLS --output_folder RESULTS
"""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.utils.distributed import if_main_process, run_on_main

from eigenturn.clustering.merge_model import MergeModel, PairModel
from eigenturn.confidence.calibration import Calibration
from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import hold_out, load_voices, pin_settings, prepare_voices
from eigenturn.data.scenes import random_conversation, random_programme
from eigenturn.data.speakers import find_speakers
from eigenturn.data.voices import Voice
from eigenturn.formats.files import write_atomically
from eigenturn.model import FILE_NAME, CepstralModel, Model
from eigenturn.numeric.gmm import Gmm
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.speechbrain.brains import EmBrain, GradientBrain
from eigenturn.speechbrain.recipe import Recipe, run
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.cepstral import voice_frames
from eigenturn.training.examples import SEGMENT, Example, simulated_examples

STAGE_KEYS = ("epochs", "steps_per_epoch", "learning_rate", "weight_decay", "precision", "model", "batches")
KEYS = [
    *("data_folder", "manifest", "noise_folder", "output_folder", "save_folder", "skip_prep", "train_logger"),
    *("seed", "synthetic_sounds", "held_out_long_voices", "initial", "filterbank", "whitening_batches"),
    *(f"{stage}_{key}" for stage in ("speaker", "detector") for key in STAGE_KEYS),
    *(
        "cepstral_filterbank",
        "mfcc",
        "cepstral_seconds_per_voice",
        "ubm_epochs",
        "ubm_steps",
        "nap_epochs",
        "nap_steps",
    ),
    *("count_conversations", "clustering", "fit_redundancy", "fit_calibration", "fit_transient"),
]
DEFAULTS = {
    "noises_left_out": (),
    "muon": False,
    **dict.fromkeys(f"encoder_{key}" for key in STAGE_KEYS),  # so there is no encoder
    "count_conversations_of_trained_voices": 0,
    "count_programmes": 0,
    "count_programmes_of_trained_voices": 0,
    "calibration_conversations": 0,  # so those of the count serve
}
LEAST_TALK = 20  # seconds that a voice must have, to take part in conversations
FREE_TO_CHANGE = (
    "data_",
    "manifest",
    "output_",
    "save_",
    "skip_",
    "train_logger",
    "count_",
    "calibration_",
    "clustering",
    "fit_",
    "transient_",
)
"""No checkpoint depends on the keys that start so. The data is compared by its files."""


def train_cepstral(voices: list[Voice], recipe: Recipe) -> CepstralModel:
    hparams, options = recipe.hparams, (recipe.hparams, recipe.run_opts)
    filterbank, mfcc = hparams["cepstral_filterbank"], hparams["mfcc"]
    frames = voice_frames(voices, filterbank, mfcc, hparams["cepstral_seconds_per_voice"])
    ubm = Gmm.from_moments(EmBrain("ubm", hparams["ubm_steps"], frames, *options).train())
    return CepstralModel(
        filterbank, mfcc, ubm, EmBrain("nap", hparams["nap_steps"](ubm), frames, *options).train()
    )


def train_stage(name: str, voices: list[Voice], sounds: Sounds, recipe: Recipe) -> tuple[Any, Any]:
    """The trained module, and what drew its batches; or None for both, if there is no such module."""
    hparams = recipe.hparams
    torch.manual_seed(hparams["seed"])
    if not hparams[f"{name}_model"] or (module := hparams[f"{name}_model"]()) is None:
        return None, None
    draw = hparams[f"{name}_batches"](voices, sounds)
    GradientBrain(name, module, draw, hparams, recipe.run_opts).train()
    return module, draw


def train_speaker(voices: list[Voice], sounds: Sounds, recipe: Recipe) -> SpeakerModel:
    hparams, initial = recipe.hparams, recipe.hparams["initial"]

    def exported(module: Any, draw: Any) -> Any:
        rng = np.random.default_rng(hparams["seed"])
        return module.export(draw(rng) for _ in range(hparams["whitening_batches"]))

    module, draw = train_stage("speaker", voices, sounds, recipe)
    speakers = exported(module, draw)
    if initial and draw.telephone == 1:  # nothing was seen of the wide band
        speakers = replace(
            speakers, wide=initial.speakers.wide, wide_whitening=initial.speakers.wide_whitening
        )
    module, draw = train_stage("encoder", voices, sounds, recipe)
    if module is not None:
        return replace(speakers, encoder=exported(module, draw))
    return replace(speakers, encoder=initial.speakers.encoder if initial else None)


def fit_decisions(
    trained_on: list[Voice],
    held_out: list[Voice],
    sounds: Sounds,
    speech: SpeechModel,
    speakers: SpeakerModel,
    recipe: Recipe,
) -> tuple[MergeModel | PairModel, Calibration | None]:
    """The merge model and the calibration, from simulated conversations."""
    hparams = recipe.hparams
    segment = hparams["initial"].redundancy.segment if hparams["initial"] else SEGMENT

    def conversations(
        stream: int, key: str, voices: list[Voice], simulate: Any = random_conversation
    ) -> list[Example]:
        """They take minutes to make, so they are kept with the checkpoints."""
        path = Path(hparams["save_folder"], "conversations", f"{key}-{hparams[key]}.pkl")
        if not voices or not hparams[key]:
            return []
        if not path.exists():
            seeds = ([hparams["seed"], stream, index] for index in range(hparams[key]))
            parts = (hparams["filterbank"], TrainedDetector(speech), speakers)
            write_atomically(
                path, pickle.dumps(simulated_examples(simulate, voices, sounds, *parts, seeds, segment))
            )
        return pickle.loads(path.read_bytes())

    talkative = [voice for voice in trained_on if voice.speech_seconds >= LEAST_TALK]
    unseen = conversations(1, "count_conversations", held_out)
    seen = conversations(2, "count_conversations_of_trained_voices", talkative)
    programmes = conversations(4, "count_programmes", held_out, random_programme)
    seen_programmes = conversations(5, "count_programmes_of_trained_voices", talkative, random_programme)
    merges = hparams["fit_redundancy"](unseen + seen + programmes + seen_programmes)
    if not hparams["fit_calibration"]:
        return merges, None
    fresh = conversations(3, "calibration_conversations", held_out) or unseen
    return merges, hparams["fit_calibration"](fresh + programmes, hparams["clustering"](merges))


def prepare(recipe: Recipe, store: Path) -> None:
    hparams = recipe.hparams
    pin_settings({k: v for k, v in recipe.settings().items() if not k.startswith(FREE_TO_CHANGE)}, store)
    if not hparams["skip_prep"]:
        manifest = hparams["manifest"] and Path(hparams["manifest"])
        prepare_voices(find_speakers(Path(str(hparams["data_folder"])), manifest, recipe.output), store)


def main() -> None:
    recipe = Recipe.from_command_line(KEYS, DEFAULTS)
    hparams, store = recipe.hparams, Path(str(recipe.hparams["save_folder"]))
    run_on_main(prepare, args=[recipe, store])
    sb.create_experiment_directory(**recipe.experiment())
    torch.set_flush_denormal(True)  # tiny posteriors would otherwise slow every product

    voices = load_voices(store)
    trained_on, held_out = hold_out(voices, hparams["held_out_long_voices"])
    rng = np.random.default_rng(hparams["seed"])
    variety, left_out = hparams["synthetic_sounds"], hparams["noises_left_out"]
    sounds = Sounds.gather(hparams["noise_folder"], trained_on, rng, variety, left_out)
    cepstral = train_cepstral(voices, recipe)
    speakers = train_speaker(trained_on, sounds, recipe)
    speech = train_stage("detector", trained_on, sounds, recipe)[0].export()
    if not if_main_process():
        return
    merges, calibration = fit_decisions(trained_on, held_out, sounds, speech, speakers, recipe)
    filterbank = hparams["filterbank"]
    if hparams["fit_transient"]:
        transient = hparams["fit_transient"](trained_on, sounds, [filterbank, cepstral.filterbank])
    else:
        transient = hparams["initial"].transient
    Model(filterbank, speech, speakers, merges, calibration, cepstral, transient).save(
        recipe.output / FILE_NAME
    )


if __name__ == "__main__":
    run(main)

#!/usr/bin/env python3
"""Train everything in the model file, or adapt a trained model. Run it again after a kill, and it resumes.

python recipes/train/train.py hparams/recipes/train.yaml --data_folder VOICES --output_folder RESULTS
python recipes/train/train.py hparams/recipes/adapt.yaml --data_folder CALLS --output_folder RESULTS
"""

from dataclasses import replace
from functools import partial
from itertools import chain

import speechbrain as sb
import torch
from speechbrain.utils.distributed import if_main_process, run_on_main

from eigenturn.clustering.merge_model import MergeModel, PairModel
from eigenturn.confidence.calibration import Calibration
from eigenturn.data.corpus import pin_settings
from eigenturn.data.scenes import random_conversation, random_programme
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.overlap import OverlapHandling, OverlapModel
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.identity.matcher import Matcher
from eigenturn.model import CepstralModel, Model, identity_of
from eigenturn.numeric.gmm import Gmm
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.speechbrain.recipe import Recipe, run
from eigenturn.speechbrain.training import STAGE_KEYS, Training
from eigenturn.speechbrain.training_data import prepare
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.cepstral import voice_frames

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
    **dict.fromkeys(f"overlap_{key}" for key in STAGE_KEYS),  # so the initial model's is kept, if any
    "fit_overlap": None,
    "fit_matcher": None,
    "count_conversations_of_trained_voices": 0,
    "count_programmes": 0,
    "count_programmes_of_trained_voices": 0,
    "calibration_conversations": 0,  # so there are as many as for the count
    "calibration_harsh_conversations": 0,
    "calibration_programmes": 0,
    "fit_misses": None,
    "valid_conversations": 100,
    "keep_only_gains": True,
    "pull_back": 0,
    "recurring_speakers": False,
    "teacher": None,
    "teacher_hours": 6,
    "held_out_recordings": 0,  # so voices are held out, and conversations simulated
    **dict.fromkeys(f"recorded_{stage}_batches" for stage in ("speaker", "encoder", "detector")),
    "recorded_detector_epochs": 0,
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


def train_cepstral(training: Training) -> CepstralModel:
    hparams = training.hparams
    filterbank, mfcc = hparams["cepstral_filterbank"], hparams["mfcc"]
    frames = voice_frames(training.data.voices, filterbank, mfcc, hparams["cepstral_seconds_per_voice"])
    ubm = Gmm.from_moments(training.em_stage("ubm", hparams["ubm_steps"], frames))
    return CepstralModel(filterbank, mfcc, ubm, training.em_stage("nap", hparams["nap_steps"](ubm), frames))


def train_speakers(training: Training) -> SpeakerModel:
    initial, judge = training.initial, training.validation.of_extractor
    stage = partial(training.gradient_stage, fits_wccn=True)
    linear = stage("speaker", judge, initial and replace(initial.speakers, encoder=None))
    encoder = stage(
        "encoder", lambda own: judge(replace(linear, encoder=own)), initial and initial.speakers.encoder
    )
    return replace(linear, encoder=encoder)


def fit_merges(
    training: Training, speech: SpeechModel, speakers: SpeakerModel, overlap: OverlapModel | None
) -> MergeModel | PairModel:
    hparams, held_out = training.hparams, training.data.held_out
    conversations = partial(training.data.conversations, speech=speech, speakers=speakers, overlap=overlap)
    talkative = [voice for voice in training.data.trained_on if voice.speech_seconds >= LEAST_TALK]
    unseen = conversations(1, "count_conversations", held_out)
    seen = conversations(2, "count_conversations_of_trained_voices", talkative)
    seen += conversations(4, "count_programmes", held_out, simulate=random_programme)
    seen += conversations(5, "count_programmes_of_trained_voices", talkative, simulate=random_programme)
    merges = hparams["fit_redundancy"](unseen + seen)
    return training.better_part("redundancy", merges, speech=speech, speakers=speakers)


def calibrate(training: Training, diarizer: Diarizer) -> Calibration | None:
    hparams, talks = training.hparams, training.data.unseen_talks
    if not hparams["fit_calibration"]:
        return None
    conversations = chain(
        talks(
            3, "calibration_conversations" if hparams["calibration_conversations"] else "count_conversations"
        ),
        talks(7, "calibration_harsh_conversations", partial(random_conversation, harsh=True)),
        talks(8, "calibration_programmes", random_programme),
    )
    return hparams["fit_calibration"](conversations, diarizer)


def with_misses(training: Training, speech: SpeechModel) -> SpeechModel:
    """The VAD, with what judges its missed speech."""
    hparams, data, initial = training.hparams, training.data, training.initial
    if fit := hparams["fit_misses"]:
        return replace(speech, misses=fit(speech, data.held_out, data.sounds, hparams["filterbank"]))
    if initial and speech is not initial.speech:
        return replace(speech, misses=initial.speech.misses)
    return speech


def matcher_for(training: Training, speech: SpeechModel, speakers: SpeakerModel) -> Matcher | None:
    """A matcher suits only the embeddings that it was fitted on."""
    hparams, data, initial = training.hparams, training.data, training.initial
    if initial and initial.matcher and initial.identity == identity_of(hparams["filterbank"], speakers):
        return initial.matcher
    fit = hparams["fit_matcher"]
    return fit and fit(data.trained_on, data.held_out, data.sounds, hparams["filterbank"], speech, speakers)


def main() -> None:
    recipe = Recipe.from_command_line(KEYS, DEFAULTS)
    pinned = {key: value for key, value in recipe.settings().items() if not key.startswith(FREE_TO_CHANGE)}
    run_on_main(pin_settings, args=[pinned, recipe.store])
    sb.create_experiment_directory(**recipe.experiment())
    run_on_main(prepare, args=[recipe])
    torch.set_flush_denormal(True)  # tiny posteriors would otherwise slow every product

    training = Training(recipe)
    hparams, data, initial = training.hparams, training.data, training.initial
    cepstral = train_cepstral(training)
    speakers = train_speakers(training)
    speech = training.gradient_stage("detector", training.validation.of_detector, initial and initial.speech)
    network = training.gradient_stage("overlap")
    if not if_main_process():
        return
    cepstral = training.better_part("cepstral", cepstral)
    overlap = OverlapModel(network) if network else getattr(initial, "overlap", None)
    speech = with_misses(training, speech)
    merges = fit_merges(training, speech, speakers, overlap)
    filterbank, method = hparams["filterbank"], TrainedMethod(speakers, hparams["clustering"](merges))
    diarizer = Diarizer(
        filterbank, TrainedDetector(speech), method, overlap=OverlapHandling(overlap, speakers)
    )
    calibration = training.better_part(
        "calibration", calibrate(training, diarizer), speech=speech, speakers=speakers, redundancy=merges
    )
    if overlap and hparams["fit_overlap"]:
        diarizer = replace(diarizer, method=replace(method, calibration=calibration))
        overlap = hparams["fit_overlap"](diarizer, data.held_out, data.sounds)
    if hparams["fit_transient"]:
        transient = hparams["fit_transient"](data.trained_on, data.sounds, [filterbank, cepstral.filterbank])
    else:
        transient = hparams["initial"].transient
    matcher = matcher_for(training, speech, speakers)
    training.finish(
        Model(
            filterbank, speech, speakers, merges, calibration, cepstral, transient, overlap, matcher=matcher
        )
    )


if __name__ == "__main__":
    run(main)

"""Training the transient-robust VAD on simulated clips."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product, starmap

import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score

from eigenturn.clustering.spectral import spectrum
from eigenturn.data.acoustics import SOUND_LENGTH, Sounds
from eigenturn.data.noises import impacts, knocks
from eigenturn.data.scenes import analyse
from eigenturn.data.simulation import Timing, simulate
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import Voice, cleanest
from eigenturn.features import Filterbank
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.numeric.gmm import Gmm
from eigenturn.speech.pyramid import Pyramid, squared_distances
from eigenturn.speech.transient import (
    HOP,
    FrameFeatures,
    TransientDetector,
    TransientModel,
    coarse_power,
    likelihood_ratios,
)
from eigenturn.turns import FrameClock

CLIP_SECONDS = 20
COMPONENTS = 4
MISSED = 0.1  # of the held-out speech frames fall below the threshold, before smoothing

Clip = tuple[Floats, Floats, Bools]
"""Band powers, likelihood ratios, and which frames are speech."""


def fit_transient(
    voices: Sequence[Voice],
    sounds: Sounds,
    filterbanks: Sequence[Filterbank],
    clips: int,
    frames: int,
    eigenvectors: Sequence[int],
    features: Sequence[tuple[int, bool, float, int]],
    neighbours: Sequence[int],
) -> TransientModel:
    """Tries each of `features` with each kernel and embedding; keeps what best ranks held-out frames."""
    rng = np.random.default_rng(3)
    voices = cleanest(voices)
    made = [_clip(voices, sounds, filterbanks[index % len(filterbanks)], rng) for index in range(clips)]
    training, held_out = made[clips // 4 :], made[: clips // 4]
    candidates = []
    for extract in starmap(FrameFeatures, features):
        points, speech = _balanced(training, extract, frames)
        tests, answers = _balanced(held_out, extract, 4 * frames)
        for neighbour, count in product(neighbours, eigenvectors):
            pyramid = Pyramid.fit(points, _log_odds(points, speech, neighbour, count))
            log_odds = pyramid(tests)
            # Where the log odds lie depends on the noises, so the threshold's place in them is set afresh.
            pyramid.residuals[0] += TransientDetector.threshold - np.quantile(log_odds[answers], MISSED)
            candidates.append((roc_auc_score(answers, log_odds), TransientModel(extract, pyramid)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _clip(voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, rng: Generator) -> Clip:
    scene = Scene(
        telephone=rng.random() < 0.3,
        noise_snr=rng.triangular(-3, 5, 35),
        event_snr=rng.uniform(-5, 15),
        eq_spread=0.5,
    )
    transient = (impacts if rng.random() < 0.7 else knocks)(rng, SOUND_LENGTH)
    talkers = [voices[i] for i in rng.choice(len(voices), min(4, len(voices)), replace=False)]
    talk = simulate(talkers, CLIP_SECONDS, Timing(pause=1.5), scene, replace(sounds, events=[transient]), rng)
    power = coarse_power(analyse(talk, filterbank))
    return (
        power,
        likelihood_ratios(power),
        FrameClock(HOP).mask([(t.start, t.end) for t in talk.turns], len(power)),
    )


def _balanced(clips: Sequence[Clip], extract: FrameFeatures, count: int) -> tuple[Floats, Bools]:
    """Half speech, a quarter transients, and a quarter steady noise."""
    rng = np.random.default_rng(0)
    points = np.concatenate([extract(power, ratios) for power, ratios, _ in clips])
    ratios, speech = np.concatenate([clip[1] for clip in clips]), np.concatenate([clip[2] for clip in clips])
    kinds = (speech, speech, ~speech & (ratios > 1), ~speech & (ratios <= 1))
    picked = np.unique(
        np.concatenate([rng.permutation(np.flatnonzero(kind))[: count // 4] for kind in kinds])
    )
    return points[picked], speech[picked]


def _log_odds(points: Floats, speech: Bools, neighbour: int, eigenvectors: int) -> Floats:
    """The ratio of two GMMs in the spectral embedding, whose kernel reaches to a `neighbour`-th."""
    distances = squared_distances(points, points).astype(float)
    # Local widths and no self-loops, or the leading eigenvectors would each pick out a stray frame.
    widths = np.sqrt(np.sort(distances, axis=1)[:, min(neighbour, len(points) - 1)] + 1e-3 * distances.mean())
    affinity = (np.exp(-distances / widths / widths[:, None]) + 1e-6) * (1 - np.eye(len(points)))
    axes = spectrum(affinity)[1]
    embedded = axes[:, 1 : eigenvectors + 1] / axes[:, :1]
    ours, theirs = (
        Gmm.scattered(rows, COMPONENTS).refit(rows, 30) for rows in (embedded[speech], embedded[~speech])
    )
    return np.clip(ours.log_likelihoods(embedded) - theirs.log_likelihoods(embedded), -6, 6)

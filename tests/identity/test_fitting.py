import numpy as np

from eigenturn.data.acoustics import Sounds
from eigenturn.data.speakers import Take
from eigenturn.data.voices import Voice
from eigenturn.model import Model
from eigenturn.training.matcher import fit_matcher


def test_a_matcher_is_fitted_from_enough_voices_and_not_from_too_few(corpus):
    files = sorted((corpus / "train/an4").glob("*.opus"))[:40]
    voices = [Voice.read(file.stem, [Take(file)]) for file in files]
    model, sounds = Model.load(), Sounds.gather(None, [], np.random.default_rng(0), variety=1)
    parts = (sounds, model.filterbank, model.speech, model.speakers)
    assert fit_matcher(voices[:35], voices[35:], *parts, passes=1, seed=0) is None
    matcher = fit_matcher(voices[:20], voices[20:], *parts, passes=1, seed=0)
    assert model.matcher.slope / 2 < matcher.slope < model.matcher.slope * 2

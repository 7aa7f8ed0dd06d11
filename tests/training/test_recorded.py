from dataclasses import replace

import numpy as np
import pytest

from eigenturn import EigenturnError, Turn
from eigenturn.data.acoustics import Sounds
from eigenturn.data.datasets import Item
from eigenturn.data.voices import Voice
from eigenturn.model import Model
from eigenturn.training.detector import UNLABELLED
from eigenturn.training.recorded import (
    Excerpts,
    RecordedDetectorBatches,
    RecordedSpeakerBatches,
    Recordings,
    casts_by_recording,
)
from support import DEMO


@pytest.fixture(scope="module")
def calls(demo):
    voice = Voice("", demo[:64000] / demo.std(), np.array([[0, 64000]]), np.array([0]))
    return [replace(voice, name=f"day/{call}/{who}") for call in range(9) for who in ("agent%207", "caller")]


@pytest.fixture(scope="module")
def sounds():
    return Sounds.gather(None, [], np.random.default_rng(0), 1)


@pytest.mark.parametrize(("recurring", "people"), [(False, 18), ("agent*", 10), (["agent 7"], 10), (True, 2)])
def test_a_label_is_one_person_where_the_user_says_so(calls, recurring, people):
    casts = casts_by_recording(calls, recurring)
    assert list(casts) == [f"day/{call}" for call in range(9)]
    assert len({voice.name for cast in casts.values() for voice in cast}) == people


def test_a_label_that_nobody_has_is_refused(calls):
    with pytest.raises(EigenturnError, match="no reference has a speaker `agnet`"):
        casts_by_recording(calls, ["agnet"])


def test_rivals_share_a_recording_and_nobody_is_their_own(calls, sounds):
    recordings = Recordings([], list(casts_by_recording(calls, "agent*").values()), 0)
    batch = RecordedSpeakerBatches(recordings, sounds, Model.load().filterbank, 2, 8, 0, 0, 0.5)(
        np.random.default_rng(0)
    )
    assert not batch.wide.any()
    # Each call brings its caller and the one agent, whom the loss never takes for a rival of themselves.
    assert ((batch.voices == 0).view(2, 4, 4).sum(-1) == 2).all()


def test_what_has_no_labels_is_left_out(sounds):
    item = Item("demo", DEMO, [Turn(1, 3, "a"), Turn(9, 12, "b")], scored=[(0, 4), (8, 14)])
    rng = np.random.default_rng(0)
    excerpt = Excerpts([item])([], sounds, rng)
    assert len(excerpt.samples) == 10 * 16000
    assert excerpt.turns == (Turn(1, 3, "a"), Turn(5, 8, "b"))
    batches = RecordedDetectorBatches(Recordings([item], [], 0), sounds, Model.load().filterbank, 4, 0.5)
    assert batches(rng).isfinite().all()
    assert batches.labels[0][[25, 100, 300, 500, 650, 800]].tolist() == [0, 1, UNLABELLED, 1, 0, UNLABELLED]

import shutil

import numpy as np
import pytest
import soundfile

from eigenturn import EigenturnError
from eigenturn.activity import NOBODY
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import score
from eigenturn.model import Model
from eigenturn.numeric.arrays import unit_length
from eigenturn.training.pseudo_labels import sure_speakers
from eigenturn.training.teacher import Teacher
from support import shifted


def test_it_labels_rightly_links_people_and_passes_over_broken_files(campplus, demo, demo_turns, tmp_path):
    (raw := tmp_path / "raw").mkdir()
    soundfile.write(raw / "first.wav", demo, 16000)
    soundfile.write(raw / "second.flac", demo[5 * 16000 :], 16000)
    soundfile.write(raw / "silent.wav", np.zeros(160000), 16000)
    (raw / "broken.mp3").write_text("no audio")
    Teacher(campplus, Model.load(), hours=1).label(raw, tmp_path / "out")
    second, first = sorted(referenced_items(tmp_path / "out"), key=lambda item: item.path.stat().st_size)
    both = [*first.reference, *shifted(second.reference, 45)]
    rates = score([*demo_turns, *shifted(demo_turns, 40)], both, within=[(0, 40), (45, 80)]).rates()
    assert rates["confusion"] < 1
    assert rates["miss"] < 25
    assert rates["count right"] == 100
    assert "Model-labelled" in first.path.with_suffix(".rttm").read_text()


def test_it_stops_at_its_hours(sample, tmp_path):
    (raw := tmp_path / "raw").mkdir()
    for index in range(20):
        shutil.copy(sample, raw / f"{index}.wav")
    with pytest.raises(EigenturnError, match="sure of no speaker"):
        Teacher(lambda samples: np.full(4, np.nan), Model.load(), hours=50 / 3600).label(
            raw, tmp_path / "out"
        )
    assert len(list(tmp_path.glob("out/*.wav"))) == 2


@pytest.mark.parametrize("noise", [0.4, 1.2])
def test_whatever_the_teachers_noise_mixtures_and_sounds_get_no_label(noise):
    rng = np.random.default_rng(0)
    one, other, engine = rng.standard_normal((3, 400))
    centres = np.array([one] * 20 + [other] * 20 + [engine] * 10 + [(one + other) / 2**0.5])
    detected = np.arange(51) // 10 != 4
    labels = sure_speakers(unit_length(centres + noise * rng.standard_normal(centres.shape)), detected)
    assert labels.tolist() == [labels[0]] * 20 + [labels[20]] * 20 + [NOBODY] * 11
    assert len({labels[0], labels[20], NOBODY}) == 3

import numpy as np
import pytest

from eigenturn import EigenturnError
from eigenturn.presets import PRESETS, load_diarizer
from eigenturn.speech.energy import EnergyDetector
from eigenturn.tuning import tuned_preset
from support import SMALL_MODEL


def test_a_tuned_preset_keeps_its_base_and_can_be_tuned_again(tmp_path):
    mine, tuned = tmp_path / "mine.yaml", tmp_path / "tuned.yaml"
    mine.write_text((PRESETS / "default.yaml").read_text().replace("most_seeds: 20", "most_seeds: 17"))
    tuned.write_text(tuned_preset({"method.clustering.threshold": np.float32(1.5)}, mine))
    mine.unlink()
    tuned.write_text(tuned_preset({"detector.smoothing.min_pause": 1e-5}, tuned))
    diarizer = load_diarizer(tuned)
    assert (diarizer.method.clustering.most_seeds, diarizer.method.clustering.threshold) == (17, 1.5)
    assert diarizer.detector.smoothing.min_pause == 1e-5


def test_it_keeps_the_detector_and_the_embedding(tmp_path):
    preset = tuned_preset({}, "hybrid", embedding="hf://owner/name", detector="energy")
    (tmp_path / "tuned.yaml").write_text(preset)
    diarizer = load_diarizer(tmp_path / "tuned.yaml")
    assert isinstance(diarizer.detector, EnergyDetector)
    assert diarizer.method.embedding == "hf://owner/name"


def test_a_preset_tuned_for_ones_own_model_refuses_another(tmp_path):
    (tmp_path / "tuned.yaml").write_text(tuned_preset({"detector.threshold": 1}, model=SMALL_MODEL))
    assert load_diarizer(tmp_path / "tuned.yaml", SMALL_MODEL).detector.threshold == 1
    with pytest.raises(EigenturnError, match="tuned for another model"):
        load_diarizer(tmp_path / "tuned.yaml")

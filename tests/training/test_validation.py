from dataclasses import replace

import numpy as np
import pytest

from eigenturn.data.datasets import Item
from eigenturn.model import Model
from eigenturn.training.validation import Validation, is_surely_less
from support import DEMO


def test_right_references_give_low_errors_and_shuffled_ones_give_chance(demo_turns):
    model = Model.load()
    right = Validation([Item("demo", DEMO, demo_turns)], model.filterbank)
    assert right.of_extractor(model.speakers) == pytest.approx({"EER": 0, "DER": 0}, abs=3)
    assert right.of_detector(model.speech)["DER"] < 3
    mixed = [replace(turn, speaker=str(index // 2 % 2)) for index, turn in enumerate(demo_turns)]
    rates = Validation([Item("demo", DEMO, mixed)], model.filterbank).of_extractor(model.speakers)
    assert min(rates.values()) > 25


def test_a_gain_on_one_recording_alone_is_not_sure():
    before = np.full(10, 20.0)
    assert is_surely_less(before - np.linspace(-1, 4, 10), before)
    assert not is_surely_less(before - 15 * np.eye(10)[0], before)
    assert not is_surely_less(before, before)
    assert not is_surely_less(before[:1] - 15, before[:1])

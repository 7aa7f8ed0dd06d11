import numpy as np
import pytest

import eigenturn
from eigenturn import Confidence, Diarization, EigenturnError, Turn
from eigenturn.formats.writers import Format
from support import DEMO


def test_no_old_label_is_left_anywhere():
    result = eigenturn.diarize(DEMO, num_speakers=2)
    named = result.renamed({"SPEAKER_00": "Ada", "SPEAKER_01": "Ben"})
    assert "SPEAKER_0" not in repr(vars(named))
    assert all("SPEAKER_0" not in named.render(format) for format in Format if format != Format.HTML)
    assert [(t.start, t.end, t.confidence) for t in named.turns] == [
        (t.start, t.end, t.confidence) for t in result.turns
    ]
    assert named.speaker_embeddings["Ben"] == pytest.approx(result.speaker_embeddings["SPEAKER_01"], abs=1e-6)


def three_speakers():
    turns = (Turn(0, 3, "a", 0.9), Turn(2, 3.5, "b", 0.5), Turn(4, 5, "c"), Turn(5, 6, "c"), Turn(7, 8, "a"))
    embeddings = dict(zip("abc", np.eye(3), strict=True))
    return Diarization("talk", 8, turns, Confidence(), speaker_embeddings=embeddings)


def test_labels_can_be_swapped():
    swapped = three_speakers().renamed({"a": "c", "c": "a"})
    assert [turn.speaker for turn in swapped.turns] == list("cbaac")


def test_speakers_who_share_a_label_become_one():
    merged = three_speakers().renamed({"b": "a"})
    assert merged.turns == (Turn(0, 3.5, "a"), Turn(4, 5, "c"), Turn(5, 6, "c"), Turn(7, 8, "a"))
    assert merged.exclusive_turns == merged.turns
    assert merged.turns[0].confidence == 0.9
    assert merged.speaker_embeddings["a"] == pytest.approx(np.array([4, 1.5, 0]) / np.hypot(4, 1.5))


@pytest.mark.parametrize(("names", "cause"), [({"d": "Ada"}, "not a speaker"), ({"a": " "}, "not blank")])
def test_a_mistake_is_refused(names, cause):
    with pytest.raises(EigenturnError, match=cause):
        three_speakers().renamed(names)

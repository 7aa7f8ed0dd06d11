import numpy as np
import pytest

from eigenturn import Confidence, Diarization, EigenturnError, Turn
from eigenturn.identity.known import KnownVoices
from eigenturn.identity.matcher import distances
from eigenturn.result import ChannelUse
from eigenturn.turns import SpeakerCount

AXES = np.eye(64)


def like(axis, cosine, other=63):
    return cosine * AXES[axis] + np.sqrt(1 - cosine**2) * AXES[other]


@pytest.fixture
def named(matcher):
    def name(enrolled, speakers, count=SpeakerCount(), seconds=10, model="model", **fields):  # noqa: B008
        takes = [np.atleast_2d(own) for own in enrolled.values()]
        voiceprints = tuple(matcher.voiceprints(own, np.full(len(own), 20)) for own in takes)
        if isinstance(speakers, list):
            speakers = {f"SPEAKER_{number:02d}": own for number, own in enumerate(speakers)}
        turns = tuple(Turn(20 * n, 20 * n + seconds, label) for n, label in enumerate(speakers))
        result = Diarization(
            "talk", 100, turns, Confidence(), speaker_embeddings=speakers, model_identity=model, **fields
        )
        return KnownVoices(tuple(enrolled), voiceprints, matcher, "model").name(result, count)

    return name


def test_the_ratio_is_as_stated(matcher):
    one, other = (matcher.voiceprints(own[None], np.array([9])) for own in (AXES[0], like(0, 0.8)))
    assert matcher.log_ratios(distances(one, other)).item() == pytest.approx(-2 - 5 * np.log(0.22), abs=1e-4)


def test_a_known_voice_is_named_and_a_stranger_is_not(named):
    result = named({"Ada": AXES[0], "Ben": AXES[1]}, [like(0, 0.5), like(1, 0.9)])
    assert result.speakers == ["SPEAKER_00", "Ben"]
    assert result.recognised == {"Ben": pytest.approx(0.996, abs=1e-3)}


def test_a_person_may_sound_like_any_of_their_files(named):
    assert named({"Ada": AXES[:3], "Ben": AXES[3]}, [like(2, 0.95), like(3, 0.95)]).speakers == ["Ada", "Ben"]


def test_a_larger_folder_asks_for_more(named):
    crowd = {f"other {number}": AXES[1 + number % 60] for number in range(500)}
    assert named({"Ada": AXES[0]}, [like(0, 0.85)]).speakers == ["Ada"]
    assert named({"Ada": AXES[0]} | crowd, [like(0, 0.85)]).speakers == ["SPEAKER_00"]
    assert named({"Ada": AXES[0]} | crowd, [like(0, 0.95)]).speakers == ["Ada"]


def test_a_near_tie_between_names_gives_none(named):
    assert named({"Ada": like(0, 0.96), "Eve": like(0, 0.95, 62)}, [AXES[0]]).speakers == ["SPEAKER_00"]


def test_of_two_people_who_are_like_one_name_only_a_clear_winner_gets_it(named):
    assert not named({"Ada": AXES[0]}, [like(0, 0.88), like(0, 0.87, 62)]).recognised
    assert named({"Ada": AXES[0]}, [like(0, 0.8), like(0, 0.95, 62)]).speakers == ["SPEAKER_00", "Ada"]


def test_a_person_who_was_split_is_joined_unless_a_count_or_the_channels_say_otherwise(named):
    enrolled, halves = {"Ada": AXES[0]}, [like(0, 0.99), like(0, 0.95, 62)]
    assert named(enrolled, halves).speakers == ["Ada"]
    assert named(enrolled, halves, SpeakerCount(2, 2)).speakers == ["Ada", "SPEAKER_01"]
    apart = ChannelUse("separate", (0, 1), speakers={"SPEAKER_00": 0, "SPEAKER_01": 1})
    assert named(enrolled, halves, channels=apart).speakers == ["Ada", "SPEAKER_01"]


def test_names_that_the_user_gave_stay(named):
    result = named(
        {"Ada": AXES[0], "Ben": AXES[1]}, {"agent": AXES[0], "Ben": AXES[2], "SPEAKER_00": AXES[1]}
    )
    assert result.speakers == ["agent", "Ben", "SPEAKER_00"]
    assert not result.recognised


@pytest.mark.parametrize("present", [True, False])
def test_no_stranger_keeps_a_label_that_someone_is_enrolled_by(named, present):
    result = named({"SPEAKER_00": AXES[0]}, [AXES[5], AXES[0] if present else AXES[6]])
    assert result.speakers == ["SPEAKER_02", "SPEAKER_00" if present else "SPEAKER_01"]


def test_a_word_or_two_is_too_little_to_name(named):
    assert not named({"Ada": AXES[0]}, [AXES[0]], seconds=1).recognised


def test_another_models_embeddings_are_refused(named):
    with pytest.raises(EigenturnError, match="do not compare"):
        named({"Ada": AXES[0]}, [AXES[0]], model="another")

"""JSON in all its shapes. Unless a test says otherwise, the second speaker takes over at 20 s."""

import json

import pytest

from eigenturn import EigenturnError, Turn

A, B = "SPEAKER_00", "SPEAKER_01"


def word(text, start, end, key="word"):
    return {key: text, "start": start, "end": end}


def segment(text, start, end, **more):
    return word(text, start, end, "text") | more


def token(text, start, end, **more):
    return {"text": text, "offsets": {"from": round(start * 1000), "to": round(end * 1000)}, **more}


def chunks(*items):
    return {"chunks": [{"timestamp": [start, end], "text": text} for text, start, end in items]}


def speakers(entries):
    return [entry.get("speaker") for entry in entries]


WORDS = [word("a", 12, 17), word("b", 23, 25)]


@pytest.mark.parametrize(
    "document",
    [
        {"text": "a b", "segments": None, "words": WORDS},
        {"text": "a b", "segments": [], "words": WORDS},
        {"segments": [segment(" a b", 12, 25)], "words": WORDS},
        {"segments": [segment(" a b", 12, 25, words=WORDS)], "word_segments": WORDS},
        {"segments": [segment(" a b", 12, 25, words=[[12, 17, " a", 0.9], [23, 25, " b", 0.9]])]},
        {"segments": [{"words": WORDS}]},
        {"segments": [segment(" a", 12, 17, words=None), segment(" b", 23, 25, words=["b"])]},
        {"transcription": [token(" a b", 12, 25, tokens=[token(" a", 12, 17), token(" b", 23, 25)])]},
        {"transcription": [token(" a", 12, 17), token(" b", 23, 25)]},
        WORDS,
        [chunks((" a", 12, 17), (" b", 23, 25))],
        "".join(json.dumps(line) + "\n" for line in [segment("a", 12, 17), segment("b", 23, 25)]),
    ],
)
def test_every_shape_gives_the_same_cues(cues, document):
    assert cues(document) == [(12, 17, f"{A}: a"), (23, 25, f"{B}: b")]


def test_words_that_are_listed_twice_agree(label):
    words = [word("a", 12, 17), word("b", 18, 19), {"word": "12"}, word("c", 23, 25)]
    segments = [segment("a b", 12, 19, words=words[:2]), segment("12 c", 21, 25, words=words[2:])]
    document = label({"segments": segments, "word_segments": words})
    assert speakers(document["word_segments"]) == [A, A, B, B]
    assert document["word_segments"] == [word for own in document["segments"] for word in own["words"]]


def test_words_that_do_not_spell_the_text_are_labelled_and_the_text_stays_whole(label, cues):
    words = [word("Good", 12, 17), word("day", 23, 25)]
    beside = {"segments": [segment("Bonjour", 12, 25)], "words": words}
    assert speakers(label(beside)["words"]) == [A, B]
    for document in (beside, {"segments": [segment("Bonjour", 12, 25, words=words)]}):
        assert cues(document) == [(12, 25, f"{A}: Bonjour")]


def test_an_open_end_runs_to_the_next_start_or_the_end_of_the_speech(cues):
    assert cues(chunks((" a", 1, None), (" b b b", 19, None))) == [
        (1, 19, f"{A}: a"),
        (19, 39.5, f"{B}: b b b"),
    ]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([(" a", 1, 15), (" b", None, None)], (15, 16, f"{A}: b")),
        ([(" b", None, None), (" a", 25, 30)], (25, 26, f"{B}: b")),
        ([(" a", 22, 25), (" b", None, None), (" c", 28, 30)], (25, 28, f"{B}: b")),
        ([(" b", None, 5), (" a", 25, 30)], (0, 5, f"{A}: b")),
    ],
)
def test_a_segment_without_times_is_placed_by_its_neighbours(cues, items, expected):
    assert expected in cues(chunks(*items))


@pytest.mark.parametrize(
    "untimed", [{"word": "12"}, word("12", None, None), word("12", float("nan"), float("nan"))]
)
def test_a_word_without_times_goes_with_its_sentence(cues, untimed):
    def document(first, last):
        words = [word(first, 15, 19), untimed | {"word": last}, word("b", 21, 25)]
        return {"segments": [segment(f"{first} {last} b", 15, 25, words=words)]}

    assert cues(document("a", "12.")) == [(15, 19, f"{A}: a 12."), (21, 25, f"{B}: b")]
    assert cues(document("a", "12")) == [(15, 19, f"{A}: a 12"), (21, 25, f"{B}: b")]
    assert cues(document("a.", "12")) == [(15, 19, f"{A}: a."), (21, 25, f"{B}: 12 b")]


def test_a_word_that_touches_the_turn_before_goes_with_its_sentence(cues):
    words = chunks((" Well?", 19, 19.7), (" Of", 19.75, 20.1), (" course.", 20.3, 20.8))
    assert cues(words) == [(19, 19.7, f"{A}: Well?"), (19.75, 20.8, f"{B}: Of course.")]


def test_a_brief_reply_keeps_its_speaker(cues):
    turns = [Turn(0, 2, A), Turn(2, 2.2, B), Turn(2.2, 4, A)]
    made = cues(chunks((" so", 1.6, 2), (" yes", 2, 2.2), (" then", 2.2, 2.6)), turns)
    assert [text for *_, text in made] == [f"{A}: so", f"{B}: yes", f"{A}: then"]


def test_in_overlap_a_segment_goes_to_the_turn_that_it_fits(label):
    turns = [Turn(0, 10, A), Turn(5, 5.6, B)]
    assert speakers(label([segment("Long", 0, 10), segment("Yes", 5.1, 5.5)], turns=turns)) == [A, B]


def test_a_segment_in_a_pause_goes_to_the_nearest_turn(label):
    turns = [Turn(2, 3, A), Turn(10, 11, B), Turn(20, 21, A)]
    segments = [segment("a", start, start + 1) for start in (0, 4, 8, 12, 18, 30)]
    assert speakers(label(segments, turns=turns)) == [A, A, B, B, A, A]


def test_words_are_gathered_into_cues(cues):
    line = [(" One", 1, 1.3), (" short", 1.3, 1.6), (" line.", 1.6, 2)]
    assert cues(chunks(*line, (" Later.", 9, None))) == [
        (1, 2, f"{A}: One short line."),
        (9, 10, f"{A}: Later."),
    ]


def test_chinese_gets_no_spaces(cues):
    words = [word(text, 19 + index / 2, 19.5 + index / 2) for index, text in enumerate("你好谢谢")]
    assert cues({"words": words}) == [(19, 20, f"{A}: 你好"), (20, 21, f"{B}: 谢谢")]
    made = cues({"segments": [segment("你好。「谢谢」", 19, 21, words=words)]})
    assert made == [(19, 20, f"{A}: 你好。"), (20, 21, f"{B}: 「谢谢」")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("We met on Monday at noon.", '"Did you really go there?"'),
        ("We met on Monday at noon !", "« Did you really go there ? »"),
        ("We all met on a Sunday at noon.", "Did you go there?"),
        ("We met on Monday at noon.", "And did you really go there?"),
        ("We met on Monday at noon.", "Do you really go there?"),
    ],
)
def test_an_edited_text_is_cut_but_never_rebuilt_from_the_words(cues, first, second):
    spoken = ["We", "met", "on", "Monday", "at", "noon", "did", "you", "really", "go", "there"]
    words = [word(text, 14 + index, 15 + index) for index, text in enumerate(spoken)]
    made = cues({"segments": [segment(f"{first} {second}", 14, 25, words=words)]})
    assert [text for *_, text in made] == [f"{A}: {first}", f"{B}: {second}"]


def test_a_character_split_between_tokens(label, cues):
    tokens = [token("1", 19, 19.7), token("2", 20.3, 20.5), token("好", 21, 22)]
    text = json.dumps({"transcription": [token("你好", 19, 22, tokens=tokens)]}, ensure_ascii=False).encode()
    original = text.replace(b'"1"', b'"\xe4\xbd"').replace(b'"2"', b'"\xa0"')
    labelled = label(original)
    assert labelled.count(b"speaker") == 4
    assert (
        labelled.replace(b', "speaker": "SPEAKER_00"', b"").replace(b', "speaker": "SPEAKER_01"', b"")
        == original
    )
    assert cues(original) == [(19, 20.5, f"{A}: 你"), (21, 22, f"{B}: 好")]


def test_a_word_of_many_tokens_stays_whole(cues):
    texts = [" Ver", "läng", "er", "ung", " gew", "ährt", "."]
    tokens = [token(text, 19 + index * 0.4, 19.4 + index * 0.4) for index, text in enumerate(texts)]
    assert cues({"transcription": tokens}) == [
        (19, 20.6, f"{A}: Verlängerung"),
        (20.6, 21.4, f"{B}: gewährt."),
    ]


def test_tokens_that_are_timed_without_the_pauses(cues):
    """whisper.cpp's with `--vad`."""
    tokens = [token(" a", 0, 1), token(" b", 3, 4)]
    assert cues({"transcription": [token(" a b", 18, 22, tokens=tokens)]}) == [
        (18, 19, f"{A}: a"),
        (21, 22, f"{B}: b"),
    ]


def test_names_stay_and_reach_their_words(label, cues):
    named = segment("a b", 12, 25, words=WORDS, speaker="Ada")
    document = [named, segment("c", 26, 27, speaker=0), segment("d", 28, 29, speaker=None)]
    labelled = label(document)
    assert speakers(labelled) == ["Ada", 0, B]
    assert speakers(labelled[0]["words"]) == ["Ada", "Ada"]
    assert [text for *_, text in cues(document)] == ["Ada: a b", "0: c", f"{B}: d"]


def test_a_segment_that_was_renamed_keeps_its_name_in_subtitles(label, cues):
    (labelled,) = label([segment("a b", 12, 25, words=WORDS)])
    assert cues([labelled | {"speaker": "Ada"}]) == [(12, 25, "Ada: a b")]


def test_another_diarizers_numbers_are_carried_on(label):
    document = [segment("a", 1, 2), segment("b", 21, 22, speaker=A), segment("c", 23, 24)]
    assert speakers(label(document)) == [B, A, A]


def test_insanely_fast_whispers_own_speakers_reach_its_chunks(label):
    document = chunks((" a", 1, 5), (" b", 21, 25))
    document["speakers"] = [document["chunks"][0] | {"speaker": "Ada"}]
    assert speakers(label(document)["chunks"]) == ["Ada", B]


def test_layout_escapes_and_digits_stay(label):
    before = (
        b'\xef\xbb\xbf[\r\n\t{\r\n\t\t"start" : 1.50,\r\n\t\t"text" : "\\u00e9 \\"}{\\\\\t\xe9", "end":2e0'
    )
    after = b"\r\n\t}\r\n]"
    assert label(before + after) == before + b',\r\n\t\t"speaker" : "SPEAKER_00"' + after
    assert label(b'[{"start":1,"speaker":"","end":2}]') == b'[{"start":1,"speaker":"SPEAKER_00","end":2}]'


def test_half_an_emoji_can_be_written_as_subtitles(cues):
    assert cues([segment("a \ud83d", 1, 2)]) == [(1, 2, f"{A}: a \ufffd")]


@pytest.mark.parametrize("document", [[], {"text": "", "segments": []}, {"text": " ", "chunks": []}])
def test_a_transcript_of_silence_is_no_error(label, document):
    assert label(document) == document


def test_without_speech_nothing_is_labelled(label):
    assert label(chunks((" a", 1, None)), turns=[]) == chunks((" a", 1, None))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"text": "Hello", "segments": []}, "has no times"),
        (chunks((" a", None, None)), "has no times"),
        ({"segments": {"start": 1}}, "no list of `segments`"),
        ({"segments": [[0, 0, 1.0, 2.0, "a"]]}, "segment 1 needs"),
        ([segment("a", 1, 10**400)], "segment 1 needs"),
        ([segment("a", True, 2)], "segment 1 needs"),
        ([segment("a", 1, 2, words=[word("a", 1, 2), 7])], "segment 1, word 2 needs"),
        (chunks((" a", 0, 22), (" b", 22, 29), (" c", 0, 4)), "start again every 30 s"),
        ('{"segments": [{"start": ' + "1" * 5000 + "}]}", "transcript: "),
        ('{"segments": []} and more', "line 1 column 18"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_rightly_is_refused(label, document, cause):
    with pytest.raises(EigenturnError, match=cause):
        label(document)

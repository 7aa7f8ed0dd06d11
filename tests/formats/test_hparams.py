from eigenturn.formats.hparams import Outline

TEXT = """\
# size: 3, and <unused>
"size": 4  # a comment
colour: "#fff"
note: |
    inner: not a key
stage: !new:some.Stage
    width: !ref <size> * <sizes[0]>  # another
    parts: [1, !ref <model.part>]
"""


def test_keys_and_references_are_yamls_not_the_texts():
    assert Outline(TEXT).keys_and_lines() == [("size", 2), ("colour", 3), ("note", 4), ("stage", 6)]
    assert Outline(TEXT).referred_to() == {"size", "sizes", "model"}


def test_a_word_is_found_as_a_key_before_anywhere_else():
    words = ["size", "parts", "some.Stage", "model.part", "unused"]
    assert list(map(Outline(TEXT).line_of, words)) == [2, 8, 6, 8, None]


def test_sources_lose_only_comments_and_layout():
    assert Outline(TEXT).sources() == {
        "size": "4",
        "colour": '"#fff"',
        "note": "| inner: not a key",
        "stage": "!new:some.Stage width: !ref <size> * <sizes[0]> parts: [1, !ref <model.part>]",
    }

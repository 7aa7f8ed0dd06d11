"""SRT and WebVTT. The second speaker takes over at 20 s.

A case is written as it should come out. What goes in is the same without its speakers.
"""

import re

import pytest

from eigenturn import EigenturnError, Turn

A, B = "SPEAKER_00", "SPEAKER_01"
SPEAKERS = re.compile(r"SPEAKER_0\d: |<v SPEAKER_0\d>|</v>")


def timing(start, end, point):
    return " --> ".join(f"00:00:{time:06.3f}".replace(".", point) for time in (start, end))


def srt(*cues):
    return "".join(f"{n}\n{timing(a, b, ',')}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, start=1))


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(f"{timing(a, b, '.')} align:start\n{text}\n\n" for a, b, text in cues)


PLAIN = srt((1, 3, f"{A}: One,\ntwo."), (21, 23, f"{B}: 42"))
CASES = {
    "backwards": srt((5.6, 5, f"{A}: One."), (21, 0, f"{B}: Two.")),
    "below zero": f"1\n-00:00:01,000 --> 00:00:02,000\n{A}: One.\n",
    "blank after times": srt((1, 3, f"\n{A}: One."), (21, 23, f" \n{B}: Two.")),
    "blank after times, vtt": vtt((1, 3, f"\n<v {A}>One."), (21, 23, f"\n<v {B}>Two.")),
    "double spaced": PLAIN.replace("\n", "\n\n"),
    "no blank lines": PLAIN.replace("\n\n", "\n"),
    "spaces on blank lines": PLAIN.replace("\n\n", "\n \n"),
    "no numbers": f"00:21,000-->00:23,000\n{B}: 42\n\n00:24,000-->00:25,000\n{B}: 43",
    "joined files": f"\ufeff{PLAIN}\ufeff{PLAIN}",
    "empty cue": srt((1, 3, ""), (4, 5, "<i></i>"), (21, 23, f"{B}: Two.")),
    "empty cue, vtt": vtt((1, 3, "")) + f"NOTE none\n\nintro\n00:21.000 --> 00:23.000\n<v {B}>Two.\n",
    "coordinates": f"1\n00:00:21:000 --> 00:00:23:000  X1:100 X2:100 Y1:1 Y2:9\n{B}: Two.\n",
    "arrows in the text": srt((1, 3, f"{A}: a --> b\n10:30 -> 11:00")),
    "position first": srt((1, 3, f"{{\\an8}}{A}: <i>One.</i>")),
    "position first, vtt": vtt((1, 3, f"{{\\an8}}<v {A}><i>One.</i>")),
    "style around two speakers": vtt((18, 22, f"<i><v {A}>So<00:00:20.000></v><v {B}> yes</v></i>")),
    "style left open": vtt((18, 22, f"<i><v {A}>So<00:00:20.000></v><v {B}> yes")),
    "style on each": vtt((18, 22, f"<v {A}><b><i>So</i></b><00:00:20.000></v><v {B}><u> yes</u>")),
    "dialogue": srt((18, 22, f"{A}: - Are you\nthere?\n{B}: - Yes, I am here.")),
    "dialogue, vtt": vtt((18, 22, f"<v {A}>-Are you there?</v>\n<v {B}>-Yes, I am here.")),
    "said twice": srt((18, 20, f"{A}: Hello."), (20, 22, f"{B}: Hello.")),
    "colons": srt((1, 2, f"{A}: Note: this"), (3, 4, f"{A}: He said: go"), (5, 6, f"{A}: At 10:30")),
    "youtube": vtt(
        (17, 19.99, f" \n<v {A}>are<00:00:18.000><c> you</c>"),
        (19.99, 20, f"<v {A}>are you\n "),
        (20, 24.99, f"<v {A}>are you</v>\n<v {B}>yes<00:00:21.000><c> indeed</c>"),
        (24.99, 25, f"<v {B}>yes indeed\n "),
    ),
    "youtube, a change within the line": vtt(
        (18, 22.99, f" \n<v {A}>well<00:00:20.100></v><v {B}><c> yes</c>"),
        (22.99, 23, f"<v {A}>well</v><v {B}> yes\n "),
        (23, 25, f"<v {A}>well</v><v {B}> yes\nindeed"),
    ),
    "youtube as srt": srt(
        (17, 20.99, f"\n{A}: yeah"),
        (20.99, 21, f"{A}: yeah\n "),
        (21, 24, f"{A}: yeah\n{B}: yeah"),
        (24, 26, f"{B}: yeah\nright"),
    ),
    "youtube, overlapping": srt((18, 26, f"{A}: are you"), (20, 30, f"{B}: yes"), (26, 32, f"{B}: indeed")),
    "aegisub's overlap": srt(
        (10, 20, f"{A}: Long"), (20, 22, f"{B}: Reply\n{A}: Long"), (22, 24, f"{B}: Reply")
    ),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("case", CASES)
def test_speakers_are_added_once(label, case, line_end):
    expected = CASES[case].replace("\n", line_end)
    assert label(SPEAKERS.sub("", expected)) == expected
    assert label(expected) == expected


@pytest.mark.parametrize(
    ("encoding", "text"), [("utf-8-sig", "Café\u2028\x85."), ("cp1252", "Café…"), ("shift_jis", "表示")]
)
def test_the_bytes_pass_through(label, encoding, text):
    assert label(srt((1, 3, text)).encode(encoding)) == srt((1, 3, f"{A}: {text}")).encode(encoding)


def test_teams_drops_the_leading_zeros_of_milliseconds(label):
    turns = [Turn(5, 5.5, A), Turn(5.5, 6, B), Turn(615, 615.5, A), Turn(615.5, 616, B)]
    text = "WEBVTT\n\n0:0:5.90 --> 0:0:5.450\nOne.\n\n0:10:15.90 --> 0:10:15.450\nTwo.\n"
    assert re.findall(r"SPEAKER_\d\d", label(text, turns=turns)) == [A, A]
    assert B in label("1\n00:00:05,6 --> 00:00:05,90\nOne.\n", turns=turns)


@pytest.mark.parametrize(
    "named",
    [
        f"{A}: One.",
        f"[{A}]: One.",
        "(speaker 0) One.",
        "Speaker 1: One.",
        "<i>ADA: One.</i>",
        ">> ADA:\nOne.",
    ],
)
def test_a_cue_with_a_name_stays(label, named):
    assert label(srt((1, 3, named), (21, 23, "Two."))) == srt((1, 3, named), (21, 23, f"{B}: Two."))


@pytest.mark.parametrize(
    ("named", "unnamed"),
    [
        (["Ada Lovelace: One.", "iPhone (2): Two.", "iPhone (2): Three."], ["Four."]),  # Zoom
        (["ada: One.", "张三: Two."], []),
        (["Ada: One.", "Ada: Two."], ["Three.", "Four.", "Five."]),
        (["<v Ada Lovelace>One.</v>", "<v.loud Bo>Two."], ["Three."]),  # Teams
    ],
)
def test_names_from_meetings_stay(label, named, unnamed):
    texts = named + unnamed
    expected = named + [f"<v {A}>{text}" for text in unnamed]
    assert label(vtt(*((n, n + 1, text) for n, text in enumerate(texts)))) == vtt(
        *((n, n + 1, text) for n, text in enumerate(expected))
    )


def test_a_sound_in_a_pause_has_no_speaker(label):
    text = srt((1, 3, f"{A}: (very softly)"), (45, 48, "[Music]"), (48, 50, "♪ ♪"))
    assert label(SPEAKERS.sub("", text)) == text


@pytest.mark.parametrize(
    "mistyped",
    [
        "2\n00:00:21,000 -> 00:00:23,000",
        "2\n00:00:21,000",
        "00:00:21,000 —> 00:00:23,000",
        "2 00:21,000 --> 00:23,000",
    ],
)
def test_a_mistyped_timing_is_named(label, mistyped):
    with pytest.raises(EigenturnError, match=f"line {5 + mistyped.count(chr(10))}: expected times"):
        label(srt((1, 3, "One.")) + f"{mistyped}\nTwo.\n")


def test_utf_16_is_refused_by_name(label):
    with pytest.raises(EigenturnError, match="save it as UTF-8"):
        label(PLAIN.encode("utf-16"))

"""Transcripts to read, names as hints, corrected turns, and folders of transcripts."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

import eigenturn
from eigenturn import Confidence, Diarization, EigenturnError, Turn
from eigenturn.formats import labels
from eigenturn.formats.transcripts import read_transcript
from eigenturn.labelling import LabelledTranscript
from support import DEMO, ROOT, run

WHISPER_TINY = ROOT / "tests/formats/transcripts/whisper_tiny"
ADA, ZOE = "Ada King", "zoë_李"
CORRECTED = (Turn(0, 20, ADA), Turn(20, 4000, ZOE))
CUES = [(1, 3, "Good morning."), (3.5, 6, "Is it\nready?"), (21, 23, "Yes."), (3700, 3702, "Still here.")]
READ = f"[00:00:01] {ADA}: Good morning. Is it ready?\n\n[00:00:21] {ZOE}: Yes.\n"
READ += f"\n[01:01:40] {ZOE}: Still here.\n"


def whisper(cues):
    return json.dumps({"segments": [{"start": a, "end": b, "text": f" {text}"} for a, b, text in cues]})


@pytest.fixture
def labelled(tmp_path):
    def labelled(text, turns=CORRECTED, given=True):
        (tmp_path / "transcript").write_text(text, encoding="utf-8")
        result = Diarization("talk", 4000, tuple(turns), Confidence())
        return LabelledTranscript.of(read_transcript(tmp_path / "transcript"), result, given)

    return labelled


@pytest.mark.parametrize("form", [labels.srt, labels.vtt, whisper])
def test_every_transcript_reads_the_same_before_and_after_labelling(labelled, form):
    first = labelled(form(CUES))
    again = labelled(first.render())
    assert (first.render("txt"), again.render("txt"), again.render()) == (READ, READ, first.render())


@pytest.mark.parametrize("form", [labels.srt, labels.vtt, whisper])
@pytest.mark.parametrize("given", [True, False])
def test_names_replace_the_numbers_of_an_earlier_run(labelled, form, given):
    numbered = labelled(form(CUES), [Turn(0, 3.2, "SPEAKER_00"), Turn(3.2, 4000, "SPEAKER_01")]).render()
    assert labelled(numbered, given=given).render() == labelled(form(CUES)).render()
    assert labelled(numbered, [Turn(0, 4000, "SPEAKER_00")], given=False).render() == numbered


@pytest.mark.parametrize(
    "text",
    [
        labels.srt([(18, 22, "{\\an8}- <i>You & I?</i>\n- No.")]),
        labels.srt([(1, 4, "ADA: You & I?\nBOB: No.")]),
        labels.vtt([(18, 22, "You &amp; I?<00:20.000> No.")]),
        labels.vtt([(1, 4, "<v A>You &amp; I?</v> <v B>No.</v>")]),
    ],
)
def test_a_cue_of_two_speakers_gives_two_paragraphs_without_markup(labelled, text):
    for result in (labelled(text), labelled(labelled(text).render())):
        assert [own.text for own in result.paragraphs] == ["You & I?", "No."]


def test_scrolling_captions_are_read_once_and_chinese_gains_no_spaces(labelled):
    cues = [(1, 3, "你好"), (3, 5, "你好\n世界"), (5, 7, "世界\n再见")]
    for result in (labelled(labels.srt(cues)), labelled(labelled(labels.srt(cues)).render())):
        assert [own.text for own in result.paragraphs] == ["你好世界再见"]


def test_a_line_that_is_shown_for_each_of_its_words_is_read_once(labelled, demo_turns):
    texts = []
    for name in ("openai_whisper.srt", "openai_whisper_highlighted.vtt"):
        result = labelled((WHISPER_TINY / name).read_text(), demo_turns)
        texts += [
            [own.text for own in one.paragraphs] for one in (result, labelled(result.render(), demo_turns))
        ]
    assert texts == [texts[0]] * 4


def test_the_same_words_from_another_speaker_are_no_repetition(labelled):
    result = labelled(labels.srt([(1, 2, "Ada: Thanks."), (2, 4, "Bob: Thanks.\nGoodbye.")]))
    assert [own.text for own in result.paragraphs] == ["Thanks.", "Thanks. Goodbye."]


def test_a_monologue_is_broken_between_sentences(labelled):
    cues = [(20 + n, 21 + n, "and so it goes on." if n % 3 == 2 else "and so on") for n in range(120)]
    texts = [own.text for own in labelled(whisper(cues)).paragraphs]
    assert (len(texts), {text[-1] for text in texts}) == (3, {"."})
    assert " ".join(texts) == " ".join(text for *_, text in cues)


def test_markdown_shows_names_and_words_as_they_are(labelled):
    words, name = "# <b>a</b> *b* _c_ d_e `f` [g](h) ![i](j) &amp; ~~k~~ \\", "*A_B_*"
    page = labelled(whisper([(1, 2, words)]), [Turn(0, 9, name)]).render("md")
    tokens = MarkdownIt("default").parse(page)[1].children
    assert [(token.type, token.content) for token in tokens if token.content or token.tag] == [
        ("strong_open", ""),
        ("text", name),
        ("strong_close", ""),
        ("text", f" (00:00:01): {words}"),
    ]


@pytest.mark.parametrize("starts", [("Note", "Warning"), ("Kapitel Eins", "Kapitel Zwei"), ("Note", "Note")])
def test_headings_are_not_names(labelled, starts):
    cues = [(n, n + 1, f"{start}: number {n}.") for n, start in enumerate(starts)]
    assert {own.speaker for own in labelled(labels.srt([*cues, *CUES[1:]])).paragraphs} == {ADA, ZOE}


@pytest.fixture
def talk(demo_turns):
    """The demo's turns, with names."""
    names = dict(zip(dict.fromkeys(turn.speaker for turn in demo_turns), ("Ada", "Zoë B"), strict=True))
    return [replace(turn, speaker=names[turn.speaker]) for turn in demo_turns if turn.duration > 1]


@pytest.mark.parametrize("form", ["srt", "json"])
def test_a_name_on_each_speakers_first_cue_names_the_rest(tmp_path, talk, form):
    firsts = {turn: turn.speaker for turn in {turn.speaker: turn for turn in reversed(talk)}.values()}
    if form == "srt":
        text = labels.srt((t.start, t.end, f"{t.speaker}: Hi" if t in firsts else "Hi") for t in talk)
    else:
        text = json.dumps(
            [{"start": t.start, "end": t.end, "text": "Hi", "speaker": firsts.get(t)} for t in talk]
        )
    (path := tmp_path / "talk").write_text(text, encoding="utf-8")
    result = eigenturn.label(DEMO, path)
    assert [segment.speaker for segment in result.transcript.segments] == [turn.speaker for turn in talk]
    result.write(tmp_path / "once")
    assert eigenturn.label(DEMO, tmp_path / "once").render() == result.render()
    assert eigenturn.label(DEMO, path, config="bic").paragraphs[0].speaker == "Ada"  # which takes no hints


def test_a_name_typed_into_a_labelled_transcript_replaces_that_number(tmp_path, talk):
    numbers = {"Ada": "SPEAKER_00", "Zoë B": "SPEAKER_01"}
    text = labels.srt((turn.start, turn.end, f"{numbers[turn.speaker]}: Hi") for turn in talk)
    (tmp_path / "a.srt").write_text(text.replace("SPEAKER_00", "Ada", 1))
    result = eigenturn.label(DEMO, tmp_path / "a.srt")
    assert result.render() == text.replace("SPEAKER_00", "Ada").replace("SPEAKER_01", "SPEAKER_00")
    result.write(tmp_path / "b.srt")
    assert eigenturn.label(DEMO, tmp_path / "b.srt").render() == result.render()


def test_the_command_takes_corrected_turns_and_several_formats(tmp_path):
    Diarization(DEMO.stem, 30, CORRECTED, Confidence()).write(tmp_path / "corrected.rttm")
    (tmp_path / "a.json").write_text(whisper(CUES[:3]))
    command = ("label", DEMO, tmp_path / "a.json", "--rttm", tmp_path / "corrected.rttm")
    assert run(*command, "--format", "txt", "--format", "md", "-o", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/a.txt").read_text(encoding="utf-8") == READ.rpartition("\n[01")[0]
    assert (tmp_path / "out/a.md").read_text(encoding="utf-8").startswith(f"**{ADA}** (00:00:01): Good")
    assert run(*command, "--format", "txt", "--format", "md").exit_code == 2


def test_folders(tmp_path):
    for name in ("day 1/a", "day 1/b", "day 2/b"):
        (tmp_path / "calls" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(DEMO, tmp_path / f"calls/{name}.opus")
    (tmp_path / "texts/day 1").mkdir(parents=True)
    for name, form in {"a.srt": labels.srt, "a.json": whisper, "day 1/b.opus.vtt": labels.vtt}.items():
        (tmp_path / "texts" / name).write_text(form(CUES[:1]))
    (tmp_path / "texts/b.json").write_text(whisper(CUES[:1]))  # of which b?
    folders = (tmp_path / "calls", tmp_path / "texts", out := tmp_path / "out")
    result = run("label", *folders[:2], "-o", out, "--jobs", 2)
    assert (result.exit_code, re.findall(r"(day ./.).opus: has no", result.stderr)) == (1, ["day 2/b"])
    assert sorted(path.name for path in out.glob("day*/*")) == ["a.json", "b.vtt"]

    kept = (out / "day 1/b.vtt").stat().st_mtime_ns
    (tmp_path / "texts/a.json").write_text(whisper([(1, 3, "Corrected.")]))
    with pytest.warns(UserWarning, match="no transcript"), pytest.raises(EigenturnError, match="day 2"):
        eigenturn.label_folder(*folders)
    assert (out / "day 1/b.vtt").stat().st_mtime_ns == kept
    assert '" Corrected.", "speaker": "SPEAKER_00"' in (out / "day 1/a.json").read_text()

import json

import pysubs2
import pytest

from eigenturn import Turn
from eigenturn.formats.text import verbatim_bytes
from eigenturn.formats.transcripts import add_speakers, read_transcript, render

CHANGE_AT_20 = [Turn(0.5, 19.8, "SPEAKER_00"), Turn(20.2, 39.5, "SPEAKER_01")]


@pytest.fixture
def label(tmp_path):
    """Labels bytes, text or what JSON can hold, and gives back the same kind, or text in another format."""

    def label(content, format=None, turns=CHANGE_AT_20):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / "transcript").write_bytes(text if isinstance(text, bytes) else text.encode())
        transcript = read_transcript(tmp_path / "transcript")
        add_speakers(transcript, turns, duration=1000)
        output = verbatim_bytes(render(transcript, format or transcript.format))
        if isinstance(content, bytes):
            return output
        return output.decode() if format or isinstance(content, str) else json.loads(output)

    return label


@pytest.fixture
def cues(label):
    """The SRT that a JSON transcript becomes, as another program reads it."""

    def cues(content, turns=CHANGE_AT_20):
        text = label(content, "srt", turns)
        parsed = pysubs2.SSAFile.from_string(text.decode() if isinstance(text, bytes) else text, "srt")
        return [(cue.start / 1000, cue.end / 1000, cue.plaintext.replace("\u2060", "")) for cue in parsed]

    return cues

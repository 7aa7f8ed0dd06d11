import os

import pytest

from eigenturn import EigenturnError, Turn
from eigenturn.formats import rttm
from eigenturn.formats.annotations import Annotations, read_references
from eigenturn.formats.ids import recording_ids


def save(folder, files):
    """Each recording in each file has one turn, whose speaker says where it came from."""
    for file, names in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        lines = (rttm.render(name, [Turn(0, 1, f"{file}:{name}")]) for name in names)
        (folder / file).write_text("".join(lines))
    return folder


def matched(path, audio, names=None):
    ids = recording_ids(names or [file.rsplit(".", 1)[0] for file in audio])
    annotations = Annotations(
        path, {id: path.parent / "in" / file for id, file in zip(ids, audio, strict=True)}
    )
    return [annotations.turns(id)[0].speaker for id in ids]


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["my call", "day 1/call", "Zoë"], ["my_call", "day_1/call", "Zoë"]),
        (["a b", "a_b", "a\tb"], ["a%20b", "a_b", "a%09b"]),
        (["a b", "a_b", "a%20b"], ["a%20b~", "a_b", "a%20b"]),
        ([os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8")], ["caf%E9", "caf%E8"]),
    ],
)
def test_no_two_recordings_share_an_id(names, ids):
    assert recording_ids(names) == ids


@pytest.mark.parametrize(
    ("audio", "files", "expected"),
    [
        (["a.wav"], {"a.rttm": ["file1"]}, ["a.rttm:file1"]),
        (["a.wav"], {"a.RTTM": ["file1"]}, ["a.RTTM:file1"]),
        (["a.wav"], {"x.rttm": ["a.wav"]}, ["x.rttm:a.wav"]),
        (["a.wav", "b.wav"], {"a.rttm": ["a"], "all.rttm": ["a", "b"]}, ["a.rttm:a", "all.rttm:b"]),
        (["a.wav", "b.wav"], {"a.rttm": ["b"], "b.rttm": ["a"]}, ["a.rttm:b", "b.rttm:a"]),
        (["d1/a.wav", "d2/b.wav"], {"a.rttm": ["a"], "x/y.rttm": ["b"]}, ["a.rttm:a", "x/y.rttm:b"]),
        (["d1/a.wav", "d2/a.wav"], {"d1/a.rttm": ["a"], "d2/a.rttm": ["a"]}, ["d1/a.rttm:a", "d2/a.rttm:a"]),
        (["d1/a.wav", "d2/a.wav"], {"all.rttm": ["d2/a", "d1/a"]}, ["all.rttm:d1/a", "all.rttm:d2/a"]),
        (["a.wav", "d/a.wav"], {"all.rttm": ["a", "d/a"]}, ["all.rttm:a", "all.rttm:d/a"]),
        (
            ["d1/w/a.wav", "d2/w/a.wav"],
            {"d1/x.rttm": ["a"], "d2/x.rttm": ["a"]},
            ["d1/x.rttm:a", "d2/x.rttm:a"],
        ),
        (["a b.wav", "a_b.wav"], {"all.rttm": ["a_b", "a%20b"]}, ["all.rttm:a b", "all.rttm:a_b"]),
        (["a b.wav", "a_b.wav"], {"a b.rttm": ["x"], "a_b.rttm": ["y"]}, ["a b.rttm:x", "a_b.rttm:y"]),
        (["Zoe\u0308.wav"], {"all.rttm": ["Zo\u00eb", "b"]}, ["all.rttm:Zo\u00eb"]),
        (["d/a.wav"], {"rejected/d/a.rttm": ["d/a"]}, ["rejected/d/a.rttm:d/a"]),
    ],
)
def test_each_recording_gets_its_own_turns(tmp_path, audio, files, expected):
    assert matched(save(tmp_path / "refs", files), audio) == expected


def test_a_recording_named_alone_is_found_by_its_folders(tmp_path):
    shared = save(tmp_path, {"all.rttm": ["a", "d1/a", "d2/a"]}) / "all.rttm"
    mirror = save(tmp_path / "refs", {"a.rttm": ["a"], "d2/a.rttm": ["a"]})
    assert matched(shared, ["d2/a.wav"], ["a"]) == ["all.rttm:d2/a"]
    assert matched(mirror, ["d2/a.wav"], ["a"]) == ["d2/a.rttm:a"]


@pytest.mark.parametrize(
    ("audio", "files", "cause"),
    [
        (["other.wav"], {"call.rttm": ["call"]}, "no recording named other, only call"),
        (["d1/a.wav"], {"all.rttm": ["d2/a", "b"]}, "no recording named d1/a"),
        (
            ["d1/a.wav", "d2/a.wav"],
            {"a.rttm": ["a"]},
            "several recordings are named a; say which of d1/a, d2/a",
        ),
        (["a.wav"], {"x.rttm": ["a"], "y.rttm": ["a"]}, r"y\.rttm, line 1: a is in .*x\.rttm too"),
    ],
)
def test_another_recordings_turns_are_never_used(tmp_path, audio, files, cause):
    with pytest.raises(EigenturnError, match=cause):
        matched(save(tmp_path / "refs", files), audio)


def test_a_malformed_file_fails_only_the_recordings_that_need_it(tmp_path):
    folder = save(tmp_path / "refs", {"a.rttm": ["a"]})
    (folder / "b.rttm").write_text("minutes")
    assert matched(folder, ["a.wav"]) == ["a.rttm:a"]
    with pytest.raises(EigenturnError, match=r"b\.rttm, line 1"):
        matched(folder, ["b.wav"])


def test_results_meet_references_at_any_depth(tmp_path):
    references = read_references(save(tmp_path / "refs", {"all.rttm": ["a", "b"], "d/c.rttm": ["x"]}))
    files = {
        "day/a.rttm": ["day/a"],
        "b.rttm": ["b"],
        "rejected/b.rttm": ["b"],
        "c.rttm": [],
        "e.rttm": ["e"],
    }
    results = Annotations(save(tmp_path / "out", files), dict.fromkeys(references))
    assert {id: results.find(id).file.relative_to(tmp_path / "out").as_posix() for id in references} == {
        "a": "day/a.rttm",
        "b": "b.rttm",
        "d/c": "c.rttm",
    }
    assert [cause.split(": ")[1] for cause in results.unused()] == [
        "no recording is named e",
        f"b is in {tmp_path}/out/b.rttm too",
    ]

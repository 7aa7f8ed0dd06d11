import json
import shutil

import pytest

import eigenturn
from support import DEMO, RELEASED, ROOT, SMALL_MODEL, run, write_protocol

YAML = ROOT / "hparams/recipes/diarize.yaml"


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_it_gives_the_commands_turns_and_score_and_follows_each_change(recipe, data, sample):
    output = data / "results"
    for options in ({}, {"num_speakers": 3}, {"preset": "pca"}):
        recipe("diarize", data_folder=data, output_folder=output, **options)
        expected = eigenturn.diarize(sample, config=options.pop("preset", "default"), **options)
        assert (output / "rttm/sample.rttm").read_text() == expected.render("rttm")
    shutil.move(output, output := data.parent / "results")
    assert results(output)["total"] == pytest.approx(
        json.loads(run("score", data, output / "rttm", "--json").stdout)["total"]
    )
    assert {"hyperparams.yaml", "log.txt", "env.log", "save"} < {path.name for path in output.iterdir()}


def test_reference_speech_a_uem_and_the_gate(recipe, data, tmp_path):
    (data / "all.uem").write_bytes(b"\xef\xbb\xbf;; parts\r\nsynthetic_conversation\t1\t0\t4\r\n\r\n")
    recipe("diarize", data_folder=data, output_folder=tmp_path / "out")
    recipe("diarize", data_folder=data, output_folder=tmp_path / "out", reference_speech=True, keep_best=50)
    found = results(tmp_path / "out")
    assert found["total"]["DER"] == 0
    assert "best 50%" in found["recordings"]["sample"]["rejected"]
    assert [path.stem for path in (tmp_path / "out/rttm").iterdir()] == [DEMO.stem]
    assert (tmp_path / "out/rejected/rttm/sample.rttm").read_text().startswith("SPEAKER sample ")


def test_it_tunes_on_dev_and_reports_on_eval(recipe, data, tmp_path):
    for split, stem in (("dev", DEMO.stem), ("eval", "sample")):
        (data / split).mkdir()
        for path in data.glob(f"{stem}.*"):
            shutil.move(path, data / split)
    (tmp_path / "deaf.yaml").write_text(
        YAML.read_text().replace("<detector>", "<detector>\n        detector.threshold: 50")
    )
    recipe("diarize", tmp_path / "deaf.yaml", data_folder=data, output_folder=tmp_path / "out")
    found = results(tmp_path / "out")
    assert found["tuned"]["detector.threshold"] < 1
    assert list(found["recordings"]) == ["sample"]
    assert found["total"]["DER"] < 20
    for config in ("tuned.yaml", "hyperparams.yaml"):
        result = eigenturn.diarize(data / "eval/sample.wav", config=tmp_path / "out" / config)
        assert result.render("rttm") == (tmp_path / "out/rttm/sample.rttm").read_text()


def test_a_pyannote_database_protocol(recipe, data, tmp_path):
    write_protocol(tmp_path, [data / "sample.wav"])
    recipe(
        "diarize",
        data_folder=tmp_path,
        protocol="Tiny.SpeakerDiarization.All",
        output_folder=tmp_path / "out",
    )
    assert results(tmp_path / "out")["tuned"]
    assert results(tmp_path / "out")["total"]["DER"] < 8


def test_a_reference_for_an_unknown_recording_names_its_line(recipe, data, tmp_path):
    (data / "more.rttm").write_text("\nSPEAKER ghost 1 0 1 <NA> <NA> a <NA> <NA>\n")
    with pytest.raises(SystemExit, match=r"more\.rttm, line 2: no recording is named ghost"):
        recipe("diarize", data_folder=data, output_folder=tmp_path / "out")


def test_a_manifest_with_a_missing_file_names_its_line(recipe, data, tmp_path):
    recipe("diarize", data_folder=data, output_folder=tmp_path / "out")
    (data / DEMO.name).unlink()
    with pytest.raises(SystemExit, match=r"eval\.json, line 3: .*opus does not exist"):
        recipe("diarize", data_folder=data, output_folder=tmp_path / "out", skip_prep=True)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("collar:", "colar:"),
        ("keep_best: null", "keep_bst: null"),
        ("  min_spectral_ratio: !ref", "  min_spectral_ration: !ref"),
        ("gate.Gate", "gate.Gait"),
        ("<default.detector>", "<defualt.detector>"),
        ("detector.threshold:", "detector.treshold:"),
        ("collar: 0.25", "'colar' : 0.25"),
        ("collar: 0.25", "spare: 1  # <spare>\ncollar: 0.25"),
    ],
)
def test_a_mistyped_key_names_its_line(recipe, data, tmp_path, right, wrong):
    text = YAML.read_text()
    (tmp_path / "mine.yaml").write_text(text.replace(right, wrong))
    line = text[: text.index(right)].count("\n") + 1
    with pytest.raises(SystemExit, match=rf"mine\.yaml, line {line}: "):
        recipe("diarize", tmp_path / "mine.yaml", data_folder=data, output_folder=tmp_path / "out")
    assert not (tmp_path / "out/rttm").exists()


def test_a_mistyped_override_gets_a_hint(recipe, data, tmp_path):
    with pytest.raises(SystemExit, match="did you mean `num_speakers`"):
        recipe("diarize", data_folder=data, output_folder=tmp_path / "out", num_speaker=2)


@pytest.mark.parametrize(
    ("hparams", "key"),
    [(YAML, "model"), (YAML, "model_file"), (RELEASED / "hparams/recipes/diarize.yaml", "model_file")],
)
def test_a_model_of_ones_own(recipe, data, tmp_path, sample, hparams, key):
    recipe("diarize", hparams, data_folder=data, output_folder=tmp_path / "out", **{key: SMALL_MODEL})
    for config in ("default", tmp_path / "out/tuned.yaml"):
        expected = eigenturn.diarize(sample, config=config, model=SMALL_MODEL).render("rttm")
        assert (tmp_path / "out/rttm/sample.rttm").read_text() == expected


def test_a_stage_is_swapped_on_the_command_line(recipe, data, tmp_path, sample):
    detector = "!new:eigenturn.speech.energy.EnergyDetector"
    recipe("diarize", data_folder=data, output_folder=tmp_path / "out", detector=detector)
    for options in ({"detector": "energy"}, {"config": tmp_path / "out/tuned.yaml"}):
        expected = eigenturn.diarize(sample, **options).render("rttm")
        assert (tmp_path / "out/rttm/sample.rttm").read_text() == expected


@pytest.mark.parametrize(
    ("right", "wrong"), [("<detector>", '<detector>\n        detector.threshold: "2"'), ("[-2.1,", "[low,")]
)
def test_a_wrong_type_names_its_setting(recipe, data, tmp_path, right, wrong):
    (tmp_path / "mine.yaml").write_text(YAML.read_text().replace(right, wrong))
    with pytest.raises(SystemExit, match=r"`detector\.threshold` is the text"):
        recipe("diarize", tmp_path / "mine.yaml", data_folder=data, output_folder=tmp_path / "out")
